package snapshots

import (
	"context"
	"fmt"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// explainUnbound gives a snapshot of an nfs volume the content that the snapshot controller will not make, so that its error can give the fix.
// That controller would overwrite an error that we put on the snapshot itself.
func (l *Loop) explainUnbound(ctx context.Context, name types.NamespacedName) (time.Duration, error) {
	s := l.seen.Snapshots.Get(name.Namespace, name.Name)
	if s == nil || s.DeletionTimestamp != nil || s.Spec.Source.PersistentVolumeClaimName == nil || snapshot.StatusOf(s).Content != "" {
		return 0, nil
	}
	claim := l.Cache.Claims.Get(name.Namespace, *s.Spec.Source.PersistentVolumeClaimName)
	if claim == nil {
		// The controller's own error changes once the claim is there, which brings us back.
		return 0, nil
	}
	pv := l.Cache.Volumes.Get("", claim.Spec.VolumeName)
	if pv == nil || !volume.IsOurs(pv) || volume.IsCSI(pv) || !volume.Holds(claim, pv) {
		return 0, nil
	}
	classes, err := l.classes(ctx)
	if err != nil {
		return 0, err
	}
	class := classFor(s, classes)
	if class == nil {
		return 0, nil
	}
	if s.Spec.VolumeSnapshotClassName == nil {
		body := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"volumeSnapshotClassName":%q}}`, s.UID, class.Name)
		if _, err := l.Client.VolumeSnapshots(s.Namespace).Patch(ctx, s.Name, types.MergePatchType, body, metav1.PatchOptions{}); err != nil {
			return 0, errors.Wrapf(err, "give VolumeSnapshot %s its class", name)
		}
	}
	_, err = l.Client.VolumeSnapshotContents().Create(ctx, &snapshot.Content{
		ObjectMeta: metav1.ObjectMeta{Name: snapshot.ContentName(s.UID)},
		Spec: snapshotv1.VolumeSnapshotContentSpec{
			Driver: class.Driver, VolumeSnapshotClassName: &class.Name, DeletionPolicy: class.DeletionPolicy,
			Source: snapshotv1.VolumeSnapshotContentSource{VolumeHandle: &pv.Name}, SourceVolumeMode: pv.Spec.VolumeMode,
			VolumeSnapshotRef: corev1.ObjectReference{APIVersion: snapshotv1.SchemeGroupVersion.String(), Kind: snapshot.Kind, Namespace: s.Namespace, Name: s.Name, UID: s.UID},
		},
	}, metav1.CreateOptions{})
	return 0, errors.Wrapf(unlessExists(err), "create the content of VolumeSnapshot %s", name)
}

// classFor returns the class of ours that a snapshot names, else the one that a csi volume's would get, or nil.
func classFor(s *snapshot.Snapshot, classes []snapshot.Class) *snapshot.Class {
	named := s.Spec.VolumeSnapshotClassName
	// The snapshot controller does nothing for such a snapshot but say so.
	if named != nil && !slices.ContainsFunc(classes, func(class snapshot.Class) bool { return class.Name == *named }) {
		return nil
	}
	var fallback *snapshot.Class
	for i := range classes {
		class := &classes[i]
		switch {
		case named != nil && *named == class.Name && naming.IsProvisioner(class.Driver):
			return class
		case class.Driver == naming.Driver && (fallback == nil || class.Annotations[naming.AnnotationDefaultSnapshotClass] == "true"):
			fallback = class
		}
	}
	return fallback
}
