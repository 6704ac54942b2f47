// Package snapshots backs each of a tenant's VolumeSnapshots with one of the volume's disk, or with a copy of its directory in its pool.
// Towards Kubernetes' snapshot controller it plays a CSI driver's sidecar, for both of our names. It writes none of a server's objects.
package snapshots

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/pools"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

const (
	// workers are many, as one that waits for a flush does nothing else.
	workers = 16
	// detectInterval is how often the daemon looks for a snapshot API that is missing.
	detectInterval = 15 * time.Second
	// retryInterval is for a snapshot that is not ready, as no watch of ours shows all that it may wait for.
	retryInterval = 5 * time.Second
)

// Loop serves the VolumeSnapshotContents of our drivers.
type Loop struct {
	// Client is for requests, and Watcher, which has no time limit, for watches.
	Client, Watcher snapshot.Client
	Cache           *cache.Cache
	Identity        *serverpod.Identity
	Ledger          *pools.Ledger
	// Home is the namespace of new servers, and so of the snapshots that they are made from.
	Home string

	seen cache.Snapshots
	// flushing holds the servers that a worker waits for.
	flushing sync.Map
}

// Run waits for the snapshot API, and returns once ctx has ended and nothing more will be written.
func (l *Loop) Run(ctx context.Context) {
	if l.awaitAPI(ctx) != nil {
		return
	}
	l.seen = cache.NewSnapshots(l.Watcher.RESTClient())
	contents, unbound := loop.New[string](nil), loop.New[types.NamespacedName](nil)
	l.seen.Contents.Watch(func(before, after *snapshot.Content) {
		if content := cmp.Or(after, before); naming.IsProvisioner(content.Spec.Driver) {
			contents.Add(content.Name)
		}
	})
	l.seen.Snapshots.Watch(func(before, after *snapshot.Snapshot) {
		if s := cmp.Or(after, before); s.Annotations[naming.AnnotationContent] != "" {
			contents.Add(s.Annotations[naming.AnnotationContent])
			if after == nil {
				l.eachContentOf(before, contents.Add)
			}
		} else if after != nil && snapshot.StatusOf(after).Content == "" {
			unbound.Add(volume.NameOf(after))
		}
	})
	if !l.seen.Start(ctx) {
		return
	}
	var running sync.WaitGroup
	running.Go(func() { unbound.Run(ctx, "unbound snapshots", 1, l.explainUnbound) })
	contents.Run(ctx, "snapshots", workers, l.sync)
	running.Wait()
}

// eachContentOf finds every content that has the handle of a disk's snapshot.
func (l *Loop) eachContentOf(ofDisk *snapshot.Snapshot, found func(name string)) {
	for _, content := range l.seen.Contents.List() {
		if strings.Contains(snapshot.HandleOf(content), string(ofDisk.UID)) {
			found(content.Name)
		}
	}
}

// awaitAPI also waits for rights, which an install with its own RBAC may lack. Volumes need none of them.
func (l *Loop) awaitAPI(ctx context.Context) error {
	var reported string
	return wait.PollUntilContextCancel(ctx, detectInterval, true, func(ctx context.Context) (bool, error) {
		err := l.Client.Detect(ctx)
		if err == nil {
			err = l.offerClasses(ctx)
		}
		if err != nil && ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			klog.FromContext(ctx).Info("Tenants' snapshots are not served yet", "cause", reported)
		}
		return err == nil, nil
	})
}

// sync brings one content's status, or its deletion, one step on.
func (l *Loop) sync(ctx context.Context, name string) (time.Duration, error) {
	content := l.seen.Contents.Get("", name)
	if content == nil || !naming.IsProvisioner(content.Spec.Driver) {
		return 0, nil
	}
	if isReleased(content) {
		if err := l.release(ctx, content); !errors.Is(err, errPoolStarts) {
			return 0, err
		}
		return poolInterval, nil
	}
	// As with any driver, a snapshot that was ready stays so. Velero would wait for one that is not, in each later backup of its namespace.
	if content.Status != nil && ptr.Deref(content.Status.ReadyToUse, false) {
		return 0, l.keepWithinReach(ctx, content)
	}
	found, err := l.follow(ctx, content)
	var cause obstacle
	switch {
	case errors.As(err, &cause):
		found.problem = string(cause)
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err):
		found.problem = err.Error()
	case err != nil:
		return 0, err
	}
	if err := l.publish(ctx, content, found); err != nil || found.ready {
		return 0, err
	}
	if found.underWay {
		return poolInterval, nil
	}
	// A tenant can leave a failed snapshot for ever.
	return max(retryInterval, min(time.Since(content.CreationTimestamp.Time)/10, time.Minute)), nil
}
