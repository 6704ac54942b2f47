package inventory

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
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
