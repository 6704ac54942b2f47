package objects

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Guest returns a second PV for a csi volume, and its claim. They have no class, so that nothing can grow the volume or provision another.
func Guest(host *corev1.PersistentVolume, name types.NamespacedName, readOnly bool) (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim) {
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	if readOnly || volume.OnlyReads(host.Spec.AccessModes) {
		modes[0] = corev1.ReadOnlyMany
	}
	pv := &corev1.PersistentVolume{
		// With this annotation the daemon removes the PV, and nothing else, when its claim goes.
		ObjectMeta: metav1.ObjectMeta{Name: "guest-" + naming.Digest([]byte(name.String())) + "-" + host.Name, Annotations: map[string]string{naming.AnnotationProvisionedBy: naming.Driver}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: host.Spec.Capacity, AccessModes: modes, MountOptions: host.Spec.MountOptions, NodeAffinity: host.Spec.NodeAffinity,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete, PersistentVolumeSource: host.Spec.PersistentVolumeSource,
			ClaimRef: &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: name.Namespace, Name: name.Name},
		},
	}
	return pv, &corev1.PersistentVolumeClaim{
		// The volume is backed up with its own claim.
		ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name, Labels: map[string]string{naming.LabelExcludeFromBackup: "true"}},
		Spec: corev1.PersistentVolumeClaimSpec{
			VolumeName: pv.Name, StorageClassName: new(""), AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: host.Spec.Capacity},
		},
	}
}
