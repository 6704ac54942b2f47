package volumes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// RestorePatience is how long a claim waits before it is told why, so that a quick restore gets no Warning.
const RestorePatience = 3 * time.Second

// findWishes returns the claim that is to get the volume, or nil, and the others that ask for it. An administrator's word outranks the rest.
func (v *Volume) findWishes() (claimant *corev1.PersistentVolumeClaim, askers []*corev1.PersistentVolumeClaim) {
	if lost := v.Claim; lost != nil && v.PV == nil && v.Keeper() != nil && lost.Spec.VolumeName != "" && lost.DeletionTimestamp == nil {
		return lost, nil
	}
	for _, claim := range v.Others {
		wish, class := v.WishOf(claim), v.Classes[storagehelpers.GetPersistentVolumeClaimClass(claim)]
		if wish >= volume.Asks {
			askers = append(askers, claim)
		}
		switch {
		case wish < volume.PutBack, slices.Contains(v.GivenElsewhere, claim.UID), class != nil && !naming.IsProvisioner(class.Provisioner):
		case claimant == nil, v.IsGivenTo(claim):
			claimant = claim
		}
	}
	return claimant, slices.DeleteFunc(askers, func(claim *corev1.PersistentVolumeClaim) bool { return claim == claimant })
}

// attach gives the volume to its claimant. First comes a PV that is released, for which the server is brought up. The claim gets it once that serves.
func (v *Volume) attach() step.Verdict {
	claim := v.claimant
	if claim == nil {
		return step.Nothing
	}
	switch asked := claim.Spec.Resources.Requests.Storage(); {
	case v.UserBesides(claim) != nil:
		return v.claimantWaits("this claim cannot get the data in %s, which is in use by another claim", v.Whereabouts())
	// A lost PV is made again even from a backend claim that is being deleted, as only the PV can bring that back.
	case v.Backend == nil || (v.Backend.DeletionTimestamp != nil && (v.PV != nil || claim != v.Claim)):
		return v.claimantWaits("this claim gets its volume once the backend claim %s exists again", v.Server)
	case v.RecordErr != nil && volume.IsRecorded(v.Backend):
		return v.claimantWaits("%v", v.RecordErr)
	case claim != v.Claim && asked.Cmp(v.Size()) > 0:
		return v.claimantWaits("the volume in %s has the size %s, and this claim asks for %s; create the claim again with less", v.Whereabouts(), new(v.Size()), asked)
	case v.PV == nil:
		return v.remakeVolume(claim)
	case v.Serves() && (!v.Pooled() || v.isWhole()):
		return v.bind(claim)
	case v.state.Reason == "":
		return step.Nothing
	}
	const message = "this claim gets its volume once server %s is ready: %s"
	switch {
	case !v.state.Fault():
		return step.Inform(claim, naming.EventRestoreWaiting, message, v.Server, v.state.Message)
	case v.state.Reason != volume.Damaged || v.Lasted("damaged", step.FaultPatience):
		return v.claimantWaits(message, v.Server, v.state.Message)
	}
	return step.Nothing
}

func (v *Volume) claimantWaits(format string, args ...any) step.Verdict {
	if !v.Lasted("waiting", RestorePatience) {
		return step.Nothing
	}
	return step.Warn(v.claimant, naming.EventRestoreWaiting, "%s", fmt.Sprintf(format, args...)+volume.AdviseStartingEmpty(v.claimant))
}

func (v *Volume) bind(claim *corev1.PersistentVolumeClaim) step.Verdict {
	pv := v.PV
	// The cache may not show yet the claim that has the volume.
	verdict := step.ConfirmClaim(volume.HolderOf(pv), "does not have the volume", func(live *corev1.PersistentVolumeClaim) bool { return !volume.Holds(live, pv) })
	if v.WishOf(claim) == volume.PutBack {
		verdict = verdict.Then(step.Check("confirm that the namespace is the one that had the volume", func(ctx context.Context, a *step.Actor) error {
			namespace, err := a.Client.CoreV1().Namespaces().Get(ctx, claim.Namespace, metav1.GetOptions{})
			if err == nil && pv.CreationTimestamp.Before(&namespace.CreationTimestamp) {
				return step.Refuse("PV %s belonged to an earlier namespace of this name. To attach it, an administrator runs: %s", pv.Name, v.AttachCommand(claim))
			}
			return err
		}))
	}
	change := patch.OfVersion(pv)
	change.Spec.ClaimRef = referenceTo(claim, claim.UID)
	return verdict.Then(step.Update("bind "+step.Describe(pv)+" to "+step.Describe(claim), pv, change),
		step.Event(claim, false, naming.EventRestored, "this claim now has the data in PVC %s, as PV %s", v.Server, pv.Name))
}

// remakeVolume makes the PV again, under its old name. It is no different from one out of a backup: nothing deletes it until it has been seen bound.
// So it does no harm if its claim goes while this request is on its way.
func (v *Volume) remakeVolume(claim *corev1.PersistentVolumeClaim) step.Verdict {
	if !v.server.HasOwnAddress() {
		return step.Nothing
	}
	record, isOwn := v.Record, claim == v.Claim
	record.Address = volume.AddressOf(v.Service)
	if !isOwn || record.Terms.ReclaimPolicy == "" {
		var err error
		if record.Terms, err = v.TermsFor(claim); err != nil {
			v.LookAgain(RestorePatience)
			return v.claimantWaits("%v", err)
		}
	}
	pv := objects.PersistentVolume(record, v.Size())
	// A disk that was never adopted gets a PV with no record, from which adoption goes on.
	if v.RecordErr != nil {
		maps.DeleteFunc(pv.Annotations, func(key, _ string) bool { return naming.Reserved(key) })
	}
	// With no UID, Kubernetes would bind whichever claim has the name.
	asRestored(pv, referenceTo(claim, cmp.Or(record.Claim.UID, v.Backend.UID)), isOwn)
	verdict := step.Do(step.ConfirmUnchanged(claim), step.ConfirmUnchanged(v.Backend), step.Create(pv))
	switch {
	case !isOwn:
		return verdict
	// Kubernetes may have told the claim that its data is lost.
	case v.server.IsHeldForConversion():
		return verdict.Then(step.Event(claim, false, naming.EventConverted, "PV %s has been made again for the conversion. Ignore Kubernetes' ClaimLost warning, as no data is lost", pv.Name))
	}
	return verdict.Then(step.Event(claim, false, naming.EventRestored, "PV %s was missing, and has been made again with the same server and disk, %s", pv.Name, v.Server),
		step.Event(claim, false, naming.EventRestored, "PV %s has the reclaim policy %s again, as it did before it went missing", pv.Name, record.Terms.ReclaimPolicy))
}

// asRestored takes the evidence for a delete from a PV that is made again. isOwn says that its claim is still there.
func asRestored(pv *corev1.PersistentVolume, claim *corev1.ObjectReference, isOwn bool) {
	pv.Annotations[naming.AnnotationBound], pv.Finalizers, pv.Spec.ClaimRef = volume.Elsewhere, []string{naming.LibraryFinalizer}, claim
	if !isOwn {
		// The policy waits until the claim is bound, so that one that gives up leaves an orphan and not a PV that looks ready for deletion.
		pv.Annotations[naming.AnnotationReclaimPolicy], pv.Spec.PersistentVolumeReclaimPolicy = string(pv.Spec.PersistentVolumeReclaimPolicy), corev1.PersistentVolumeReclaimRetain
	}
}

// TermsFor keeps what the PV had, unless the claim is of another class. In doubt the policy is Retain.
func (v *Volume) TermsFor(claim *corev1.PersistentVolumeClaim) (volume.Terms, error) {
	name, old := storagehelpers.GetPersistentVolumeClaimClass(claim), v.Record.Terms
	class := v.Classes[name]
	if class == nil {
		return old, errors.Errorf("this claim gets the data in PVC %s once StorageClass %q exists; create it", v.Server, name)
	}
	terms := volume.NewTerms(v.Record, claim, class, v.Environment)
	switch {
	// A disk that was never adopted lacks the record that the node plugin reads.
	case v.RecordErr != nil:
		terms = terms.OfKind(volume.NFS, v.Server, v.Environment.UseClusterIP)
		terms.MountOptions = class.MountOptions
	case old.Class == name || claim == v.Claim:
		terms = terms.OfKind(old.Kind(), v.Server, v.Environment.UseClusterIP)
	}
	if old.Class == name {
		terms.Metadata, terms.MountOptions, terms.NodeAffinity = old.Metadata, old.MountOptions, old.NodeAffinity
	}
	// Velero leaves the name in a claim whose PV was set to Retain.
	if claim.Spec.VolumeName != "" || old.ReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		terms.ReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	}
	if faults := settings.MountFaults(terms.MountOptions, v.Record.Settings); len(faults) > 0 && v.RecordErr == nil {
		return terms, errors.Errorf("StorageClass %s: %s", name, faults[0])
	}
	return terms, nil
}
