package volume

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/older"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
)

// Phase is where a server is in its life. docs/internals/design.md has the diagram.
type Phase string

// The phases.
const (
	// Preparing is for a server that no user has had.
	Preparing Phase = "Preparing"
	InUse     Phase = "InUse"
	// Restored is for a server that has come from a backup, until a claim is bound to it.
	Restored Phase = "Restored"
	// Orphaned is for a server that is kept although it has no PV, or one that nothing allows us to delete.
	Orphaned Phase = "Orphaned"
	Deleting Phase = "Deleting"
)

// Phase returns the stored phase if the objects bear it out, and otherwise the one that is to be stored.
func (o Objects) Phase() Phase {
	if pv := o.PV; pv != nil {
		switch {
		case IsReleasedForDeletion(pv) && HasDeletionOrder(pv):
			return Deleting
		case WasSeenBound(pv):
			return InUse
		case WasRestored(pv):
			return Restored
		case o.Claim == nil && LooksReleasedForDeletion(pv):
			return Orphaned
		}
		return InUse
	}
	backend, lostItsPV := o.Backend, o.Claim != nil && o.Claim.Spec.VolumeName != ""
	switch {
	case o.Pooled():
		return Preparing
	case backend != nil && IsProvisional(backend) && HasDeletionOrder(backend):
		return Deleting
	// The former provisioner wrote no record, and was stopped half-way if the claim still waits.
	case o.ClaimWaits() && (backend == nil || IsProvisional(backend) || !IsRecorded(backend)):
		return Preparing
	case backend == nil:
		return Orphaned
	case o.ClaimWaits() || lostItsPV:
		return InUse
	case o.IsUnused():
		return Preparing
	case WasRestored(backend):
		return Restored
	}
	return Orphaned
}

// ClaimWaits reports whether the claim that the volume is made for has never been bound, and still can be.
func (o Objects) ClaimWaits() bool {
	return o.Claim != nil && o.Claim.DeletionTimestamp == nil && o.Claim.Spec.VolumeName == ""
}

// IsProvisional reports whether a backend claim's record dates from before the hand-over. Applying saved YAML can
// bring an old phase back, but leaves the address that the hand-over added.
func IsProvisional(backend *corev1.PersistentVolumeClaim) bool {
	phase := Phase(backend.Annotations[naming.AnnotationPhase])
	return (phase == Preparing || phase == Deleting || (phase == "" && older.IsProvisional(backend))) &&
		backend.Annotations[naming.AnnotationAddress] == ""
}

// IsUnused reports whether no user can have had the backend claim's disk. A provisional record alone does not say so:
// it may come from a backup that was taken just before the hand-over. So it must name this very claim, or the claim must have started blank.
func (o ServerObjects) IsUnused() bool {
	backend := o.Backend
	// The disk's mark is the first part of a hand-over, and outlasts an old record that is put back.
	if disk := o.Disk(); !IsProvisional(backend) || (disk != nil && IsMarked(disk)) {
		return false
	}
	startedBlank := backend.Labels[naming.LabelRestore] == "" && backend.Spec.DataSourceRef == nil && backend.Spec.Selector == nil &&
		(backend.Spec.VolumeName == "" || WasMadeFor(backend.Spec.VolumeName, backend)) &&
		!slices.ContainsFunc(o.Disks, func(disk *corev1.PersistentVolume) bool { return !WasMadeFor(disk.Name, backend) })
	return startedBlank || hasOwnUID(backend)
}

// hasOwnUID reports whether an object's phase was written on this very object.
func hasOwnUID(object metav1.Object) bool {
	return object.GetAnnotations()[naming.AnnotationUID] == string(object.GetUID())
}

// HasDeletionOrder reports whether the phase Deleting was written on this very object.
func HasDeletionOrder(object metav1.Object) bool {
	return Phase(object.GetAnnotations()[naming.AnnotationPhase]) == Deleting && hasOwnUID(object)
}

// Binding returns the value of naming.AnnotationBound that says that a PV was seen bound to the claim in its claimRef.
func Binding(pv *corev1.PersistentVolume) string {
	return string(pv.UID) + "/" + string(pv.Spec.ClaimRef.UID)
}

// WasSeenBound reports whether the daemon has seen this very PV bound to the very claim in its claimRef.
func WasSeenBound(pv *corev1.PersistentVolume) bool {
	return pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID != "" && pv.Annotations[naming.AnnotationBound] == Binding(pv)
}

// LooksReleasedForDeletion reports whether Kubernetes wants a PV deleted. It also wants that of one that has
// just come from a backup, because the claim that it names had another UID.
func LooksReleasedForDeletion(pv *corev1.PersistentVolume) bool {
	return pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID != "" &&
		pv.Status.Phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
}

// IsReleasedForDeletion reports whether a PV has lost its claim under the Delete policy, the one reason to delete a user's disk.
func IsReleasedForDeletion(pv *corev1.PersistentVolume) bool {
	return LooksReleasedForDeletion(pv) && WasSeenBound(pv)
}

// Elsewhere stands in naming.AnnotationUID or naming.AnnotationBound of a restored object whose original's UID is not known.
const Elsewhere = "elsewhere"

// WasRestored reports whether a PV or a backend claim shows that it was made again, and has not been bound since.
// Not every such object shows it, so nothing is deleted because this is false.
func WasRestored(object metav1.Object) bool {
	annotations := object.GetAnnotations()
	uid := annotations[naming.AnnotationUID]
	if _, isPV := object.(*corev1.PersistentVolume); isPV {
		if annotations[naming.AnnotationReclaimPolicy] != "" {
			return true
		}
		uid, _, _ = strings.Cut(annotations[naming.AnnotationBound], "/")
	}
	if uid != "" {
		return uid != string(object.GetUID())
	}
	return older.WasRestored(object)
}

// Migrate adds to a record's annotations what replaces an older format's marks on an object. successor is the annotation that now shows a restore.
func Migrate(object metav1.Object, annotations map[string]string, successor string) {
	if older.Forget(annotations); object.GetAnnotations()[successor] == "" && WasRestored(object) {
		annotations[successor] = Elsewhere
	}
}

// IsPaused reports whether the repair of a PV's volume is paused. It takes any value but a plain no as a yes: whoever wrote the annotation wants to be left alone.
func IsPaused(pv *corev1.PersistentVolume) bool {
	text, given := pv.Annotations[naming.AnnotationPauseRepair]
	return given && !settings.SaysNo(text)
}
