// Package disk guards a backend PV through its reclaim policy. Retain needs no running daemon,
// so the data outlives its backend claim and the server namespace.
package disk

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
)

// Retained reports whether Retain has nothing to do.
func Retained(pv *corev1.PersistentVolume, server types.NamespacedName) bool {
	return pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain && pv.Annotations[naming.AnnotationDiskOf] == server.String()
}

// Retain sets a disk to Retain for a server, and notes the policy that it had.
func Retain(ctx context.Context, volumes typedcorev1.PersistentVolumeInterface, pv *corev1.PersistentVolume, server types.NamespacedName) error {
	if Retained(pv, server) {
		return nil
	}
	change := patch.Of(pv).Annotate(naming.AnnotationDiskOf, server.String()).Annotate(naming.AnnotationReclaimPolicy, string(pv.Spec.PersistentVolumeReclaimPolicy))
	change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	_, err := patch.Send(ctx, volumes, change)
	return errors.Wrapf(err, "set backend PV %s to Retain", pv.Name)
}

// Release gives a disk its own policy back. It fails if the PV has changed since it was read.
func Release(ctx context.Context, volumes typedcorev1.PersistentVolumeInterface, pv *corev1.PersistentVolume) error {
	change := patch.OfVersion(pv).Unannotate(naming.AnnotationDiskOf).Unannotate(naming.AnnotationReclaimPolicy)
	change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimPolicy(pv.Annotations[naming.AnnotationReclaimPolicy])
	_, err := patch.Send(ctx, volumes, change)
	return errors.Wrapf(err, "restore the reclaim policy of backend PV %s", pv.Name)
}
