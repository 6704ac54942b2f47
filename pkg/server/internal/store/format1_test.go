package store

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"sigs.k8s.io/yaml"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// frozenDisk lists a disk that the first release wrote, because Git keeps neither modes nor empty directories.
type frozenDisk struct {
	// Environment is that of the disk's server pod.
	Environment map[string]string
	Files       []struct {
		Path, Mode, Content string
		Directory           bool
		// Filler is the size of a file of random bytes.
		Filler int
	}
}

func thaw(t *testing.T, layout string) (directory, serverapi.Config) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "format1", layout+".yaml"))
	require.NoError(t, err)
	var frozen frozenDisk
	require.NoError(t, yaml.UnmarshalStrict(text, &frozen))

	d := newDirectory(t)
	for _, file := range frozen.Files {
		if file.Directory {
			require.NoError(t, os.MkdirAll(d.path(file.Path), 0o700))
		} else {
			d.write(file.Path, file.Content+strings.Repeat("x", file.Filler))
		}
		mode, err := strconv.ParseUint(file.Mode, 8, 32)
		require.NoError(t, err)
		require.NoError(t, unix.Chmod(d.path(file.Path), uint32(mode)))
	}
	config, err := serverapi.FromEnvironment(func(name string) string { return frozen.Environment[name] })
	require.NoError(t, err)
	return d, config
}

func TestADiskOfFormat1OpensWhole(t *testing.T) {
	for layout, c := range map[string]struct {
		exported, engine, record string
	}{
		"data": {"/nfsshare/data", "ganesha", "v4recov/client"},
		"root": {"/nfsshare", "nfsdcld", "main.sqlite"},
	} {
		t.Run(layout, func(t *testing.T) {
			d, config := thaw(t, layout)
			assert.Equal(t, c.exported, config.Directory())
			usersFiles := func() []map[string]string {
				if layout == "root" {
					return []map[string]string{d.snapshot("data"), d.snapshot("reports")}
				}
				return []map[string]string{d.snapshot("data")}
			}
			before := usersFiles()

			other := config
			other.Identity = otherIdentity
			require.ErrorContains(t, d.start(other, ""), "the disk was replaced", "the stored identity counts")
			require.NoError(t, d.start(config, ""))
			assert.Equal(t, before, usersFiles(), "the permissions are not applied a second time")

			config.Ganesha = c.engine == "ganesha"
			for range 2 {
				d.serve(config, func(records directory) {
					assert.FileExists(t, records.path(c.record), "clients can reclaim their locks")
				})
				assert.NoDirExists(t, d.path(".nfsrwx/"+c.engine))
			}
			disk := d.lock()
			defer disk.release()
			heeded := serverapi.DeadClient{At: time.Date(2026, 12, 29, 3, 50, 56, 0, time.UTC), Host: "node-a"}
			assert.False(t, disk.IsFirstNoticeOf(heeded), "a notice is acted on once")
		})
	}
}
