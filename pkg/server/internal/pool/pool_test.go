//go:build e2e

package pool

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

func TestLimitsBindRootAndSpareTheNeighbour(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	r.create(sized(1, 8*mebibyte), sized(2, mebibyte), sized(3, mebibyte))
	assert.InDelta(t, 8*mebibyte, r.fillBytes(1), 64<<10)
	assert.Equal(t, serverapi.Inodes(mebibyte)-1, r.fillInodes(2))
	r.write(3, "file", "written")

	usage := r.list().Directories
	assert.InDelta(t, 8*mebibyte, usage[0].BytesUsed, 64<<10)
	assert.EqualValues(t, serverapi.Inodes(mebibyte), usage[1].InodesUsed)
	assert.Equal(t, serverapi.Usage{Identity: identity(3), Size: mebibyte, BytesUsed: 4096, InodesUsed: 2, Cost: serverapi.Cost(mebibyte), Digest: sized(3, mebibyte).Digest()}, usage[2])
	assert.ErrorIs(t, unix.Link(r.in(3, "file"), r.in(1, "link")), unix.EXDEV)
	assert.ErrorIs(t, unix.Rename(r.in(3, "file"), r.in(1, "moved")), unix.EXDEV)
}

func TestEveryVolumeOfAFullPoolGetsItsSize(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	var sizes []int64
	for size := int64(128 * mebibyte); size >= mebibyte; size /= 2 {
		for r.Create(t.Context(), sized(len(sizes), size)) == nil {
			sizes = append(sizes, size)
		}
	}
	require.ErrorIs(t, r.Create(t.Context(), sized(len(sizes), mebibyte)), serverapi.ErrNoRoom)
	for number, size := range sizes {
		r.write(number, "large", "")
		assert.Equal(t, serverapi.Inodes(size)-2, r.fillInodes(number))
		r.fillBytes(number)
	}
	for number, usage := range r.list().Directories {
		assert.InDelta(t, sizes[number], usage.BytesUsed, 128<<10)
	}
	assert.NoError(t, os.WriteFile(r.source.Path+"/records", make([]byte, 2*mebibyte), 0o600), "the server's own files fit")
}

func TestAPoolTakesItsStatedNumberOfVolumes(t *testing.T) {
	r := onDevice(t, 2<<30).start()
	var asking sync.WaitGroup
	var refused atomic.Int32
	const askers, extra = 20, 40
	for asker := range askers {
		asking.Go(func() {
			for number := asker; number < serverapi.MaxDirectories+extra; number += askers {
				if err := r.Create(t.Context(), sized(number, mebibyte)); err != nil && assert.ErrorIs(t, err, serverapi.ErrNoRoom) {
					refused.Add(1)
				}
			}
		})
	}
	asking.Wait()
	assert.EqualValues(t, extra, refused.Load())
	before := r.list()
	assert.Len(t, before.Directories, serverapi.MaxDirectories)
	assert.Equal(t, before, r.start().list())
}

func TestARemovedVolumesRoomIsFreeLastAndItsSuccessorInheritsNothing(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	large := sized(1, 256*mebibyte)
	r.create(large)
	r.fillBytes(1)
	first := r.volumes[large.Identity].project
	for range 2 {
		require.NoError(t, r.Remove(t.Context(), large.Identity))
	}
	assert.Empty(t, r.Exports())
	assert.ErrorIs(t, r.Create(t.Context(), large), serverapi.ErrNoRoom)
	assert.ErrorIs(t, r.start().Create(t.Context(), large), serverapi.ErrNoRoom, "also after a restart")

	r.awaitPromised(0)
	r.start().create(large)
	assert.Greater(t, r.volumes[large.Identity].project, first)
	assert.Equal(t, []serverapi.Usage{{Identity: large.Identity, Size: large.Size, InodesUsed: 1, Cost: serverapi.Cost(large.Size), Digest: large.Digest()}}, r.list().Directories)
}

func TestOnlyCreateMakesAVolumeAndOnlyUpdateChangesOne(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	wanted := sized(1, 2*mebibyte)
	wanted.Record = json.RawMessage(`"` + strings.Repeat("<", serverapi.MaxRecord-2) + `"`)
	require.ErrorIs(t, r.Update(t.Context(), wanted), serverapi.ErrNoDirectory)
	r.create(wanted)
	r.write(1, "file", "kept")
	r.create(sized(1, mebibyte))
	assert.ErrorContains(t, r.Update(t.Context(), sized(1, mebibyte)), "cannot shrink")
	for _, other := range []string{"", ".", "..", "../trash", identity(1) + "/data", identity(2)} {
		require.NoError(t, r.Remove(t.Context(), other))
	}
	stored, err := r.start().Read(t.Context(), wanted.Identity)
	require.NoError(t, err)
	assert.Equal(t, wanted, stored)
	assert.Equal(t, "kept", r.readFile(1))
}

func TestAnOwnerIsAppliedOnceAndInsideItsVolume(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	owner := func(path string) uint32 {
		var status unix.Stat_t
		require.NoError(t, unix.Stat(path, &status))
		return status.Uid
	}
	wanted := sized(1, mebibyte)
	wanted.Permissions.UID = new(uint32(7))
	r.create(wanted, sized(2, mebibyte))
	assert.EqualValues(t, 7, owner(r.in(1, ".")))
	r.write(1, "file", "")
	require.NoError(t, os.Symlink(r.in(2, "."), r.in(1, "neighbour")))

	wanted.Size *= 2
	require.NoError(t, r.Update(t.Context(), wanted))
	assert.Zero(t, owner(r.in(1, "file")))
	wanted.Permissions.UID = new(uint32(8))
	require.NoError(t, r.Update(t.Context(), wanted))
	assert.EqualValues(t, 8, owner(r.in(1, "file")))
	assert.Zero(t, owner(r.in(2, ".")))
}

func TestAVolumeWithoutItsManifestIsKeptAndCanBeMended(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	r.create(sized(1, 8*mebibyte), sized(2, mebibyte))
	r.write(1, "file", "kept")
	promised := r.list().Promised
	require.NoError(t, os.WriteFile(filepath.Join(r.in(1, ".."), manifestFile), []byte("{"), 0o600))

	r.start()
	assert.Len(t, r.Exports(), 1)
	assert.Contains(t, r.list().Directories[0].Damage, "manifest")
	assert.Equal(t, promised, r.list().Promised)
	assert.ErrorContains(t, r.Create(t.Context(), sized(1, 8*mebibyte)), "is kept as it is")
	assert.ErrorContains(t, r.Update(t.Context(), sized(1, mebibyte)), "cannot shrink")
	r.export = func() error { return assert.AnError }
	require.ErrorIs(t, r.Update(t.Context(), sized(1, 8*mebibyte)), assert.AnError)
	var exported map[string]string
	r.export = func() error { exported = r.Exports(); return nil }
	require.NoError(t, r.Update(t.Context(), sized(1, 8*mebibyte)))
	assert.Len(t, exported, 2)
	assert.Equal(t, "kept", r.readFile(1))
}

func TestAVolumeIsNotMadeAgainWhileItsPredecessorMayBeExported(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	r.create(sized(1, mebibyte))
	r.export = func() error { return assert.AnError }
	require.ErrorIs(t, r.Remove(t.Context(), identity(1)), assert.AnError)
	var counts []int
	r.export = func() error { counts = append(counts, len(r.Exports())); return nil }
	r.create(sized(1, mebibyte), sized(1, mebibyte))
	assert.Equal(t, []int{0, 1}, counts)
}

func TestRoomStaysTakenWhileARemovedFileIsOpen(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	r.create(sized(1, mebibyte))
	open, err := os.Create(r.in(1, "file"))
	require.NoError(t, err)
	removed := r.volumes[identity(1)]
	require.NoError(t, r.Remove(t.Context(), identity(1)))
	assert.ErrorContains(t, r.purge(t.Context(), trashDirectory+"/"+removed.trashName(), removed), "close its files")
	require.NoError(t, open.Close())
	r.awaitPromised(0)
}
