package volume

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// AwaitsRestore reports whether a claim that is not bound has had a volume before, and must not be given an empty one.
func AwaitsRestore(claim *corev1.PersistentVolumeClaim) bool {
	// A token for another name came with YAML that was copied.
	restored := TokenOf(claim).Claim.Name == claim.Name || claim.Labels[naming.LabelRestore] != ""
	return restored && claim.Annotations[naming.AnnotationStartEmpty] != "true" && !isFilledByVelero(claim)
}

// IsGivenTo reports whether an administrator has marked a backend claim for a claim.
func IsGivenTo(backend, claim *corev1.PersistentVolumeClaim) bool {
	return backend != nil && backend.Annotations[naming.AnnotationAttachTo] == AttachmentTo(claim)
}

// AttachCommand returns the command by which an administrator gives a server's disk to a claim.
func AttachCommand(server types.NamespacedName, claim *corev1.PersistentVolumeClaim) string {
	return fmt.Sprintf("kubectl annotate --overwrite -n %s pvc %s %s=%s", server.Namespace, server.Name, naming.AnnotationAttachTo, AttachmentTo(claim))
}

// HasRight reports whether a claim that lacks the volume has proved that it should get it: by an administrator's word, or by its token.
func (o Objects) HasRight(claim *corev1.PersistentVolumeClaim) bool {
	asks := claim.Spec.VolumeName == naming.Volume(o.Server)
	if claim.DeletionTimestamp != nil || (claim.Spec.VolumeName != "" && !asks) || (o.Backend != nil && o.IsUnused()) {
		return false
	}
	if IsGivenTo(o.Backend, claim) {
		return true
	}
	if !AwaitsRestore(claim) || !o.IsTokenOf(claim) {
		return false
	}
	// A disk that never left is newer than the backup, and a restore of files would write over it.
	if o.PV == nil {
		return asks || claim.Labels[naming.LabelRestore] == "" || o.Backend.Labels[naming.LabelRestore] != "" || WasRestored(o.Backend)
	}
	return (asks || WasRestored(o.PV)) && (o.PV.Spec.ClaimRef == nil || HolderOf(o.PV) == NameOf(claim))
}

// IsTokenOf reports whether a claim has the volume's token, and is the claim that the token was made for.
func (o Objects) IsTokenOf(claim *corev1.PersistentVolumeClaim) bool {
	var digest string
	if o.Backend != nil {
		digest = cmp.Or(TokenOf(o.Backend).Digest(), o.Backend.Annotations[naming.AnnotationTokenDigest])
	} else if o.PV != nil {
		digest = o.PV.Annotations[naming.AnnotationTokenDigest]
	}
	token := TokenOf(claim)
	return token.IsFor(NameOf(claim), naming.Volume(o.Server)) && token.Digest() == digest
}

// UserBesides returns another claim that has the volume, or is about to, or nil.
func (o Objects) UserBesides(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	if o.Claim != nil && o.Claim.UID != claim.UID {
		return o.Claim
	}
	for _, other := range o.Others {
		// The pods of a claim that has lost its PV still have the volume mounted.
		if other.UID != claim.UID && other.Spec.VolumeName == naming.Volume(o.Server) && other.Status.Phase != corev1.ClaimPending &&
			o.Backend != nil && slices.Contains(ClaimsNamedBy(o.Backend), NameOf(other)) {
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
