//go:build e2e

package pool

import (
	"fmt"
	"os"
	"testing"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

func (r *rig) copyOf(source, number int, size int64, snapshot bool) error {
	wanted := serverapi.Directory{Identity: identity(number), Size: size, Source: identity(source), Snapshot: snapshot}
	for {
		if err := r.Create(r.t.Context(), wanted); !errors.Is(err, serverapi.ErrCopying) {
			return err
		}
	}
}

func TestASnapshotTakesOnlyItsFilesRoomAndOutlivesItsSource(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	r.create(sized(1, 300*mebibyte))
	r.write(1, "file", "first")
	require.NoError(t, os.Link(r.in(1, "file"), r.in(1, "link")))
	require.NoError(t, os.WriteFile(r.in(1, "large"), make([]byte, 4*mebibyte), 0o600))
	require.NoError(t, r.copyOf(1, 2, 300*mebibyte, true))
	r.write(1, "file", "second")

	contents := r.start().list()
	cost := contents.Find(identity(2)).Cost
	assert.InDelta(t, 4*mebibyte, cost, 128<<10)
	assert.Len(t, r.Exports(), 1)
	assert.ErrorContains(t, r.Update(t.Context(), sized(2, 300*mebibyte)), "cannot be changed")
	require.ErrorIs(t, r.copyOf(2, 3, 300*mebibyte, false), serverapi.ErrNoRoom)
	require.NoError(t, r.Remove(t.Context(), identity(1)))
	r.awaitPromised(cost)
	require.ErrorIs(t, r.copyOf(1, 3, 300*mebibyte, false), serverapi.ErrNoDirectory)
	require.ErrorContains(t, r.copyOf(2, 3, 299*mebibyte, false), "cannot have fewer")
	require.NoError(t, r.copyOf(2, 3, 300*mebibyte, false))
	assert.Equal(t, "first", r.readFile(3))
	r.write(3, "link", "third")
	assert.Equal(t, []string{"first", "third"}, []string{r.readFile(2), r.readFile(3)})
	require.NoError(t, os.Remove(r.in(3, "large")))
	assert.InDelta(t, 300*mebibyte, r.fillBytes(3), 5*mebibyte, "a copy is held to its size")
}

func TestACloneOfAFullVolumeIsWhole(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	r.create(sized(1, 2*mebibyte))
	r.write(1, "large", "")
	count := r.fillInodes(1)
	size := r.fillBytes(1)
	require.NoError(t, r.copyOf(1, 2, 2*mebibyte, false))
	large, err := os.Stat(r.in(2, "large"))
	require.NoError(t, err)
	assert.Equal(t, size, large.Size())
	assert.FileExists(t, r.in(2, fmt.Sprint(count-1)))
}

func TestACopyFailsIfItsSourceHasOutgrownIt(t *testing.T) {
	r := onDevice(t, serverapi.MinPoolSize).start()
	r.create(sized(1, 2*mebibyte))
	require.NoError(t, r.copiers.Acquire(t.Context(), copiesAtOnce))
	require.ErrorIs(t, r.Create(t.Context(), serverapi.Directory{Identity: identity(2), Size: 2 * mebibyte, Source: identity(1)}), serverapi.ErrCopying)
	require.NoError(t, r.Update(t.Context(), sized(1, 8*mebibyte)))
	r.fillBytes(1)
	r.copiers.Release(copiesAtOnce)
	assert.ErrorContains(t, r.copyOf(1, 2, 2*mebibyte, false), "a copy cannot have fewer")
	assert.Len(t, r.list().Directories, 1)
}
