package inventory

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Managed is a volume that has been handed over, with whatever exists of its server.
type Managed struct {
	volume.Objects
	PV *corev1.PersistentVolume
	// Claim is nil for a volume that was released.
	Claim *corev1.PersistentVolumeClaim
}

// Managed returns nil unless the server belongs to a PV of ours, of a known format, in a namespace that is watched.
func (inv *Inventory) Managed(server types.NamespacedName) *Managed {
	pv := inv.Volume(naming.Volume(server))
	if pv == nil || !volume.IsOurs(pv) || volume.CheckFormat(pv) != nil || volume.ServerOf(pv, "") != server || !inv.Watches(server.Namespace) {
		return nil
	}
	m := &Managed{Objects: inv.Objects(server), PV: pv}
	if holder := pv.Spec.ClaimRef; holder != nil {
		if claim := inv.Claim(types.NamespacedName{Namespace: holder.Namespace, Name: holder.Name}); claim != nil && claim.UID == holder.UID {
			m.Claim = claim
		}
	}
	return m
}

// Subject is where the volume's events go.
func (m *Managed) Subject() runtime.Object {
	if m.Claim == nil {
		return m.PV
	}
	return m.Claim
}

// Policy returns what the volume's class says now.
func (inv *Inventory) Policy(m *Managed) settings.Policy {
	class := inv.Class(m.PV.Spec.StorageClassName)
	// A class that has changed is another object.
	cached, _ := inv.policies.Get(class)
	policy, found := cached.(settings.Policy)
	if !found {
		policy = settings.PolicyOf(class)
		inv.policies.Add(class, policy)
	}
	return policy
}

// Growing reports whether the claim asks for more than its disk has.
func (m *Managed) Growing() bool {
	return m.Claim != nil && m.Bound() && m.Claim.Spec.Resources.Requests.Storage().Cmp(*m.Backend.Status.Capacity.Storage()) > 0
}

// OnClassChange calls changed with the server of each volume of a class that changes.
func (inv *Inventory) OnClassChange(changed func(types.NamespacedName)) error {
	return OnChange(inv.Classes.TypedInformer(), func(class *storagev1.StorageClass) {
		for _, pv := range inv.AllVolumes() {
			if pv.Spec.StorageClassName == class.Name {
				changed(volume.ServerOf(pv, ""))
			}
		}
	})
}

// OnPendingClaim calls changed with each server whose backend claim names a claim that is not bound, when that changes.
func (inv *Inventory) OnPendingClaim(changed func(types.NamespacedName)) error {
	return OnChange(inv.Claims.TypedInformer(), func(claim *corev1.PersistentVolumeClaim) {
		if claim.Status.Phase == corev1.ClaimPending {
			for _, backend := range inv.BackendsNaming(types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}) {
				changed(types.NamespacedName{Namespace: backend.Namespace, Name: backend.Name})
			}
		}
	})
}
