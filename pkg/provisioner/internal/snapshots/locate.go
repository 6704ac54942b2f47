package snapshots

import (
	"context"
	"fmt"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
)

// locate returns the disk's snapshot that a handle names, or nil for now. Kubernetes copies no disk across namespaces,
// so one that was taken in another namespace or cluster is imported.
func (l *Loop) locate(ctx context.Context, content *snapshot.Content, handle snapshot.Handle) (*snapshot.Snapshot, error) {
	original, err := l.find(ctx, handle.Original())
	switch {
	case err != nil:
		return nil, err
	case handle.Names(original) && (original.Namespace == l.Home || !snapshot.StatusOf(original).Ready || original.DeletionTimestamp != nil):
		return original, nil
	// Velero makes a content that it never binds, only to delete the snapshot.
	case content.Spec.VolumeSnapshotRef.UID == "" || content.DeletionTimestamp != nil:
		return nil, nil
	}
	imported, err := l.find(ctx, types.NamespacedName{Namespace: l.Home, Name: snapshot.ImportName(content)})
	if err != nil || imported != nil {
		return imported, err
	}
	return nil, l.importSnapshot(ctx, content, handle)
}

// keepWithinReach imports a snapshot of this cluster whose VolumeSnapshot has gone with its namespace, or is not where new servers are.
func (l *Loop) keepWithinReach(ctx context.Context, content *snapshot.Content) error {
	handle, unreadable := snapshot.ParseHandle(snapshot.HandleOf(content))
	if backend := l.seen.Contents.Get("", snapshot.ContentName(handle.UID)); unreadable == nil && backend != nil && backend.DeletionTimestamp == nil {
		_, err := l.locate(ctx, content, handle)
		return err
	}
	return nil
}

// importSnapshot shows the backend's snapshot to this cluster. Both objects go with the tenant's content, and leave the data to the cluster that took it.
func (l *Loop) importSnapshot(ctx context.Context, content *snapshot.Content, handle snapshot.Handle) error {
	name := snapshot.ImportName(content)
	// A content cannot change its snapshot's namespace.
	contentName := name + "-" + naming.Digest([]byte(l.Home))
	owner := []metav1.OwnerReference{{APIVersion: snapshotv1.SchemeGroupVersion.String(), Kind: "VolumeSnapshotContent", Name: content.Name, UID: content.UID}}
	_, err := l.Client.VolumeSnapshotContents().Create(ctx, &snapshot.Content{
		ObjectMeta: metav1.ObjectMeta{Name: contentName, OwnerReferences: owner, Labels: map[string]string{naming.LabelExcludeFromBackup: "true"}},
		Spec: snapshotv1.VolumeSnapshotContentSpec{
			Driver: handle.Driver, Source: snapshotv1.VolumeSnapshotContentSource{SnapshotHandle: &handle.ID}, DeletionPolicy: snapshotv1.VolumeSnapshotContentRetain,
			VolumeSnapshotRef: corev1.ObjectReference{Namespace: l.Home, Name: name}, SourceVolumeMode: new(corev1.PersistentVolumeFilesystem),
		},
	}, metav1.CreateOptions{})
	// It has outlived its VolumeSnapshot, and must forget that to bind to the next.
	if apierrors.IsAlreadyExists(err) {
		unbind := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}},"spec":{"volumeSnapshotRef":{"uid":null,"resourceVersion":null}}}`, naming.AnnotationSnapshotDeleted)
		_, err = l.Client.VolumeSnapshotContents().Patch(ctx, contentName, types.MergePatchType, unbind, metav1.PatchOptions{})
	}
	if err != nil {
		return errors.Wrapf(err, "make VolumeSnapshotContent %s", contentName)
	}
	return l.create(ctx, &snapshot.Snapshot{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.Home, Name: name, OwnerReferences: owner},
		Spec:       snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{VolumeSnapshotContentName: &contentName}},
	}, content)
}
