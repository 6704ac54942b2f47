package servers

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
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs/hook"
)

// RestorePatience is how long a claim waits before it is told why, so that a quick restore gets no Warning.
const RestorePatience = 3 * time.Second

// findClaimant returns a claim that lacks the volume and has a right to it, or nil. An administrator's word outranks the rest.
func (p *pass) findClaimant() (claimant *corev1.PersistentVolumeClaim) {
	if lost := p.Claim; lost != nil && p.PV == nil && p.Backend != nil && lost.Spec.VolumeName != "" && lost.DeletionTimestamp == nil {
		return lost
	}
	for _, claim := range p.Others {
		class := p.classes[storagehelpers.GetPersistentVolumeClaimClass(claim)]
		switch {
		case slices.Contains(p.givenElsewhere, claim.UID), class != nil && !naming.IsProvisioner(class.Provisioner), !p.HasRight(claim) && !p.isPutBack(claim):
		case claimant == nil, volume.IsGivenTo(p.Backend, claim):
			claimant = claim
		}
	}
	return claimant
}

// isPutBack reports whether a claim that has just been deleted is there again, and asks for its volume before that is deleted too.
func (p *pass) isPutBack(claim *corev1.PersistentVolumeClaim) bool {
	return p.PV != nil && volume.IsReleasedForDeletion(p.PV) && volume.NameOf(claim) == volume.HolderOf(p.PV) &&
		claim.Spec.VolumeName == p.PV.Name && claim.DeletionTimestamp == nil
}

// attach gives the volume to its claimant. First comes a PV that is released, for which the earlier steps bring up the server.
// The claim gets it once that serves.
func (p *pass) attach() []action {
	claim := p.claimant
	if claim == nil {
		return nil
	}
	waits := func(format string, args ...any) []action {
		if p.lasted("waiting", RestorePatience) {
			p.warn(claim, naming.EventRestoreWaiting, "%s", fmt.Sprintf(format, args...)+volume.AdviseStartingEmpty(claim))
		}
		return nil
	}
	switch asked := claim.Spec.Resources.Requests.Storage(); {
	case p.UserBesides(claim) != nil:
		return waits("this claim cannot get the data in PVC %s, which is in use by another claim", p.Server)
	// A lost PV is made again even from a backend claim that is being deleted, as only the PV can bring that back.
	case p.Backend == nil || (p.Backend.DeletionTimestamp != nil && (p.PV != nil || claim != p.Claim)):
		return waits("this claim gets its volume once the backend claim %s exists again", p.Server)
	case p.recordErr != nil && volume.IsRecorded(p.Backend):
		return waits("%v", p.recordErr)
	case claim != p.Claim && asked.Cmp(p.Size()) > 0:
		return waits("the volume in PVC %s has the size %s, and this claim asks for %s; create the claim again with less", p.Server, new(p.Size()), asked)
	case p.PV == nil:
		return p.remakeVolume(claim, waits)
	case p.Serves():
		return p.bind(claim)
	}
	const message = "this claim gets its volume once server %s is ready: %s"
	state := p.State()
	if state.Fault() && (state.Reason != volume.Damaged || p.lasted("damaged", faultPatience)) {
		return waits(message, p.Server, state.Message)
	} else if !state.Fault() {
		p.inform(claim, naming.EventRestoreWaiting, message, p.Server, state.Message)
	}
	return nil
}

func (p *pass) bind(claim *corev1.PersistentVolumeClaim) []action {
	pv := p.PV
	// The cache may not show yet the claim that has the volume.
	actions := confirmClaim(volume.HolderOf(pv), "does not have the volume", func(live *corev1.PersistentVolumeClaim) bool { return !volume.Holds(live, pv) })
	if !p.HasRight(claim) {
		actions = append(actions, check("confirm that the namespace is the one that had the volume", func(ctx context.Context, a *actor) error {
			namespace, err := a.Client.CoreV1().Namespaces().Get(ctx, claim.Namespace, metav1.GetOptions{})
			if err == nil && pv.CreationTimestamp.Before(&namespace.CreationTimestamp) {
				return refuse("PV %s belonged to an earlier namespace of this name. To attach it, an administrator runs: %s", pv.Name, volume.AttachCommand(p.Server, claim))
			}
			return err
		}))
	}
	change := patch.OfVersion(pv)
	change.Spec.ClaimRef = referenceTo(claim, claim.UID)
	return append(actions, update("bind "+describe(pv)+" to "+describe(claim), pv, change),
		event(claim, false, naming.EventRestored, "this claim now has the data in PVC %s, as PV %s", p.Server, pv.Name))
}

// remakeVolume makes the PV again, under its old name. It is no different from one out of a backup: nothing deletes it until it has been seen bound.
// So it does no harm if its claim goes while this request is on its way.
func (p *pass) remakeVolume(claim *corev1.PersistentVolumeClaim, waits func(string, ...any) []action) []action {
	if !p.hasOwnAddress() {
		return nil
	}
	record, isOwn := p.record, claim == p.Claim
	record.Address = volume.AddressOf(p.Service)
	if !isOwn || record.Terms.ReclaimPolicy == "" {
		var err error
		if record.Terms, err = p.termsFor(claim); err != nil {
			p.lookAgain(RestorePatience)
			return waits("%v", err)
		}
	}
	pv := objects.PersistentVolume(record, p.Size())
	// A disk of 0.11 that was never adopted gets a PV as 0.11 made them, from which adoption goes on.
	if p.recordErr != nil {
		maps.DeleteFunc(pv.Annotations, func(key, _ string) bool { return naming.Reserved(key) })
	}
	pv.Annotations[naming.AnnotationBound], pv.Finalizers = volume.Elsewhere, []string{naming.LibraryFinalizer}
	// With no UID, Kubernetes would bind whichever claim has the name.
	pv.Spec.ClaimRef = referenceTo(claim, cmp.Or(record.Claim.UID, p.Backend.UID))
	if !isOwn {
		// The policy waits until the claim is bound, so that one that gives up leaves an orphan and not a PV that looks ready for deletion.
		pv.Annotations[naming.AnnotationReclaimPolicy], pv.Spec.PersistentVolumeReclaimPolicy = string(record.Terms.ReclaimPolicy), corev1.PersistentVolumeReclaimRetain
	}
	actions := []action{confirmUnchanged(claim), confirmUnchanged(p.Backend), create(hook.NFSPV, pv)}
	// Kubernetes may have told the claim that its data is lost.
	if isOwn && slices.Contains(p.Backend.Finalizers, naming.FinalizerConverting) {
		return append(actions, event(claim, false, naming.EventConverted, "PV %s has been made again for the conversion. Ignore Kubernetes' ClaimLost warning, as no data is lost", pv.Name))
	}
	if isOwn {
		actions = append(actions, event(claim, false, naming.EventRestored, "PV %s was missing, and has been made again with the same server and disk, %s", pv.Name, p.Server),
			event(claim, false, naming.EventRestored, "PV %s has the reclaim policy %s again, as it did before it went missing", pv.Name, record.Terms.ReclaimPolicy))
	}
	return actions
}

// termsFor keeps what the PV had, unless the claim is of another class. In doubt the policy is Retain.
func (p *pass) termsFor(claim *corev1.PersistentVolumeClaim) (volume.Terms, error) {
	name, old := storagehelpers.GetPersistentVolumeClaimClass(claim), p.record.Terms
	class := p.classes[name]
	if class == nil {
		return old, errors.Errorf("this claim gets the data in PVC %s once StorageClass %q exists; create it", p.Server, name)
	}
	terms := volume.NewTerms(p.record, claim, class, p.environment)
	switch {
	// A disk of 0.11 that was never adopted lacks the record that the node plugin reads.
	case p.recordErr != nil:
		terms = terms.OfKind(volume.NFS, p.Server, p.environment.UseClusterIP)
		terms.MountOptions = class.MountOptions
	case old.Class == name || claim == p.Claim:
		terms = terms.OfKind(old.Kind(), p.Server, p.environment.UseClusterIP)
	}
	if old.Class == name {
		terms.Metadata, terms.MountOptions, terms.NodeAffinity = old.Metadata, old.MountOptions, old.NodeAffinity
	}
	// Velero leaves the name in a claim whose PV was set to Retain.
	if claim.Spec.VolumeName != "" || old.ReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		terms.ReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	}
	if faults := settings.MountFaults(terms.MountOptions, p.record.Settings); len(faults) > 0 && p.recordErr == nil {
		return terms, errors.Errorf("StorageClass %s: %s", name, faults[0])
	}
	return terms, nil
}
