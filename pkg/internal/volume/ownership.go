package volume

import (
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
	holder := disk.Spec.ClaimRef
	return disk.Annotations[naming.AnnotationDiskOf] == server.String() &&
		holder != nil && holder.Namespace == server.Namespace && holder.Name == server.Name
}
