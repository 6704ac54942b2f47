package volume

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// creationDelay allows for a slow request, and for clocks that differ. Beyond it a disk is only kept needlessly.
const creationDelay = time.Minute

// arrivalDelay is how soon Kubernetes releases a PV that arrives with the UID of a claim that is not there.
const arrivalDelay = 10 * time.Second

// MadeAt returns the value of naming.AnnotationMade.
func MadeAt(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// IsCopy reports whether an object was created long after we made it, and so from a backup.
func IsCopy(object metav1.Object) bool {
	if made, err := time.Parse(time.RFC3339, object.GetAnnotations()[naming.AnnotationMade]); err == nil {
		return object.GetCreationTimestamp().Sub(made) > creationDelay
	}
	// 0.11 noted no time, but none of its PVs was born released.
	pv, isPV := object.(*corev1.PersistentVolume)
	return isPV && pv.Status.Phase == corev1.VolumeReleased && pv.Status.LastPhaseTransitionTime != nil &&
		pv.Status.LastPhaseTransitionTime.Sub(pv.CreationTimestamp.Time) <= arrivalDelay
}

// IsUnused reports whether no user can have had a backend claim's disk. The provisional mark alone
// does not say so: on a restored claim it is as old as the backup, and the hand-over may have followed.
func IsUnused(backend *corev1.PersistentVolumeClaim) bool {
	cameWithDisk := (backend.Spec.DataSourceRef != nil && backend.Annotations[naming.AnnotationOrigin] == "") || (backend.Spec.VolumeName != "" && backend.Annotations[naming.AnnotationBoundByController] == "")
	return IsProvisional(backend) && !cameWithDisk && !IsCopy(backend) && backend.Labels[naming.LabelRestore] == ""
}

// AwaitsRestore reports whether a claim that is not bound has had a volume before, and must not be given an empty one.
func AwaitsRestore(claim *corev1.PersistentVolumeClaim) bool {
	// A key for another name came with YAML that was copied.
	restored := KeyOf(claim).Claim.Name == claim.Name || claim.Labels[naming.LabelRestore] != ""
	return restored && claim.Annotations[naming.AnnotationStartEmpty] != "true"
}

// AwaitsClaim reports whether a PV has come back, from a backup or from its backend claim, and has not been bound since.
func AwaitsClaim(pv *corev1.PersistentVolume) bool {
	return IsCopy(pv) || pv.Annotations[naming.AnnotationReclaimPolicy] != ""
}
