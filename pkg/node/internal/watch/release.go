package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/cluster"
)

// releaseInterval is short because a process that ends can make several requests in a row, each of which has to be aborted.
const releaseInterval = 3 * time.Second

// releaseEndingPods is for a server that is gone. A process with unwritten data cannot even be killed, so the kubelet would never come to unmount.
// An abort hits every pod on the node that has the volume, so all of them must be ending.
func (w *Watcher) releaseEndingPods(ctx context.Context, v *volume) {
	if time.Since(v.released) < releaseInterval {
		return
	}
	v.released = time.Now()
	abandoned, err := w.isAbandoned(ctx, v)
	if err == nil && abandoned {
		if !v.warned {
			w.cluster.Warn(ctx, v.Volume, naming.EventWritesDiscarded,
				fmt.Sprintf("the NFS server has not answered this node for %s, and the volume or all its pods on this node have been deleted. The node has discarded the writes that those pods had not synced, so that they can end", w.patience))
		}
		v.warned, err = true, v.Abort()
	}
	if err != nil {
		klog.ErrorS(err, "Cannot let pods end", "volume", v.Volume)
	}
}

func (w *Watcher) isAbandoned(ctx context.Context, v *volume) (bool, error) {
	binds, err := v.Binds()
	if len(binds) == 0 {
		return false, err
	}
	ending, err := w.cluster.EndingPods(ctx, v.Volume)
	switch {
	case errors.Is(err, cluster.ErrNoVolume):
		v.missingSince = cmp.Or(v.missingSince, time.Now())
		return mayDiscard(binds, nil, time.Since(v.missingSince), w.patience), nil
	case err != nil:
		v.missingSince = time.Time{}
		return false, err
	}
	v.missingSince = time.Time{}
	return mayDiscard(binds, ending, 0, w.patience), nil
}

// mayDiscard takes for how long the PV has been missing, which it is for a moment while it is repaired.
func mayDiscard(binds, ending []string, missing, patience time.Duration) bool {
	return len(binds) > 0 && (missing >= patience || allBelongTo(ending, binds))
}

// allBelongTo goes by the kubelet's layout, which has a directory for each pod's UID.
func allBelongTo(pods, binds []string) bool {
	return !slices.ContainsFunc(binds, func(path string) bool {
		return !slices.ContainsFunc(pods, func(uid string) bool { return strings.Contains(path, "/pods/"+uid+"/") })
	})
}
