package volume

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// A name alone never makes an object ours, and losing one mark does not make it a stranger's.
// These tests also hold for the objects of the former provisioner.

// NameOf returns an object's namespace and name.
func NameOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// HolderOf returns the name in a PV's claimRef, or the zero value.
func HolderOf(pv *corev1.PersistentVolume) types.NamespacedName {
	if pv.Spec.ClaimRef == nil {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}
}

// Holds reports whether a PV's claimRef is to this very claim. Either may be nil.
func Holds(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) bool {
	return claim != nil && pv != nil && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == claim.UID
}

// IsOurs reports whether nfsrwx answers for a PV and its server. A guest has none, though it may be a copy with all our annotations.
func IsOurs(pv *corev1.PersistentVolume) bool {
	return naming.IsProvisioner(pv.Annotations[naming.AnnotationProvisionedBy]) && HostOf(pv) == ""
}

// ServerOf returns the name of a PV's server. One with no record is taken to be in the given namespace.
func ServerOf(pv *corev1.PersistentVolume, namespace string) types.NamespacedName {
	return naming.ServerIn(pv.Annotations, pv.Name, namespace)
}

// IsBackend reports whether a claim is labelled as the backend of the volume that its name points to, or has a record.
func IsBackend(claim *corev1.PersistentVolumeClaim) bool {
	marked := claim.Labels[naming.LabelCASType] == naming.CASType || claim.Annotations[naming.AnnotationHidden] != ""
	return (marked && naming.Server(claim.Namespace, claim.Labels[naming.LabelVolume]).Name == claim.Name) ||
		(naming.IsServerName(claim.Name) && IsRecorded(claim))
}

// IsServer reports whether a Deployment is labelled as, or selects, the server that its name points to.
func IsServer(deployment *appsv1.Deployment) bool {
	selector := deployment.Spec.Selector
	return deployment.Labels[naming.LabelServer] == deployment.Name || (selector != nil && selector.MatchLabels[naming.LabelServer] == deployment.Name)
}

// ServerOfPod returns the name of the server that a pod runs, or "". It also knows a pod that has lost its label.
func ServerOfPod(pod *corev1.Pod) string {
	if pod.Labels[naming.LabelUnmountOf] != "" {
		return ""
	}
	runsServer := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == naming.ServerContainer })
	for _, claim := range ClaimsOf(pod) {
		if runsServer && naming.IsServerName(claim) && strings.HasPrefix(pod.GenerateName, claim+"-") {
			return claim
		}
	}
	return pod.Labels[naming.LabelServer]
}

// WithoutStrangers leaves out the objects that have only the server's name, and lists their kinds in Strangers.
func (o ServerObjects) WithoutStrangers() ServerObjects {
	if disk := o.Disk(); o.Backend != nil && !IsBackend(o.Backend) && (disk == nil || (!IsMarked(disk) && disk.Name != o.Promise.Disk.Name)) {
		o.Backend, o.Strangers = nil, append(o.Strangers, "PVC")
		o.Disks = slices.DeleteFunc(slices.Clone(o.Disks), func(other *corev1.PersistentVolume) bool { return other == disk })
	}
	if o.Deployment != nil && !IsServer(o.Deployment) {
		o.Deployment, o.Strangers = nil, append(o.Strangers, "Deployment")
	}
	if s := o.Service; s != nil && s.Labels[naming.LabelServer] != s.Name && s.Spec.Selector[naming.LabelServer] != s.Name &&
		(o.Promise.FixedAddress == "" || AddressOf(s) != o.Promise.FixedAddress) {
		o.Service, o.Strangers = nil, append(o.Strangers, "Service")
	}
	return o
}
