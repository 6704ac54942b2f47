package volume

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// AwaitsRestore reports whether a claim that is not bound has had a volume before, and must not be given an empty one.
func AwaitsRestore(claim *corev1.PersistentVolumeClaim) bool {
	// A token for another name came with YAML that was copied.
	restored := TokenOf(claim).Claim.Name == claim.Name || claim.Labels[naming.LabelRestore] != ""
	return restored && claim.Annotations[naming.AnnotationStartEmpty] != "true" && !isFilledByVelero(claim)
}

// IsGivenTo reports whether an administrator has marked the volume for a claim.
func (o Objects) IsGivenTo(claim *corev1.PersistentVolumeClaim) bool {
	return o.Keeper() != nil && IsGivenTo(o.Keeper(), claim)
}

// IsGivenTo takes a volume's Keeper.
func IsGivenTo(keeper metav1.Object, claim *corev1.PersistentVolumeClaim) bool {
	return keeper.GetAnnotations()[naming.AnnotationAttachTo] == AttachmentTo(claim)
}

// AttachCommand returns the command by which an administrator gives the volume to a claim.
func (o Objects) AttachCommand(claim *corev1.PersistentVolumeClaim) string {
	keeper := "-n " + o.Server.Namespace + " pvc " + o.Server.Name
	if o.Pooled() {
		keeper = "pv " + o.Volume
	}
	return fmt.Sprintf("kubectl annotate --overwrite %s %s=%s", keeper, naming.AnnotationAttachTo, AttachmentTo(claim))
}

// Whereabouts names, for a message, the object that stands for the volume's data.
func (o Objects) Whereabouts() string {
	if o.Pooled() {
		return "PV " + o.Volume
	}
	return "PVC " + o.Server.String()
}

// Wish is how much a claim that lacks a volume wants it. Each is stronger than the one before.
type Wish int

const (
	// NoWish is also that of a claim that is going, or is bound to another volume.
	NoWish Wish = iota
	// Waits is that of a Pending claim that may be waiting for this volume, as in a restore. A person's delete gives way to it.
	Waits
	// Asks holds the daemon's delete up too.
	Asks
	// PutBack is that of a claim that has just been deleted, and is there again before its volume has gone. It gets the volume.
	PutBack
	// Entitled gets it too, by an administrator's word or by its restore token.
	Entitled
)

// WishOf says how much a claim, which may be nil, wants the volume. A tenant of another namespace cannot keep one by naming it.
func (o Objects) WishOf(claim *corev1.PersistentVolumeClaim) Wish {
	if !CanTake(claim, o.Volume) {
		return NoWish
	}
	former, token := o.FormerClaim(), TokenOf(claim)
	names, isFormer, isPending := claim.Spec.VolumeName == o.Volume, NameOf(claim) == former, claim.Status.Phase == corev1.ClaimPending
	isNeighbour := former.Namespace == "" || former.Namespace == claim.Namespace
	switch {
	case o.hasRight(claim):
		return Entitled
	case names && isFormer && o.PV != nil && IsReleasedForDeletion(o.PV):
		return PutBack
	case o.IsGivenTo(claim), names && o.PV != nil && (isNeighbour || !isPending):
		return Asks
	case !isPending:
	case isNeighbour && (names || token.Volume == o.Volume),
		isFormer && (AwaitsRestore(claim) || (o.PV != nil && NeverBound(o.PV))),
		o.Backend != nil && token.Digest() != "" && token == TokenOf(o.Backend):
		return Waits
	}
	return NoWish
}

// CanTake reports whether a claim, which may be nil, stays, and names no other volume.
func CanTake(claim *corev1.PersistentVolumeClaim, volume string) bool {
	return claim != nil && claim.DeletionTimestamp == nil && (claim.Spec.VolumeName == "" || claim.Spec.VolumeName == volume)
}

// FormerClaim returns the name of the claim that last had the volume, or the zero value.
func (o Objects) FormerClaim() types.NamespacedName {
	switch {
	case o.PV != nil && o.PV.Spec.ClaimRef != nil:
		return HolderOf(o.PV)
	case o.Backend != nil:
		return ClaimOf(o.Backend).NamespacedName
	}
	return types.NamespacedName{}
}

// hasRight reports whether a claim that lacks the volume has proved that it should get it: by an administrator's word, or by its token.
func (o Objects) hasRight(claim *corev1.PersistentVolumeClaim) bool {
	asks := claim.Spec.VolumeName == o.Volume
	if o.Backend != nil && o.IsUnused() {
		return false
	}
	if o.IsGivenTo(claim) {
		return true
	}
	if !AwaitsRestore(claim) || !o.IsTokenOf(claim) {
		return false
	}
	// A disk that never left is newer than the backup, and a restore of files would write over it.
	mayHaveIt := asks || claim.Labels[naming.LabelRestore] == "" || (o.Backend != nil && (o.Backend.Labels[naming.LabelRestore] != "" || WasRestored(o.Backend)))
	switch {
	case o.PV == nil:
		return mayHaveIt
	// The daemon makes a pooled volume's PV again by itself, so that shows no restore.
	case o.Pooled() && !mayHaveIt && o.PV.Labels[naming.LabelRestore] == "":
		return false
	}
	return (asks || WasRestored(o.PV)) && (o.PV.Spec.ClaimRef == nil || HolderOf(o.PV) == NameOf(claim))
}

// IsTokenOf reports whether a claim has the volume's token, and is the claim that the token was made for.
func (o Objects) IsTokenOf(claim *corev1.PersistentVolumeClaim) bool {
	var digest string
	if o.Backend != nil && !o.Pooled() {
		digest = cmp.Or(TokenOf(o.Backend).Digest(), o.Backend.Annotations[naming.AnnotationTokenDigest])
	} else if o.PV != nil {
		digest = o.PV.Annotations[naming.AnnotationTokenDigest]
	}
	token := TokenOf(claim)
	return token.IsFor(NameOf(claim), o.Volume) && token.Digest() == digest
}

// UserBesides returns another claim that has the volume, or is about to, or nil.
func (o Objects) UserBesides(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	if o.Claim != nil && o.Claim.UID != claim.UID {
		return o.Claim
	}
	for _, other := range o.Others {
		// The pods of a claim that has lost its PV still have the volume mounted.
		if other.UID != claim.UID && other.Spec.VolumeName == o.Volume && other.Status.Phase != corev1.ClaimPending &&
			slices.Contains(o.NamedClaims(), NameOf(other)) {
			return other
		}
	}
	return nil
}

// AdviseStartingEmpty returns a sentence to append to the reason why a restored claim waits, or "" if it can have no new volume.
func AdviseStartingEmpty(claim *corev1.PersistentVolumeClaim) string {
	if claim.Spec.VolumeName != "" {
		return ""
	}
	return fmt.Sprintf(". For a new, empty volume instead: kubectl annotate -n %s pvc %s %s=true", claim.Namespace, claim.Name, naming.AnnotationStartEmpty)
}
