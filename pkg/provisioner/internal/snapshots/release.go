package snapshots

import (
	"context"
	"encoding/json"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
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
	// A snapshot that has no handle is one that nobody could ever restore.
	if content.Spec.DeletionPolicy == snapshotv1.VolumeSnapshotContentDelete || snapshot.HandleOf(content) == "" {
		if err := l.deleteOfDisk(ctx, content); err != nil {
			return err
		}
	}
	var change struct {
		Metadata struct {
			ResourceVersion string   `json:"resourceVersion"`
			Finalizers      []string `json:"finalizers"`
		} `json:"metadata"`
	}
	change.Metadata.ResourceVersion = content.ResourceVersion
	change.Metadata.Finalizers = slices.DeleteFunc(content.Finalizers, func(finalizer string) bool { return finalizer == naming.ContentProtection })
	body, _ := json.Marshal(change) // It holds nothing that JSON cannot.
	_, err = l.Client.VolumeSnapshotContents().Patch(ctx, content.Name, types.MergePatchType, body, metav1.PatchOptions{})
	return errors.Wrapf(err, "release VolumeSnapshotContent %s", content.Name)
}

func (l *Loop) deleteOfDisk(ctx context.Context, content *snapshot.Content) error {
	ofDisk, err := l.findOwn(ctx, content)
	if ofDisk == nil {
		return err
	}
	err = l.Client.VolumeSnapshots(ofDisk.Namespace).Delete(ctx, ofDisk.Name, *metav1.NewPreconditionDeleteOptions(string(ofDisk.UID)))
	if apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Wrapf(err, "delete VolumeSnapshot %s", volume.NameOf(ofDisk))
}

// findOwn returns the disk's snapshot if this cluster took it, or nil.
func (l *Loop) findOwn(ctx context.Context, content *snapshot.Content) (*snapshot.Snapshot, error) {
	text := snapshot.HandleOf(content)
	if text == "" {
		return l.findOrdered(ctx, content)
	}
	handle, unreadable := snapshot.ParseHandle(text)
	if unreadable == nil {
		if original, err := l.find(ctx, handle.Original()); err != nil || handle.Names(original) {
			return original, err
		}
	}
	klog.FromContext(ctx).Info("Deleting no data, as this cluster has no snapshot of a disk with that handle", "content", content.Name, "handle", text)
	return nil, nil
}
