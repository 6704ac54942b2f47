package snapshots

import (
	"cmp"
	"context"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
)

// isReleased reports whether a content is being deleted, and has no VolumeSnapshot that still needs it.
func isReleased(content *snapshot.Content) bool {
	return content.DeletionTimestamp != nil && (content.Spec.VolumeSnapshotRef.UID == "" || metav1.HasAnnotation(content.ObjectMeta, naming.AnnotationSnapshotDeleted))
}

// release deletes the disk's snapshot under the Delete policy, and then lets the content go.
func (l *Loop) release(ctx context.Context, cached *snapshot.Content) error {
	content, err := l.Client.VolumeSnapshotContents().Get(ctx, cached.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return errors.Wrapf(err, "read VolumeSnapshotContent %s", cached.Name)
	case !isReleased(content) || !slices.Contains(content.Finalizers, naming.ContentProtection):
		return nil
	}
	if content.Spec.DeletionPolicy == snapshotv1.VolumeSnapshotContentDelete {
		if err := cmp.Or(l.deleteInPool(ctx, content), l.deleteOfDisk(ctx, content)); err != nil {
			return err
		}
	}
	var change contentPatch
	change.Metadata.ResourceVersion = content.ResourceVersion
	change.Metadata.Finalizers = new(slices.DeleteFunc(content.Finalizers, func(finalizer string) bool { return finalizer == naming.ContentProtection }))
	return l.patchContent(ctx, content, change)
}

// deleteOfDisk finds nothing to delete in a cluster that did not take the snapshot, as that has no object with the handle's UID.
func (l *Loop) deleteOfDisk(ctx context.Context, content *snapshot.Content) error {
	handle, _ := snapshot.ParseHandle(snapshot.HandleOf(content)) // One that cannot be read has no UID.
	if snapshot.HandleOf(content) == "" {
		ordered, err := l.findOrdered(ctx, content)
		if ordered == nil {
			return err
		}
		handle = snapshot.Handle{Namespace: ordered.Namespace, Name: ordered.Name, UID: ordered.UID}
	}
	if handle.UID == "" || handle.Layout == serverapi.LayoutPool {
		return nil
	}
	backend, err := l.Client.VolumeSnapshotContents().Get(ctx, snapshot.ContentName(handle.UID), metav1.GetOptions{})
	if unlessGone(err) != nil {
		return errors.Wrapf(err, "read the content of VolumeSnapshot %s", handle.Original())
	}
	// A restore can bring back the name, but binds it to another VolumeSnapshot.
	if err == nil && backend.Spec.VolumeSnapshotRef.UID == handle.UID {
		var change contentPatch
		change.Spec.DeletionPolicy = snapshotv1.VolumeSnapshotContentDelete
		if err := l.patchContent(ctx, backend, change); err != nil {
			return err
		}
		// The snapshot controller would leave it, if its cache still showed Retain.
		if err := l.deleteContent(ctx, backend); err != nil {
			return err
		}
	}
	original, err := l.find(ctx, handle.Original())
	if err != nil || !handle.Names(original) {
		return err
	}
	err = l.Client.VolumeSnapshots(original.Namespace).Delete(ctx, original.Name, *metav1.NewPreconditionDeleteOptions(string(original.UID)))
	return errors.Wrapf(unlessGone(err), "delete VolumeSnapshot %s", handle.Original())
}

// discard removes a content that has ordered nothing, and whose VolumeSnapshot has gone without the snapshot controller's noticing.
func (l *Loop) discard(ctx context.Context, content *snapshot.Content) error {
	var change contentPatch
	change.Metadata.ResourceVersion, change.Metadata.Annotations = content.ResourceVersion, map[string]string{naming.AnnotationSnapshotDeleted: "yes"}
	if err := l.patchContent(ctx, content, change); err != nil {
		return err
	}
	return l.deleteContent(ctx, content)
}
