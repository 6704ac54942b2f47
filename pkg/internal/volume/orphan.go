package volume

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// Orphan says why no claim has a volume. The daemon's events and the plugin's list both take it from here. KeptDisks has the disks that no volume has.
type Orphan int

const (
	// NoOrphan is for a volume that a claim has or is about to get, and for one of which nothing is left.
	NoOrphan Orphan = iota
	// Deleted has lost its claim under the Delete policy, and goes by itself when its time is up.
	Deleted
	// Unwitnessed came from a backup, or lost its claim before the daemon first saw it, so nothing allows its deletion.
	Unwitnessed
	// Retained has lost its claim under the Retain policy.
	Retained
	// WithoutPV may hold data, and has only its server.
	WithoutPV
	// NeverUsed was made for a claim that went before it was bound.
	NeverUsed
	// Going has no PV, and a backend claim that is being deleted.
	Going
)

// Orphan takes a claim that has lost its PV for none.
func (o Objects) Orphan() Orphan {
	pv, claimed := o.PV, o.Claim != nil && o.Claim.Status.Phase != corev1.ClaimLost
	switch {
	case pv != nil && IsReleasedForDeletion(pv):
		return Deleted
	case pv != nil && pv.Status.Phase == corev1.VolumeReleased && pv.Spec.ClaimRef != nil &&
		((o.Claim == nil && pv.Annotations[naming.AnnotationReclaimPolicy] != "") || (LooksReleasedForDeletion(pv) && !WasSeenBound(pv))):
		return Unwitnessed
	case claimed, pv == nil && o.Keeper() == nil:
		return NoOrphan
	case pv != nil:
		return Retained
	case o.Backend.DeletionTimestamp != nil:
		return Going
	case o.IsUnused():
		return NeverUsed
	}
	return WithoutPV
}
