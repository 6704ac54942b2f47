//go:build e2e

package pool

import (
	"cmp"
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

// life takes a volume through its sizes, where 0 is none. After a cut it must have the last that was acknowledged, or the one that was asked for.
type life struct {
	number       int
	acknowledged int64
	asked        int64
	written      bool
}

func (l *life) advance(ctx context.Context, r *rig) (err error) {
	switch {
	case l.acknowledged == 0:
		l.asked = mebibyte
		err = r.Create(ctx, sized(l.number, l.asked))
	case !l.written:
		data := pathOf(identity(l.number)) + "/data"
		err = cmp.Or(files.Create(r.root, data+"/file", []byte(identity(l.number))), files.SyncDirectory(r.root, data))
		l.written = err == nil
	case l.acknowledged < 3*mebibyte:
		l.asked += mebibyte
		err = r.Update(ctx, sized(l.number, l.asked))
	default:
		l.asked = 0
		err = r.Remove(ctx, identity(l.number))
	}
	if err == nil {
		l.acknowledged, l.written = l.asked, l.written && l.asked > 0
	}
	return err
}

func (l *life) verify(t *testing.T, r *rig, contents serverapi.Contents) {
	t.Helper()
	var found serverapi.Usage
	if i := slices.IndexFunc(contents.Directories, func(u serverapi.Usage) bool { return u.Identity == identity(l.number) }); i >= 0 {
		found = contents.Directories[i]
	}
	assert.Empty(t, found.Damage)
	require.Contains(t, []int64{l.acknowledged, l.asked}, found.Size)
	if l.acknowledged, l.asked, l.written = found.Size, found.Size, l.written && found.Size > 0; found.Size == 0 {
		return
	}
	var usage unix.Statfs_t
	require.NoError(t, unix.Statfs(r.in(l.number, "."), &usage))
	assert.Equal(t, found.Size, int64(usage.Blocks)*usage.Bsize, "its limit")
	if l.written {
		assert.Equal(t, identity(l.number), r.readFile(l.number))
	}
}

func TestPowerCutsUndoNothingThatWasAcknowledged(t *testing.T) {
	onEachBackend(t, func(t *testing.T, r *rig) {
		r.start()
		lives := make([]life, 4)
		for cut := range 10 {
			stopPurging := r.purging()
			var working sync.WaitGroup
			var done atomic.Int32
			for number := range lives {
				// One alone has no neighbour whose flush would make up for a missing one.
				if lives[number].number = number; number == 0 || cut%2 == 0 {
					working.Go(func() {
						for lives[number].advance(t.Context(), r) == nil {
							done.Add(1)
						}
					})
				}
			}
			orders := 5 + rand.Int32N(20)
			require.Eventually(t, func() bool { return done.Load() > orders }, patience, time.Millisecond)
			r.cutPower()
			working.Wait()
			stopPurging()

			contents, promised := r.start().list(), int64(0)
			for number := range lives {
				lives[number].verify(t, r, contents)
				promised += volume{size: lives[number].acknowledged}.cost()
			}
			r.awaitPromised(promised)
		}
		defer r.start().purging()()
		require.Eventually(t, func() bool {
			left, err := os.ReadDir(r.source.Path + "/" + trashDirectory)
			return err == nil && len(left) == 0
		}, patience, 20*time.Millisecond)
	})
}
