package volume

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// HostOf returns the name of the PV whose volume a guest uses, or "" for a PV that is no guest. It may be nil.
func HostOf(pv *corev1.PersistentVolume) string {
	if !IsCSI(pv) || pv.Spec.CSI.Driver != naming.Driver || pv.Spec.CSI.VolumeHandle == pv.Name {
		return ""
	}
	return pv.Spec.CSI.VolumeHandle
}

// Claims returns the names of the claims through which pods can have the volume: its own, even if that is gone, and its guests'.
func (o Objects) Claims() (names []types.NamespacedName) {
	if o.PV != nil && o.PV.Spec.ClaimRef != nil {
		names = append(names, HolderOf(o.PV))
	} else if o.Claim != nil {
		names = append(names, NameOf(o.Claim))
	}
	for _, guest := range o.Guests {
		names = append(names, NameOf(guest))
	}
	return names
}
