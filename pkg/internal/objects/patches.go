package objects

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Retain returns the patch that sets a disk to Retain for a server, and notes the policy that it had.
func Retain(disk *corev1.PersistentVolume, server types.NamespacedName) *patch.Patch {
	change := patch.OfVersion(disk).Ensure(disk, map[string]string{
		naming.AnnotationDiskOf: server.String(), naming.AnnotationReclaimPolicy: string(disk.Spec.PersistentVolumeReclaimPolicy), naming.AnnotationReleased: "",
	}, nil)
	change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	return change
}

// Release returns the patch that undoes Retain.
func Release(disk *corev1.PersistentVolume) *patch.Patch {
	change := patch.OfVersion(disk).Unannotate(naming.AnnotationDiskOf).Unannotate(naming.AnnotationReclaimPolicy)
	change.Spec.ReclaimPolicy = volume.OwnPolicy(disk)
	return change
}

// Hide adds to a patch what keeps OpenEBS 0.11 from finding a backend claim. It deletes any that has neither a claim nor a PV.
func Hide(change *patch.Patch, backend *corev1.PersistentVolumeClaim) *patch.Patch {
	if _, labelled := backend.Labels[naming.LabelCASType]; labelled {
		change.Unlabel(naming.LabelCASType)
	}
	return change.Ensure(backend, map[string]string{naming.AnnotationHidden: "true"}, nil)
}

// Wake returns the patch that starts a parked server.
func Wake(deployment *appsv1.Deployment) *patch.Patch {
	change := patch.OfVersion(deployment).Unannotate(naming.AnnotationParked)
	change.Spec.Replicas = new(int32(1))
	return change
}
