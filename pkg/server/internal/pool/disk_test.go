//go:build e2e

package pool

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/xfs"
)

func TestADiskThatIsNotBlankIsLeftAlone(t *testing.T) {
	for name, format := range map[string][]string{
		"ext4":                    {"mkfs.ext4", "-q"},
		"swap":                    {"mkswap", "-q"},
		"another pool":            {"mkfs.xfs", "-q", "-m", "uuid=" + identity(1), "-L", "nfsrwx-pool"},
		"another unfinished pool": {"mkfs.xfs", "-q", "-m", "uuid=" + identity(1), "-L", "nfsrwx-new"},
	} {
		t.Run(name, func(t *testing.T) {
			r := onDevice(t, serverapi.MinPoolSize)
			run(t, format[0], append(format[1:], r.source.Device)...)
			before := startOf(t, r.source.Device)
			_, err := xfs.Mount(t.Context(), r.source)
			assert.ErrorContains(t, err, "so it is left alone")
			assert.Equal(t, before, startOf(t, r.source.Device), "nothing is written")
		})
	}
}

// startOf returns the digest of a file's first mebibyte.
func startOf(t *testing.T, path string) [sha256.Size]byte {
	t.Helper()
	start := make([]byte, mebibyte)
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.ReadAt(start, 0)
	require.NoError(t, err)
	return sha256.Sum256(start)
}

func TestABlankDiskIsFormattedOnlyWithTheDaemonsWord(t *testing.T) {
	onEachBackend(t, func(t *testing.T, r *rig) {
		r.source.MayFormat = denied
		_, err := xfs.Mount(t.Context(), r.source)
		require.ErrorIs(t, err, assert.AnError)
		if r.source.Device == "" {
			assert.NoFileExists(t, r.file)
		} else {
			assert.Equal(t, sha256.Sum256(make([]byte, mebibyte)), startOf(t, r.source.Device), "nothing is written")
		}
	})
}

func TestAFormatIsRepeatedOnlyUntilTheSeal(t *testing.T) {
	onEachBackend(t, func(t *testing.T, r *rig) {
		disk, err := xfs.Mount(t.Context(), r.source)
		require.NoError(t, err)
		require.NoError(t, os.Mkdir(disk.Path+"/half-made", 0o700))
		require.NoError(t, disk.Close())

		r.start().create(sized(1, mebibyte))
		assert.NoDirExists(t, disk.Path+"/half-made")
		r.write(1, "file", "kept")
		// The daemon withdraws its word only after the first volume may have come.
		r.source.MayFormat = granted
		assert.Equal(t, "kept", r.start().readFile(1))
	})
}

func TestAnImageIsNeverMountedTwice(t *testing.T) {
	r := onFilesystem(t, serverapi.MinPoolSize)
	second := r.source
	second.Path = t.TempDir()
	require.NoError(t, os.WriteFile(r.file, nil, 0o600))
	require.NoError(t, os.Link(r.file, second.Path+"/pool.img"))
	r.start()
	// An unmount outlasts its server for as long as a file is open.
	open, err := os.Open(r.source.Path)
	require.NoError(t, err)
	r.stop()
	_, err = xfs.Mount(t.Context(), second)
	assert.ErrorContains(t, err, "another server holds this disk")
	require.NoError(t, open.Close())
	r.start()
}

func TestAnImageNeverTakesWhatIsLeftOfASharedFilesystem(t *testing.T) {
	r, backend := onFilesystem(t, serverapi.MaxSize), onDevice(t, 2<<30).start()
	r.source.Path = backend.source.Path + "/shared"
	defer func() { r.stop() }()
	require.NoError(t, os.Mkdir(r.source.Path, 0o700))
	assert.InDelta(t, 900*mebibyte, r.start().list().Room, 100*mebibyte)
	assert.ErrorContains(t, r.Grow(t.Context(), 2<<30), "free some")
	require.NoError(t, r.Grow(t.Context(), 1<<30))
	assert.InDelta(t, 1<<30+8*mebibyte, r.list().Room, 8*mebibyte)
}

func TestADiskOfAnySizeHoldsWhatItPromises(t *testing.T) {
	for _, size := range []int64{serverapi.MinPoolSize, 20 << 30, 200 << 30} {
		t.Run(fmt.Sprint(size>>20, "Mi"), func(t *testing.T) {
			r := onDevice(t, size).start()
			var usage unix.Statfs_t
			require.NoError(t, unix.Statfs(r.source.Path, &usage))
			room, free := r.list().Room, int64(usage.Bavail)*usage.Bsize
			assert.Less(t, room+4*mebibyte, free)
			assert.Greater(t, room, free*95/100)
		})
	}
}

func TestAPoolGrowsWhileItServes(t *testing.T) {
	onEachBackend(t, func(t *testing.T, r *rig) {
		r.start().create(sized(1, 300*mebibyte))
		r.write(1, "file", "kept")
		larger := sized(1, 600*mebibyte)
		require.ErrorIs(t, r.Update(t.Context(), larger), serverapi.ErrNoRoom)
		if r.source.Device != "" {
			run(t, "truncate", "--size=1G", r.file)
			run(t, "losetup", "--set-capacity", r.source.Device)
		}
		for _, size := range []int64{1 << 30, 1 << 30, serverapi.MinPoolSize} {
			require.NoError(t, r.Grow(t.Context(), size))
		}
		require.NoError(t, r.Update(t.Context(), larger))
		assert.InDelta(t, larger.Size, r.fillBytes(1), 256<<10)
		assert.Equal(t, "kept", r.start().readFile(1))
	})
}

func TestADamagedPoolIsNotTakenForANewOne(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	require.NoError(t, r.root.Rename(volumesDirectory, "lost+found"))
	_, err := Open(r.source.Path, r.disk, r)
	assert.ErrorContains(t, err, "has lost its directory")

	r.stop()
	run(t, "dd", "if=/dev/zero", "of="+r.source.Device, "bs=4k", "count=1", "conv=fsync")
	r.source.MayFormat = granted
	_, err = xfs.Mount(t.Context(), r.source)
	assert.ErrorContains(t, err, "has lost its first sector")
}
