package volume

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// LongAgo is a value of naming.AnnotationKeptUntil that has passed by any clock.
const LongAgo = "1970-01-01T00:00:00Z"

// KeptUntil returns when a volume that is released for deletion goes, and whether that has been stored.
func KeptUntil(pv *corev1.PersistentVolume) (time.Time, bool) {
	until, err := time.Parse(time.RFC3339, strings.TrimSpace(pv.Annotations[naming.AnnotationKeptUntil]))
	return until, err == nil && IsReleasedForDeletion(pv)
}

// IsTemporary reports whether a claim is a pod's ephemeral volume, or one through which Velero moves data.
func IsTemporary(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool {
		// A StatefulSet can also give its claim to a pod, whose name then comes last.
		isEphemeral := owner.Kind == "Pod" && strings.HasPrefix(claim.Name, owner.Name+"-") && !strings.HasSuffix(claim.Name, "-"+owner.Name)
		return isEphemeral || owner.Kind == naming.DataUpload || owner.Kind == naming.DataDownload
	})
}

// OfClaim returns a healthy state as it is, unless the claim is being deleted. Its pods go on working, so nothing else would show that.
func (s State) OfClaim(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) State {
	if s.Fault() || claim.DeletionTimestamp == nil || claim.Status.Phase != corev1.ClaimBound {
		return s
	}
	const cause = "the claim is being deleted, which cannot be undone, and goes when its last pod does. "
	if pv != nil && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		return State{ClaimDeleting, cause + "The data stays"}
	}
	return State{ClaimDeleting, cause + fmt.Sprintf(`To keep the data, an administrator runs: kubectl patch pv %s -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'`, claim.Spec.VolumeName)}
}
