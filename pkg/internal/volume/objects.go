package volume

import (
	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// Objects are what exists of one volume. Any may be nil.
type Objects struct {
	Server types.NamespacedName
	// Claim is the one that has the volume, or that it is being made for.
	Claim *corev1.PersistentVolumeClaim
	// Others are further claims that name the volume, or that its objects name.
	Others []*corev1.PersistentVolumeClaim
	// Guests are the claims that are bound to other PVs of this volume.
	Guests  []*corev1.PersistentVolumeClaim
	PV      *corev1.PersistentVolume
	Backend *corev1.PersistentVolumeClaim
	// Disks are the PVs whose claimRef has the backend claim's name.
	Disks      []*corev1.PersistentVolume
	Deployment *appsv1.Deployment
	Service    *corev1.Service
	Pods       []*corev1.Pod
	// Strangers are the kinds of the objects that have the server's name and are not ours.
	Strangers []string
	// Warnings are the Warning events of the backend claim and the pods.
	Warnings []*corev1.Event
	// ClaimWarnings are what the daemon has told the claim. The daemon itself leaves them out.
	ClaimWarnings []*corev1.Event
}

// Bound reports whether the backend claim has its disk.
func (o Objects) Bound() bool {
	return o.Backend != nil && o.Backend.Status.Phase == corev1.ClaimBound
}

// Size returns the size of the backend claim's disk, or else its request, as it may not bind before it has a pod.
func (o Objects) Size() resource.Quantity {
	if size := o.Backend.Status.Capacity.Storage(); !size.IsZero() {
		return *size
	}
	return *o.Backend.Spec.Resources.Requests.Storage()
}

// Growing reports whether the claim asks for more than its disk has.
func (o Objects) Growing() bool {
	return o.Claim != nil && o.Bound() && o.Claim.Spec.Resources.Requests.Storage().Cmp(o.Size()) > 0
}

// Pod returns the newest pod of the Deployment's present revision that is neither ending nor ended, or nil.
func (o Objects) Pod() *corev1.Pod {
	var newest *corev1.Pod
	for _, pod := range o.Pods {
		current := o.Deployment == nil || pod.Annotations[naming.AnnotationRevision] == RevisionOf(o.Deployment)
		if current && pod.DeletionTimestamp == nil && !Ended(pod) && (newest == nil || newest.CreationTimestamp.Before(&pod.CreationTimestamp)) {
			newest = pod
		}
	}
	return newest
}

// Ended reports whether a pod's containers have stopped for good.
func Ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// CheckFormats refuses a PV or a backend claim that a later release has written.
func (o Objects) CheckFormats() error {
	if o.PV != nil {
		if err := CheckFormat(o.PV); err != nil {
			return errors.Errorf("PV %v; upgrade nfsrwx if a newer one wrote that, or else correct the annotation", err)
		}
	}
	if o.Backend != nil {
		if err := CheckFormat(o.Backend); err != nil {
			return errors.Errorf("PVC %v; upgrade nfsrwx if a newer one wrote that, or else correct the annotation", err)
		}
	}
	return nil
}
