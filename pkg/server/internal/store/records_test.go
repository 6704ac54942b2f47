package store

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// serve is one life of a server, in which the engine has the records.
func (d directory) serve(config serverapi.Config, engine func(records directory)) {
	disk := d.lock()
	defer disk.release()
	records, err := disk.OpenRecords(config, d.t.TempDir())
	require.NoError(d.t, err)
	records.Keep()
	defer records.Close()
	engine(directory{d.t, records.Directory()})
}

func (d directory) read(name string) string {
	content, _ := os.ReadFile(d.path(name))
	return string(content)
}

// record replaces the engine's file in one step. Half a write is a state too, and the server would rightly save it.
func (d directory) record(content string) {
	staged := newDirectory(d.t)
	staged.write("main.sqlite", content)
	require.NoError(d.t, os.Rename(staged.path("main.sqlite"), d.path("main.sqlite")))
}

// afterCrash returns the record as a server would find it if the power failed now.
func (d directory) afterCrash() (content string) {
	copied := newDirectory(d.t)
	for _, slot := range []string{".nfsrwx/clients-0", ".nfsrwx/clients-1"} {
		copied.write(slot, d.read(slot))
	}
	copied.serve(dataConfig, func(records directory) { content = records.read("main.sqlite") })
	return content
}

func TestARecordIsSavedWithoutAStopAndWithoutNewSpace(t *testing.T) {
	d := initialised(t)
	d.serve(dataConfig, func(records directory) {
		before, err := os.Stat(d.path(".nfsrwx/clients-0"))
		require.NoError(t, err)
		for _, clients := range []string{"one client", "two clients", "three clients"} {
			records.record(clients)
			require.Eventually(t, func() bool { return d.afterCrash() == clients }, time.Minute, saveInterval)
		}
		after, err := os.Stat(d.path(".nfsrwx/clients-0"))
		require.NoError(t, err)
		assert.True(t, os.SameFile(before, after))
		assert.Equal(t, []int64{slotSize, slotSize}, []int64{before.Size(), after.Size()})
	})
}

func TestATornSaveLeavesTheOneBefore(t *testing.T) {
	d := initialised(t)
	for _, clients := range []string{"older", "newer"} {
		d.serve(dataConfig, func(records directory) { records.record(clients) })
	}
	require.Equal(t, "newer", d.afterCrash())
	disk := d.lock()
	defer disk.release()
	saved := slots{disk: disk.root, identity: identity}
	saved.newest()
	newest := ".nfsrwx/" + slotName(saved.count)
	d.write(newest, d.read(newest)[:80]+strings.Repeat("x", 1000))
	assert.Equal(t, "older", d.afterCrash())
}

func TestATreeOfRecordsComesBackForItsOwnVolumeOnly(t *testing.T) {
	d := initialised(t)
	client := "generation/" + strings.Repeat("c", 255)
	d.serve(dataConfig, func(records directory) {
		require.NoError(t, os.MkdirAll(records.path(client), 0o700))
		records.link("current", "generation")
	})
	d.serve(dataConfig, func(records directory) { assert.DirExists(t, records.path("current/"+filepath.Base(client))) })
	d.serve(copyConfig, func(records directory) { assert.Empty(t, records.snapshot(".")) })
}

func TestRecordsReturnAfterAClientRemovesThem(t *testing.T) {
	d := initialised(t)
	d.serve(dataConfig, func(records directory) {
		records.record("one client")
		require.Eventually(t, func() bool { return d.afterCrash() != "" }, time.Minute, saveInterval)
		require.NoError(t, os.Rename(d.path(".nfsrwx"), d.path("removed")))
	})
	assert.Equal(t, "one client", d.afterCrash())
	d.write(".nfsrwx/nfsdcld/main.sqlite", "one client")
	d.serve(dataConfig, func(directory) {
		require.Eventually(t, func() bool { _, err := os.Stat(d.path(".nfsrwx/nfsdcld")); return err != nil }, time.Minute, saveInterval)
		d.write(".nfsrwx/nfsdcld/main.sqlite", "from a backup")
	})
	d.serve(dataConfig, func(records directory) { assert.Equal(t, "one client", records.read("main.sqlite")) })
	assert.Equal(t, "one client", d.afterCrash())
}

func TestTheFirstGraceAfterAShorterLeaseCoversTheOldOne(t *testing.T) {
	d, config := initialised(t), dataConfig
	for _, start := range []struct{ lease, grace int }{{90, 30}, {15, 90}, {15, 30}, {600, 30}, {15, 270}} {
		disk := d.lock()
		config.Lease = time.Duration(start.lease) * time.Second
		records, err := disk.OpenRecords(config, t.TempDir())
		require.NoError(t, err)
		assert.Equal(t, time.Duration(start.grace)*time.Second, records.Grace(30*time.Second, serverapi.MaxGaneshaGrace), start)
		records.Keep()
		records.Close()
		disk.release()
	}
}

func TestPlantedRecordsAreDiscarded(t *testing.T) {
	for name, entry := range map[string]tar.Header{
		"a link that leads out": {Name: "main.sqlite", Typeflag: tar.TypeSymlink, Linkname: "/etc/exports"},
		"a link that leads up":  {Name: "up", Typeflag: tar.TypeSymlink, Linkname: ".."},
		"a name that leads out": {Name: "../file", Typeflag: tar.TypeReg},
		"a device":              {Name: "main.sqlite", Typeflag: tar.TypeChar},
	} {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		require.NoError(t, writer.WriteHeader(&entry))
		require.NoError(t, writer.Close())
		assert.Error(t, unpack(archive.Bytes(), t.TempDir()), name)
	}
	d := initialised(t)
	d.write(".nfsrwx/nfsdcld/main.sqlite", strings.Repeat("x", maxArchiveSize))
	d.serve(dataConfig, func(records directory) { assert.Empty(t, records.snapshot(".")) })
}

func TestADeadClientIsHeededOnce(t *testing.T) {
	disk := initialised(t).lock()
	defer disk.release()
	assert.True(t, disk.IsFirstNoticeOf(serverapi.DeadClient{At: time.Unix(1, 0), Host: "node"}))
	assert.False(t, disk.IsFirstNoticeOf(serverapi.DeadClient{At: time.Unix(1, 0), Host: "node"}))
	assert.True(t, disk.IsFirstNoticeOf(serverapi.DeadClient{At: time.Unix(2, 0), Host: "node"}))
}
