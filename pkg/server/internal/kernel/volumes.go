package kernel

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// exported is what nfsd has been given of a pool.
type exported struct {
	mutex sync.Mutex
	// began is when the last export that succeeded read its volumes.
	began time.Time
	// bound has the identities that are mounted below rootDirectory.
	bound map[string]bool
}

// Export returns once clients see what Volumes gave at some time after the call. Each run of exportfs serves all who have waited for it.
func (e *Engine) Export(ctx context.Context) error {
	asked, x := time.Now(), &e.exported
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.began.After(asked) {
		return nil
	}
	began, volumes := time.Now(), e.Volumes()
	for identity, path := range volumes {
		if !x.bound[identity] {
			if err := (mount{source: path, target: volumeDirectory(identity), flags: unix.MS_BIND}).make(); err != nil {
				return err
			}
			x.bound[identity] = true
		}
	}
	if err := e.writeExports(ctx, slices.Sorted(maps.Keys(volumes))); err != nil {
		return err
	}
	for identity := range x.bound {
		if _, wanted := volumes[identity]; !wanted {
			// nfsd may hold the mount for a moment longer.
			if err := unix.Unmount(volumeDirectory(identity), unix.MNT_DETACH); err != nil {
				return errors.Wrapf(err, "unmount volume %s", identity)
			}
			delete(x.bound, identity)
			_ = os.Remove(volumeDirectory(identity)) // An empty directory shows nothing.
		}
	}
	x.began = began
	return nil
}

func volumeDirectory(identity string) string { return rootDirectory + "/" + identity }
