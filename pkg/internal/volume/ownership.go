package volume

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// A name alone never makes an object ours. These tests also hold for the objects of OpenEBS 0.11.

// IsOurs reports whether nfsrwx answers for a PV.
func IsOurs(pv *corev1.PersistentVolume) bool {
	return pv.Annotations[naming.AnnotationProvisionedBy] == naming.Provisioner
}

// IsBackend reports whether a claim is labelled as the backend of the volume that its name points to.
func IsBackend(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Labels[naming.LabelCASType] == naming.CASType &&
		naming.Server(claim.Namespace, claim.Labels[naming.LabelVolume]).Name == claim.Name
}

// IsProvisional reports whether a backend claim has never been handed to a user.
func IsProvisional(claim *corev1.PersistentVolumeClaim) bool {
	return IsBackend(claim) && claim.Annotations[naming.AnnotationProvisional] != ""
}

// IsServer reports whether a Deployment is labelled as the server that its name points to.
func IsServer(deployment *appsv1.Deployment) bool {
	return deployment.Labels[naming.LabelServer] == deployment.Name
}

// IsServerService reports whether a Service selects the server that its name points to. 0.11's has no labels.
func IsServerService(service *corev1.Service) bool {
	return service.Spec.Selector[naming.LabelServer] == service.Name
}

// IsRetainedFor reports whether we set a backend PV to Retain for this server, and no one has given it to another claim since.
func IsRetainedFor(disk *corev1.PersistentVolume, server types.NamespacedName) bool {
	return disk.Annotations[naming.AnnotationDiskOf] == server.String() && IsDiskOf(disk, server)
}

// IsDoomed reports whether a PV of ours was released under the Delete policy, the one reason to delete a user's disk.
// A copy does not count: Kubernetes releases it on arrival, because the claim that it names had another UID.
func IsDoomed(pv *corev1.PersistentVolume) bool {
	return LooksDoomed(pv) && !IsCopy(pv)
}

// LooksDoomed reports whether Kubernetes wants a PV of ours deleted.
func LooksDoomed(pv *corev1.PersistentVolume) bool {
	return IsOurs(pv) && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID != "" &&
		pv.Status.Phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
}

// IsDiskOf reports whether a backend PV is bound to a server's backend claim, or last was.
func IsDiskOf(disk *corev1.PersistentVolume, server types.NamespacedName) bool {
	holder := disk.Spec.ClaimRef
	return holder != nil && holder.Namespace == server.Namespace && holder.Name == server.Name
}

// NeverBound reports whether a disk names a claim but no UID, as a restore leaves it. Kubernetes never releases such a disk.
func NeverBound(disk *corev1.PersistentVolume) bool {
	return disk.Spec.ClaimRef != nil && disk.Spec.ClaimRef.UID == ""
}

// ServerOf returns the name of a PV's server. One with no record is taken to be in the given namespace.
func ServerOf(pv *corev1.PersistentVolume, namespace string) types.NamespacedName {
	return naming.Server(cmp.Or(pv.Annotations[naming.AnnotationServerNamespace], namespace), pv.Name)
}

// AdviseRights gives the fix for a server outside the daemon's server namespace.
func AdviseRights(namespace string) string {
	return "the daemon needs rights in namespace " + namespace + ": add it to the chart's nfsProvisioner.extraServerNamespaces, " +
		"or bind the daemon's ClusterRole ending in -servers there with a RoleBinding, then restart the daemon"
}

// DisplacedDisk returns one of the disks retained for a server if its backend claim has, or will get, another that may be blank.
func DisplacedDisk(backend *corev1.PersistentVolumeClaim, retained []*corev1.PersistentVolume) string {
	if backend.DeletionTimestamp != nil || backend.Spec.DataSourceRef != nil || len(retained) == 0 ||
		slices.ContainsFunc(retained, func(pv *corev1.PersistentVolume) bool { return pv.Name == backend.Spec.VolumeName }) {
		return ""
	}
	return retained[0].Name
}
