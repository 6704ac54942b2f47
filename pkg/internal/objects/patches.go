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

// Wake returns the patch that starts a parked server.
func Wake(deployment *appsv1.Deployment) *patch.Patch {
	change := patch.OfVersion(deployment).Unannotate(naming.AnnotationParked)
	change.Spec.Replicas = new(int32(1))
	return change
}
