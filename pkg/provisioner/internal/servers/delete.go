package servers

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs/hook"
)

// This file holds every delete of a disk. There are two reasons for one: the volume's PV was seen bound and is now released under
// the Delete policy, or no user has ever had the disk. Either is confirmed live, stored as an order that names the disks, and confirmed again.
// An administrator's `kubectl nfsrwx delete` writes the same evidence, or the same order, for a volume that has no claim.

func (p *pass) delete() []action {
	switch {
	case p.PV != nil:
		return p.deleteVolume()
	case p.phase == volume.Deleting && p.Backend.DeletionTimestamp == nil && (p.claimant != nil || slices.ContainsFunc(p.Others, p.isAttached)):
		p.ended = true
		withdrawal := patch.OfVersion(p.Backend).Annotate(naming.AnnotationPhase, string(volume.Orphaned)).Unannotate(naming.AnnotationDisksToDelete)
		return []action{note("forget the removal", func(a *actor) { a.removedFor = "" }), update("withdraw the order to delete", p.Backend, withdrawal)}
	case p.Backend != nil && (p.phase == volume.Deleting || p.isUnwanted()):
		p.ended = true
		return p.discard()
	case p.Backend == nil && p.Claim == nil:
		return p.removeLeftovers()
	}
	return nil
}

// isAttached reports whether an administrator has given the disk to a claim, which may be nil, that can still take it.
func (p *pass) isAttached(claim *corev1.PersistentVolumeClaim) bool {
	return claim != nil && claim.DeletionTimestamp == nil && volume.IsGivenTo(p.Backend, claim) && slices.Contains([]string{"", naming.Volume(p.Server)}, claim.Spec.VolumeName)
}

func (p *pass) deleteVolume() []action {
	pv := p.PV
	if !volume.IsReleasedForDeletion(pv) || p.isAskedFor() {
		if p.phase == volume.Deleting {
			p.phase = volume.InUse
		}
		withdrawal := patch.OfVersion(pv).Ensure(pv, map[string]string{naming.AnnotationPhase: "", naming.AnnotationUID: "", naming.AnnotationDisksToDelete: ""}, nil)
		if withdrawal.IsEmpty() {
			return nil
		}
		return []action{note("forget the removal", func(a *actor) { a.removedFor = "" }), update("withdraw the order to delete", pv, withdrawal)}
	}
	if err := p.CheckFormats(); err != nil {
		return p.blocked("the volume is not deleted: %v", err)
	}
	if p.phase != volume.Deleting {
		if kept, actions := p.awaitExpiry(); kept {
			return actions
		}
		if wait, actions := p.awaitUnmount(); wait {
			p.ended = !p.stillMounted
			return actions
		}
	}
	p.ended = true
	if p.phase != volume.Deleting {
		return append(p.confirmReleased(), order(pv, p.diskOfClaim()))
	}
	// A backend claim whose disk the order does not name stays with it, as an orphan.
	backend, disk := p.Backend, p.Disk()
	if backend != nil && (backend.Spec.VolumeName == "" || backend.Spec.VolumeName != p.RecordedDisk().Name || (disk != nil && !isOrdered(pv, disk))) {
		backend = nil
	}
	if p.removedFor == pv.UID {
		p.removed = pv.UID
		return nil
	}
	return slices.Concat(p.confirmReleased(), p.removeServer(), p.release(pv), p.removeBackend(backend), []action{
		write("run the PV's delete hooks", func(ctx context.Context, a *actor) error {
			if _, err := a.runDeleteHooks(ctx, hook.NFSPV, pv, patch.Of(pv), pv); err != nil {
				return err
			}
			a.removedFor = pv.UID
			a.Metrics.Deleted.Inc()
			return nil
		}),
	})
}

// diskOfClaim returns the very disk that the claim was last seen to have, or none. Saved YAML can put an older one's name
// back on the PV, so the backend claim must agree or, if that is gone, no other disk may be in question.
func (p *pass) diskOfClaim() []*corev1.PersistentVolume {
	disk := p.Disk()
	if disk == nil || volume.IDOf(disk) != p.RecordedDisk() ||
		(p.Backend == nil && slices.ContainsFunc(p.MarkedDisks(), func(other *corev1.PersistentVolume) bool { return other != disk })) {
		return nil
	}
	return []*corev1.PersistentVolume{disk}
}

// isAskedFor reports whether some claim wants a released volume. So it is when saved objects are applied again, or a claim
// that was deleted by mistake is put back. A Pending claim of another namespace cannot hold the deletion up by naming the PV.
func (p *pass) isAskedFor() bool {
	asked := p.claimant != nil || len(p.Guests) > 0
	if len(p.Guests) > 0 {
		p.warn(p.PV, naming.EventVolumeInUse, "this PV is not deleted as long as its guest, claim %s, exists", volume.NameOf(p.Guests[0]))
	}
	for _, claim := range p.Others {
		if claim == p.claimant || !p.asksFor(claim) {
			continue
		}
		asked = true
		p.warn(p.PV, naming.EventVolumeInUse, "this PV is not deleted as long as claim %s asks for it", volume.NameOf(claim))
		// Any tenant can name the PV, and must not be recommended for it.
		if claim.Namespace == p.PV.Spec.ClaimRef.Namespace {
			p.warn(claim, naming.EventVolumeInUse, "PV %s belonged to another claim, and is kept as long as this one asks for it. To bind them, an administrator runs: %s",
				p.PV.Name, volume.AttachCommand(p.Server, claim))
		}
	}
	return asked
}

func (p *pass) asksFor(claim *corev1.PersistentVolumeClaim) bool {
	return claim != nil && claim.DeletionTimestamp == nil && (volume.IsGivenTo(p.Backend, claim) ||
		(claim.Spec.VolumeName == p.PV.Name && (claim.Namespace == p.PV.Spec.ClaimRef.Namespace || claim.Status.Phase != corev1.ClaimPending)))
}

// confirmReleased reads live all that could have saved the volume: its policy, an administrator's mark, and the claims that it names.
func (p *pass) confirmReleased() []action {
	actions, names := []action{confirmUnchanged(p.PV)}, sets.New(volume.HolderOf(p.PV))
	if p.Backend != nil {
		names.Insert(volume.ClaimsNamedBy(p.Backend)...)
		actions = append(actions, confirm(describe(p.Backend)+" is unchanged or gone", p.Backend, func(live *corev1.PersistentVolumeClaim) bool {
			return live == nil || live.ResourceVersion == p.Backend.ResourceVersion || live.DeletionTimestamp != nil
		}))
	}
	for _, name := range slices.SortedFunc(maps.Keys(names), func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) }) {
		actions = append(actions, confirmClaim(name, "does not ask for the volume", func(live *corev1.PersistentVolumeClaim) bool {
			return !p.asksFor(live) && (live == nil || live.UID != p.PV.Spec.ClaimRef.UID || live.Spec.VolumeName != p.PV.Name)
		})...)
	}
	return actions
}

// confirmClaim takes a name from a label or an annotation, which no claim may be able to have.
func confirmClaim(name types.NamespacedName, what string, test func(live *corev1.PersistentVolumeClaim) bool) []action {
	if len(validation.IsDNS1123Label(name.Namespace))+len(validation.IsDNS1123Subdomain(name.Name)) > 0 {
		return nil
	}
	return []action{confirm("PVC "+name.String()+" "+what, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}, test)}
}

// isUnwanted reports whether a server that no user has had is to go: its claim has stopped waiting, or needs another disk.
func (p *pass) isUnwanted() bool {
	switch {
	case p.CheckFormats() != nil:
		return false
	case p.discarding:
		return p.phase == volume.Preparing || p.ClaimWaits()
	case p.phase != volume.Preparing:
		return false
	case !p.ClaimWaits():
		return p.environment.GarbageCollection
	case p.Backend.DeletionTimestamp != nil || !volume.IsRecorded(p.Backend):
		return true
	}
	stored, err := volume.ReadRecord(p.Backend)
	return p.provisioning() && (err != nil || stored.DiskRevision() != p.record.DiskRevision() || p.isMisplaced())
}

func (p *pass) discard() []action {
	backend, disks := p.Backend, p.DisksOfBackend()
	guards := slices.Concat([]action{confirmUnchanged(backend), p.confirmNoVolume()},
		confirmClaim(volume.ClaimOf(backend).NamespacedName, "has not had the volume", func(live *corev1.PersistentVolumeClaim) bool {
			return live == nil || live.UID != volume.ClaimOf(backend).UID || live.Spec.VolumeName != naming.Volume(p.Server)
		}))
	// The cache may not show yet a claim that the disk has been attached to.
	if named := volume.ClaimsNamedBy(backend); backend.Annotations[naming.AnnotationAttachTo] != "" && p.phase == volume.Deleting && backend.DeletionTimestamp == nil {
		guards = append(guards, confirmClaim(named[len(named)-1], "has not been given the disk", func(live *corev1.PersistentVolumeClaim) bool { return !p.isAttached(live) })...)
	}
	if p.phase != volume.Deleting || backend.Annotations[naming.AnnotationDisksToDelete] != volume.UIDsOf(disks) {
		actions := slices.Concat(guards, []action{order(backend, disks)})
		if p.provisioning() && p.isMisplaced() {
			actions = append(actions, note("try the next node", func(a *actor) { a.placements++ }))
		}
		return actions
	}
	if p.removedFor == backend.UID {
		p.reportHeldBackend()
		return nil
	}
	return slices.Concat(guards, p.removeServer(), p.release(backend), p.removeBackend(backend),
		[]action{note("note the removal", func(a *actor) { a.removedFor = backend.UID })})
}

func (p *pass) confirmNoVolume() action {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: naming.Volume(p.Server)}}
	return confirm("there is no "+describe(pv), pv, func(live *corev1.PersistentVolume) bool { return live == nil })
}

func order(last cache.Object, disks []*corev1.PersistentVolume) action {
	return update("store the order to delete on "+describe(last), last, objects.OrderDeletion(last, disks))
}

func isOrdered(ordered cache.Object, disk *corev1.PersistentVolume) bool {
	return slices.Contains(strings.Split(ordered.GetAnnotations()[naming.AnnotationDisksToDelete], ","), string(disk.UID))
}

func (p *pass) removeServer() (actions []action) {
	if p.Deployment != nil {
		actions = append(actions, p.remove(hook.NFSDeployment, p.Deployment))
	}
	if p.Service != nil {
		actions = append(actions, p.remove(hook.NFSService, p.Service))
	}
	for _, pod := range p.Pods {
		// A pod that has lost a label has left its ReplicaSet, and would hold the backend claim for ever.
		if len(pod.OwnerReferences) == 0 && pod.DeletionTimestamp == nil {
			actions = append(actions, stop(pod))
		}
	}
	return actions
}

// release gives the disks that an order names their own policy back. One that stays at Retain is reported as an orphan.
func (p *pass) release(ordered cache.Object) (actions []action) {
	for _, disk := range p.Disks {
		if !isOrdered(ordered, disk) {
			continue
		}
		what, change := "release disk "+disk.Name, objects.Release(disk).Annotate(naming.AnnotationReleased, string(disk.UID))
		switch {
		// A backend's Retain is there for users' data, and this disk has held none.
		case p.PV == nil && volume.WasMadeFor(disk.Name, p.Backend):
			change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimDelete
		case volume.MayBeShared(disk, p.cluster):
			what, change = "keep disk "+disk.Name+", which another cluster may use", patch.Of(disk)
		case volume.NeverBound(disk) || volume.OwnPolicy(disk) == corev1.PersistentVolumeReclaimRetain:
			what, change = "keep disk "+disk.Name, patch.Of(disk)
		}
		actions = append(actions, write(what, func(ctx context.Context, a *actor) error {
			_, err := a.runDeleteHooks(ctx, hook.BackendPV, disk, change, p.PV)
			return err
		}))
	}
	return actions
}

func (p *pass) removeBackend(backend *corev1.PersistentVolumeClaim) []action {
	if backend == nil {
		return nil
	}
	return []action{p.remove(hook.BackendPVC, backend)}
}

// removeLeftovers removes a Deployment and a Service that have no volume left. They hold nothing that the record did not, unless 0.11 made them.
func (p *pass) removeLeftovers() []action {
	var left cache.Object
	if p.Deployment != nil {
		left = p.Deployment
	} else if p.Service != nil && p.Service.Labels[naming.LabelServer] != "" {
		left = p.Service
	} else if i := slices.IndexFunc(p.Pods, func(pod *corev1.Pod) bool { return len(pod.OwnerReferences) == 0 }); i >= 0 {
		left = p.Pods[i]
	}
	if left == nil || left.GetDeletionTimestamp() != nil || slices.Contains(p.Strangers, "PVC") || !p.lasted("left over", unclaimedPatience) {
		return nil
	}
	if len(p.Others) > 0 || !p.environment.GarbageCollection || (p.Deployment != nil && volume.RunsLegacyServer(p.Deployment)) {
		p.warn(left, naming.EventOrphaned, "this server has neither a backend claim nor a PV. Restore them, or delete it: kubectl delete -n %s deployment,service %s",
			p.Server.Namespace, p.Server.Name)
		return nil
	}
	p.ended = true
	return slices.Concat([]action{p.confirmNoVolume()},
		confirmClaim(p.Server, "is gone", func(live *corev1.PersistentVolumeClaim) bool { return live == nil }), p.removeServer())
}
