//go:build e2e

package pool

// These tests need root, xfsprogs and loop devices. TestAPoolsDiskOnEachKernel runs them on the workers.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/child"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/xfs"
)

const (
	poolIdentity = "00000000-0000-0000-0000-00000000f001"
	mebibyte     = 1 << 20
	patience     = 3 * time.Minute
)

func identity(number int) string { return fmt.Sprintf("00000000-0000-0000-0000-%012d", number) }

func sized(number int, size int64) serverapi.Directory {
	return serverapi.Directory{Identity: identity(number), Size: size}
}

// rig is a backend's disk, and the pool on it while that is open.
type rig struct {
	*Pool
	t      *testing.T
	source xfs.Source
	// file holds the pool's filesystem.
	file   string
	stop   func()
	export func() error
	// clients is locked for each of their requests.
	clients sync.Mutex
}

func run(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	line, err := child.Run(context.WithoutCancel(t.Context()), program, arguments...)
	require.NoError(t, err)
	return line
}

func granted(context.Context) error { return nil }
func denied(context.Context) error  { return assert.AnError }

func onFilesystem(t *testing.T, size int64) *rig {
	t.Helper()
	r := &rig{t: t, stop: func() {}, export: func() error { return nil }, source: xfs.Source{Path: t.TempDir(), Identity: poolIdentity, Size: size, Shared: true, MayFormat: granted}}
	r.file = filepath.Join(r.source.Path, "pool.img")
	t.Cleanup(func() { r.stop() })
	return r
}

func onDevice(t *testing.T, size int64) *rig {
	t.Helper()
	file := filepath.Join(t.TempDir(), "device")
	run(t, "truncate", fmt.Sprint("--size=", size), file)
	run(t, "modprobe", "loop")
	device := run(t, "losetup", "--find", "--show", file)
	t.Cleanup(func() { run(t, "losetup", "--detach", device) })
	r := onFilesystem(t, size)
	r.file, r.source.Device = file, device
	return r
}

func onEachBackend(t *testing.T, test func(*testing.T, *rig)) {
	t.Helper()
	t.Run("device", func(t *testing.T) { test(t, onDevice(t, serverapi.MinPoolSize)) })
	t.Run("image", func(t *testing.T) { test(t, onFilesystem(t, serverapi.MinPoolSize)) })
}

// start stops the last server, if there is one. As with the daemon, only the first may format.
func (r *rig) start() *rig {
	r.t.Helper()
	r.stop()
	disk, err := xfs.Mount(r.t.Context(), r.source)
	require.NoError(r.t, err)
	r.stop = sync.OnceFunc(func() {
		if r.Pool != nil {
			r.Close()
		}
		assert.NoError(r.t, disk.Close())
	})
	r.source.MayFormat = denied
	r.Pool, err = Open(disk.Path, disk, r)
	require.NoError(r.t, err)
	return r
}

func (r *rig) Export(context.Context) error { return r.export() }

func (r *rig) Hold(_ context.Context, _ string, meanwhile func() error) error {
	r.clients.Lock()
	defer r.clients.Unlock()
	return meanwhile()
}

// purging lasts until the result is called.
func (r *rig) purging() func() {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Purge(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

func (r *rig) awaitPromised(want int64) {
	r.t.Helper()
	defer r.purging()()
	require.Eventually(r.t, func() bool { return r.list().Promised == want }, patience, 20*time.Millisecond)
}

func (r *rig) list() serverapi.Contents {
	r.t.Helper()
	contents, err := r.List(r.t.Context())
	assert.NoError(r.t, err)
	return contents
}

func (r *rig) create(directories ...serverapi.Directory) {
	r.t.Helper()
	for _, directory := range directories {
		require.NoError(r.t, r.Create(r.t.Context(), directory))
	}
}

func (r *rig) in(number int, name string) string {
	return filepath.Join(r.dataPath(pathOf(identity(number))), name)
}

func (r *rig) write(number int, name, text string) {
	r.t.Helper()
	require.NoError(r.t, os.WriteFile(r.in(number, name), []byte(text), 0o600))
}

func (r *rig) readFile(number int) string {
	r.t.Helper()
	content, err := os.ReadFile(r.in(number, "file"))
	require.NoError(r.t, err)
	return string(content)
}

// fillBytes returns how many a volume took, to the next 64 KiB.
func (r *rig) fillBytes(number int) (size int64) {
	r.t.Helper()
	file, err := os.OpenFile(r.in(number, "large"), os.O_RDWR|os.O_CREATE, 0o600)
	require.NoError(r.t, err)
	defer file.Close()
	for step := int64(16 * mebibyte); step >= 64<<10; step /= 4 {
		for err = nil; err == nil; {
			if err = unix.Fallocate(int(file.Fd()), 0, size, step); err == nil {
				size += step
			}
		}
	}
	require.True(r.t, files.IsFull(err), err)
	return size
}

// fillInodes returns how many further files a volume took.
func (r *rig) fillInodes(number int) (count int64) {
	r.t.Helper()
	for ; ; count++ {
		if err := unix.Mknod(r.in(number, fmt.Sprint(count)), unix.S_IFREG|0o600, 0); err != nil {
			require.True(r.t, files.IsFull(err), err)
			return count
		}
	}
}

// cutPower stops the filesystem at once, and drops all that its log has yet to write.
func (r *rig) cutPower() {
	r.t.Helper()
	const goingDown, withoutLogFlush = 0x8004587d, 2
	root, err := os.Open(r.source.Path)
	require.NoError(r.t, err)
	defer root.Close()
	require.NoError(r.t, unix.IoctlSetPointerInt(int(root.Fd()), goingDown, withoutLogFlush))
}
