// Package snapshots backs each of a tenant's VolumeSnapshots with one of the volume's disk.
// Towards Kubernetes' snapshot controller it plays a CSI driver's sidecar, for both of our names. It writes none of a server's objects.
package snapshots

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
)

const (
	workers = 4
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
	// Home is the namespace of new servers, and so of the snapshots that they are made from.
	Home string

	seen cache.Snapshots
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
		return 0, l.release(ctx, content)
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
	// A tenant can leave a failed snapshot for ever.
	return max(retryInterval, min(time.Since(content.CreationTimestamp.Time)/10, time.Minute)), nil
}

// find reads past the cache for a snapshot that it lacks, which may be our own last write.
func (l *Loop) find(ctx context.Context, name types.NamespacedName) (*snapshot.Snapshot, error) {
	if cached := l.seen.Snapshots.Get(name.Namespace, name.Name); cached != nil {
		return cached, nil
	}
	if l.Cache.Namespaces[name.Namespace] == nil {
		return nil, nil
	}
	return l.Client.Find(ctx, name)
}

func (l *Loop) create(ctx context.Context, s *snapshot.Snapshot, content *snapshot.Content) error {
	metav1.SetMetaDataAnnotation(&s.ObjectMeta, naming.AnnotationContent, content.Name)
	// Its handle is all that a backup needs of it.
	metav1.SetMetaDataLabel(&s.ObjectMeta, naming.LabelExcludeFromBackup, "true")
	_, err := l.Client.VolumeSnapshots(s.Namespace).Create(ctx, s, metav1.CreateOptions{})
	return errors.Wrapf(unlessExists(err), "create VolumeSnapshot %s", volume.NameOf(s))
}

func unlessExists(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
