package objects

import (
	"path"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Retain returns the patch that sets a disk to Retain for a server in a cluster, and notes the policy that it had.
func Retain(disk *corev1.PersistentVolume, server types.NamespacedName, cluster types.UID) *patch.Patch {
	policy := disk.Spec.PersistentVolumeReclaimPolicy
	// Our own Retain, or Velero's copy of it, is not the disk's policy. A restore may have changed the server's namespace.
	if holder := disk.Annotations[naming.AnnotationDiskOf]; policy == corev1.PersistentVolumeReclaimRetain && (holder == "" || path.Base(holder) == server.Name) {
		policy = volume.OwnPolicy(disk)
	}
	change := patch.OfVersion(disk).Ensure(disk, map[string]string{
		naming.AnnotationDiskOf: server.String(), naming.AnnotationReclaimPolicy: string(policy), naming.AnnotationReleased: "", naming.AnnotationOwner: volume.OwnerOf(disk, cluster),
	}, map[string]string{naming.LabelReclaimPolicy: string(policy)})
	change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	return change
}

// Release returns the patch that undoes Retain.
func Release(disk *corev1.PersistentVolume) *patch.Patch {
	change := patch.OfVersion(disk).Unannotate(naming.AnnotationDiskOf).Unannotate(naming.AnnotationReclaimPolicy).
		Unannotate(naming.AnnotationOwner).Unlabel(naming.LabelReclaimPolicy)
	change.Spec.ReclaimPolicy = volume.OwnPolicy(disk)
	return change
}

// OrderDeletion returns the patch that stores the phase Deleting on the object that goes last: the PV, or else the backend claim.
// It holds that object's own UID, so that no copy of it carries the order.
func OrderDeletion(last metav1.Object, disks []*corev1.PersistentVolume) *patch.Patch {
	annotations := map[string]string{
		naming.AnnotationPhase: string(volume.Deleting), naming.AnnotationUID: string(last.GetUID()), naming.AnnotationDisksToDelete: volume.UIDsOf(disks),
	}
	if _, isBackend := last.(*corev1.PersistentVolumeClaim); isBackend {
		annotations[naming.AnnotationAddress] = ""
	}
	return patch.OfVersion(last).Ensure(last, annotations, nil)
}

// Wake returns the patch that starts a parked server.
func Wake(deployment *appsv1.Deployment) *patch.Patch {
	change := patch.OfVersion(deployment).Unannotate(naming.AnnotationParked)
	change.Spec.Replicas = new(int32(1))
	return change
}
