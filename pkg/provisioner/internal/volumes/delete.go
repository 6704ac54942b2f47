package volumes

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// There is one reason to delete a user's volume: its PV was seen bound, and is now released under the Delete policy. That is confirmed live, stored
// as an order that names the disk, and confirmed again. An administrator's `kubectl nfsrwx delete` writes the same evidence for a volume that has no claim.

func (v *Volume) delete() step.Verdict { return v.nextInDeletion().EndingIf(v.release.isGoing()) }

func (v *Volume) nextInDeletion() step.Verdict {
	switch v.release {
	case wanted:
		return v.withdrawOrder()
	case unreadable:
		return step.Blocked("the volume is not deleted: %v", v.CheckFormats())
	case kept:
		return v.keep()
	case podsUnknown:
		return step.Do(v.lookForUser())
	case usedByPod:
		verdict := step.Inform(v.PV, naming.EventVolumeInUse, "the volume is not deleted until pod %s, which still uses it, is gone", v.memory.User.Value)
		if v.Elapsed(v.memory.User.At, useCheckInterval) {
			return verdict.Then(v.lookForUser())
		}
		return verdict
	case unmounting:
	case clientsUnknown:
		return v.server.AskForClients()
	case usedByClients:
		verdict := step.Warn(v.PV, naming.EventVolumeInUse, "the volume is not deleted until its clients have unmounted: %s. To delete it anyway, which hangs those clients: kubectl scale -n %s deployment/%s --replicas=0",
			v.Clients.Names, v.Server.Namespace, v.Server.Name)
		if v.canBeAsked() && v.Elapsed(v.Clients.At, useCheckInterval) {
			return verdict.And(v.server.AskForClients())
		}
		return verdict
	case unused:
		return v.confirmReleased().Then(servers.OrderDeletion(v.PV, v.DiskOfClaim()))
	case ordered:
		return v.carryOutOrder()
	}
	return step.Nothing
}

func (v *Volume) carryOutOrder() step.Verdict {
	pv := v.PV
	if v.memory.RemovedFor == pv.UID {
		return step.Verdict{Outcome: step.Outcome{Removed: pv.UID}}
	}
	var removal step.Verdict
	if !v.Pooled() {
		removal = v.server.Remove()
	} else if removal = v.removeDirectory(); removal.WakesPool {
		return removal
	}
	return v.confirmReleased().And(removal).Then(step.Write("run the PV's delete hooks", func(ctx context.Context, a *step.Actor) error {
		if _, err := a.RunDeleteHooks(ctx, pv, patch.Of(pv), nil); err != nil {
			return err
		}
		v.memory.RemovedFor = pv.UID
		a.Metrics.Deleted.Inc()
		return nil
	}))
}

// withdrawOrder is for a volume that is set to Retain, or that some claim wants. So it is when saved objects are applied again,
// or a claim that was deleted by mistake is put back.
func (v *Volume) withdrawOrder() (verdict step.Verdict) {
	pv := v.PV
	if pv == nil {
		return step.Nothing
	}
	if volume.IsReleasedForDeletion(pv) {
		verdict = v.tellWhoAsks()
	}
	withdrawal := patch.OfVersion(pv).Ensure(pv, map[string]string{naming.AnnotationPhase: "", naming.AnnotationUID: "", naming.AnnotationDisksToDelete: ""}, nil)
	if withdrawal.IsEmpty() {
		return verdict
	}
	return verdict.Then(step.Note("forget the removal", func(*step.Actor) { v.memory.RemovedFor = "" }), step.Update("withdraw the order to delete", pv, withdrawal))
}

func (v *Volume) tellWhoAsks() (verdict step.Verdict) {
	if len(v.Guests) > 0 {
		verdict = step.Warn(v.PV, naming.EventVolumeInUse, "this PV is not deleted as long as its guest, claim %s, exists", volume.NameOf(v.Guests[0]))
	}
	for _, claim := range v.askers {
		verdict = verdict.And(step.Warn(v.PV, naming.EventVolumeInUse, "this PV is not deleted as long as claim %s asks for it", volume.NameOf(claim)))
		// Any tenant can name the PV, and must not be recommended for it.
		if claim.Namespace == v.PV.Spec.ClaimRef.Namespace {
			verdict = verdict.And(step.Warn(claim, naming.EventVolumeInUse, "PV %s belonged to another claim, and is kept as long as this one asks for it. To bind them, an administrator runs: %s",
				v.PV.Name, v.AttachCommand(claim)))
		}
	}
	return verdict
}

// confirmReleased reads live all that could have saved the volume: its policy, an administrator's mark, and the claims that it names.
func (v *Volume) confirmReleased() step.Verdict {
	verdict, names := step.Do(step.ConfirmUnchanged(v.PV)), sets.New(volume.HolderOf(v.PV)).Insert(v.NamedClaims()...)
	if v.Backend != nil {
		verdict = verdict.Then(step.Confirm(step.Describe(v.Backend)+" is unchanged or gone", v.Backend, func(live *corev1.PersistentVolumeClaim) bool {
			return live == nil || live.ResourceVersion == v.Backend.ResourceVersion || live.DeletionTimestamp != nil
		}))
	}
	for _, name := range slices.SortedFunc(maps.Keys(names), func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) }) {
		verdict = verdict.And(step.ConfirmClaim(name, "does not ask for the volume", func(live *corev1.PersistentVolumeClaim) bool {
			return v.WishOf(live) < volume.Asks && (live == nil || live.UID != v.PV.Spec.ClaimRef.UID || live.Spec.VolumeName != v.PV.Name)
		}))
	}
	return verdict
}

// retainUnwitnessed sets a PV that we keep to Retain, as the former provisioner would delete it. Its own policy returns when a claim is bound to it.
func (v *Volume) retainUnwitnessed() step.Verdict {
	pv := v.PV
	if pv == nil || v.Claim != nil || v.claimant != nil || v.CheckFormats() != nil || !volume.LooksReleasedForDeletion(pv) || volume.WasSeenBound(pv) || !v.Lasted("released", step.ReportDelay) {
		return step.Nothing
	}
	change := patch.OfVersion(pv).Annotate(naming.AnnotationReclaimPolicy, cmp.Or(pv.Annotations[naming.AnnotationReclaimPolicy], string(corev1.PersistentVolumeReclaimDelete)))
	change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	return step.Do(step.Update("set "+step.Describe(pv)+" to Retain while it has no claim", pv, change))
}
