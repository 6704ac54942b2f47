package kernel

import (
	"bytes"
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/child"
)

// flushDelay keeps a burst of orders from emptying nfsd's caches faster than mountd fills them, which would stall every client.
const flushDelay = 10 * time.Second

// exported is what nfsd has been given of a pool.
type exported struct {
	mutex sync.Mutex
	// began is when the last export that succeeded read its volumes.
	began time.Time
	// bound has the identities that are mounted below rootDirectory.
	bound map[string]bool
	// flush is due if nfsd may remember a volume as missing, or still hold one of those that are gone.
	flush *time.Timer
	gone  []string
}

// Export returns once clients see what Volumes gave at some time after the call. Each run serves all who have waited for it. One that has gone may be seen for flushDelay longer.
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
			x.gone = append(x.gone, identity)
			_ = os.Remove(volumeDirectory(identity)) // An empty directory shows nothing.
		}
	}
	if e.config.Layout == serverapi.LayoutPool {
		if err := x.forget(ctx); err != nil {
			return err
		}
	}
	x.began = began
	return nil
}

// forget has nfsd drop what is no longer true. A volume that is merely new needs nothing.
func (x *exported) forget(ctx context.Context) error {
	// Neither the last server's exports nor a volume's predecessor may be served.
	if x.began.IsZero() || slices.ContainsFunc(x.gone, func(identity string) bool { return x.bound[identity] }) {
		return x.flushNow(ctx)
	}
	// nfsd marks the handles that it has refused, such as those of a volume that has now been mended.
	handles, err := os.ReadFile(handleCache + "content")
	if x.flush == nil && (len(x.gone) > 0 || bytes.Contains(handles, []byte("\n# "))) {
		x.flush = time.AfterFunc(flushDelay, x.flushWhenDue)
	}
	return errors.Wrap(err, "read nfsd's cache")
}

func (x *exported) flushNow(ctx context.Context) error {
	_, err := child.Run(ctx, "exportfs", "-f")
	if err == nil {
		x.gone = nil
	}
	return errors.Wrap(err, "empty nfsd's caches")
}

func (x *exported) flushWhenDue() {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if err := x.flushNow(context.Background()); err != nil {
		klog.ErrorS(err, "A removed volume's room stays taken")
		x.flush.Reset(flushDelay)
		return
	}
	x.flush = nil
}

func volumeDirectory(identity string) string { return rootDirectory + "/" + identity }
