package volume

import (
	"cmp"
	"strings"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// ServerObjects are what exists of one server. Any may be nil.
type ServerObjects struct {
	Server  types.NamespacedName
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
	Promise       Promise
}

// Objects are what exists of one volume, and of its server. Any may be nil.
type Objects struct {
	ServerObjects
	// Volume is the name that the PV has, or would have.
	Volume string
	// Identity is empty unless the volume is in a pool.
	Identity string
	PV       *corev1.PersistentVolume
	// Claim is the one that has the volume, or that it is being made for.
	Claim *corev1.PersistentVolumeClaim
	// Others are further claims that name the volume, or that its objects name.
	Others []*corev1.PersistentVolumeClaim
	// Guests are the claims that are bound to other PVs of this volume.
	Guests []*corev1.PersistentVolumeClaim
}

// Promise is what a PV holds its server to. It is the zero value while there is no PV.
type Promise struct {
	Kind Kind
	// Address is the one that clients mount, and FixedAddress the same if it stands in the PV's source, which cannot change.
	Address, FixedAddress string
	// Disk is the one that the PV's claim was last seen to have.
	Disk DiskID
}

// PromiseOf takes nil for no PV.
func PromiseOf(pv *corev1.PersistentVolume) Promise {
	if pv == nil {
		return Promise{}
	}
	name, uid, _ := strings.Cut(pv.Annotations[naming.AnnotationDisk], "/")
	promise := Promise{Kind: KindOf(pv), Disk: DiskID{name, types.UID(uid)}}
	if pv.Spec.NFS != nil {
		promise.FixedAddress = ifAddress(pv.Spec.NFS.Server)
	}
	promise.Address = cmp.Or(promise.FixedAddress, pv.Annotations[naming.AnnotationAddress])
	return promise
}

// Published reports whether the server's volume has a PV.
func (o ServerObjects) Published() bool { return o.Promise.Kind != "" }

// ClaimIsBound reports whether the claim has the volume.
func (o Objects) ClaimIsBound() bool {
	return o.PV != nil && o.Claim != nil && o.Claim.Status.Phase == corev1.ClaimBound && o.Claim.Spec.VolumeName == o.PV.Name
}

// Bound reports whether the backend claim has its disk.
func (o ServerObjects) Bound() bool {
	return o.Backend != nil && o.Backend.Status.Phase == corev1.ClaimBound
}

// Size returns the size of the backend claim's disk, or else its request, as it may not bind before it has a pod.
func (o ServerObjects) Size() resource.Quantity {
	if size := o.Backend.Status.Capacity.Storage(); !size.IsZero() {
		return *size
	}
	return *o.Backend.Spec.Resources.Requests.Storage()
}

// Size returns what the volume has. In a pool that is what its PV says.
func (o Objects) Size() resource.Quantity {
	switch {
	case !o.Pooled():
		return o.ServerObjects.Size()
	case o.PV == nil:
		return resource.Quantity{}
	}
	return *o.PV.Spec.Capacity.Storage()
}

// Growing reports whether the claim asks for more than its volume has.
func (o Objects) Growing() bool {
	return o.Claim != nil && o.Bound() && o.Claim.Spec.Resources.Requests.Storage().Cmp(o.Size()) > 0
}

// Pod returns the newest pod of the Deployment's present revision that is neither ending nor ended, or nil.
func (o ServerObjects) Pod() *corev1.Pod {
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

// ClaimCondition returns one of a claim's, and whether it holds.
func ClaimCondition(claim *corev1.PersistentVolumeClaim, kind corev1.PersistentVolumeClaimConditionType) (corev1.PersistentVolumeClaimCondition, bool) {
	for _, found := range claim.Status.Conditions {
		if found.Type == kind {
			return found, found.Status == corev1.ConditionTrue
		}
	}
	return corev1.PersistentVolumeClaimCondition{}, false
}
