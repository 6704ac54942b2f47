package servers

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// This file holds every delete of a disk. There are two reasons for one: its volume has stored an order on its PV, or no user has ever had the disk.
// Either is confirmed live, stored as an order that names the disks, and confirmed again. `kubectl nfsrwx delete` writes the same order on a server that has no PV.

// heldPatience outlasts a server pod's longest stop.
const heldPatience = 2 * time.Minute

// Remove carries out the order on a released PV. A backend claim whose disk the order does not name stays with it, as an orphan.
func (s *Server) Remove() step.Verdict {
	verdict, backend, disk := s.removeServer().And(s.release(s.Need.PV)), s.Backend, s.Disk()
	if backend == nil || backend.Spec.VolumeName == "" || backend.Spec.VolumeName != s.Promise.Disk.Name || (disk != nil && !IsOrdered(s.Need.PV, disk)) {
		return verdict
	}
	return verdict.Then(s.remove(backend))
}

// discard deletes a server that has no PV, and that nobody wants.
func (s *Server) discard() step.Verdict {
	switch need := &s.Need; {
	case s.Published():
		return step.Verdict{Ends: need.Released}
	case need.Phase == volume.Deleting && s.Backend.DeletionTimestamp == nil && need.Asked:
		withdrawal := patch.OfVersion(s.Backend).Annotate(naming.AnnotationPhase, string(volume.Orphaned)).Unannotate(naming.AnnotationDisksToDelete)
		return step.Do(step.Note("forget the removal", func(*step.Actor) { s.memory.RemovedFor = "" }), step.Update("withdraw the order to delete", s.Backend, withdrawal)).EndingIf(true)
	case s.Backend != nil && (need.Phase == volume.Deleting || s.isUnwanted()):
		return s.discardBackend().EndingIf(true)
	case s.Backend == nil && need.Claim == nil:
		return s.removeLeftovers()
	}
	return step.Nothing
}

// isUnwanted reports whether a server that no user has had is to go: its claim has stopped waiting, or needs another disk.
func (s *Server) isUnwanted() bool {
	switch need := &s.Need; {
	case need.Unreadable:
		return false
	case s.memory.Discarding:
		return need.Phase == volume.Preparing || need.ClaimWaits
	case need.Phase != volume.Preparing:
		return false
	case !need.ClaimWaits:
		return s.Environment.GarbageCollection
	case s.Backend.DeletionTimestamp != nil || !volume.IsRecorded(s.Backend):
		return true
	}
	stored, err := volume.ReadRecord(s.Backend)
	return s.provisioning() && (err != nil || stored.DiskRevision() != s.Record.DiskRevision() || s.isMisplaced())
}

func (s *Server) discardBackend() step.Verdict {
	backend, disks, name, madeFor := s.Backend, s.DisksOfBackend(), s.Record.Volume, volume.ClaimOf(s.Backend)
	guards := step.Do(step.ConfirmUnchanged(backend), s.confirmNoVolume()).And(step.ConfirmClaim(madeFor.NamespacedName, "has not had the volume", func(live *corev1.PersistentVolumeClaim) bool {
		return live == nil || live.UID != madeFor.UID || live.Spec.VolumeName != name
	}))
	// The cache may not show yet a claim that the disk has been attached to.
	if named := volume.ClaimsNamedBy(backend); backend.Annotations[naming.AnnotationAttachTo] != "" && s.Need.Phase == volume.Deleting && backend.DeletionTimestamp == nil {
		guards = guards.And(step.ConfirmClaim(named[len(named)-1], "has not been given the disk", func(live *corev1.PersistentVolumeClaim) bool {
			return !volume.CanTake(live, name) || !volume.IsGivenTo(backend, live)
		}))
	}
	switch {
	case s.Need.Phase != volume.Deleting || backend.Annotations[naming.AnnotationDisksToDelete] != volume.UIDsOf(disks):
		verdict := guards.Then(OrderDeletion(backend, disks))
		if s.provisioning() && s.isMisplaced() {
			return verdict.Then(step.Note("try the next node", func(*step.Actor) { s.memory.Placements++ }))
		}
		return verdict
	case s.memory.RemovedFor == backend.UID:
		return s.ReportHeldBackend()
	}
	return guards.And(s.removeServer()).And(s.release(backend)).Then(s.remove(backend), step.Note("note the removal", func(*step.Actor) { s.memory.RemovedFor = backend.UID }))
}

// ReportHeldBackend is for a backend claim that is being deleted.
func (s *Server) ReportHeldBackend() step.Verdict {
	if !s.Lasted("held", heldPatience) {
		return step.Nothing
	}
	return step.Warn(s.Backend, naming.EventDeletionHeld, "this backend claim is being deleted, but stays while a pod uses it or it has the finalizers %s. To see which pod: kubectl describe pvc -n %s %s",
		strings.Join(s.Backend.Finalizers, ", "), s.Server.Namespace, s.Server.Name)
}

func (s *Server) confirmNoVolume() step.Action {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: s.Record.Volume}}
	return step.Confirm("there is no "+step.Describe(pv), pv, func(live *corev1.PersistentVolume) bool { return live == nil })
}

// OrderDeletion stores the order on the object that goes last.
func OrderDeletion(last cache.Object, disks []*corev1.PersistentVolume) step.Action {
	return step.Update("store the order to delete on "+step.Describe(last), last, objects.OrderDeletion(last, disks))
}

// IsOrdered reports whether the order on an object names a disk.
func IsOrdered(ordered cache.Object, disk *corev1.PersistentVolume) bool {
	return slices.Contains(strings.Split(ordered.GetAnnotations()[naming.AnnotationDisksToDelete], ","), string(disk.UID))
}

func (s *Server) removeServer() (verdict step.Verdict) {
	if s.Deployment != nil {
		verdict = verdict.Then(s.remove(s.Deployment))
	}
	if s.Service != nil {
		verdict = verdict.Then(s.remove(s.Service))
	}
	for _, pod := range s.Pods {
		// A pod that has lost a label has left its ReplicaSet, and would hold the backend claim for ever.
		if len(pod.OwnerReferences) == 0 && pod.DeletionTimestamp == nil {
			verdict = verdict.Then(stop(pod))
		}
	}
	return verdict
}

// release gives the disks that an order names their own policy back. One that stays at Retain is reported as an orphan.
func (s *Server) release(ordered cache.Object) (verdict step.Verdict) {
	for _, disk := range s.Disks {
		if !IsOrdered(ordered, disk) {
			continue
		}
		what, change := "release disk "+disk.Name, objects.Release(disk).Annotate(naming.AnnotationReleased, string(disk.UID))
		switch {
		// A backend's Retain is there for users' data, and this disk has held none.
		case !s.Published() && volume.WasMadeFor(disk.Name, s.Backend):
			change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimDelete
		case volume.MayBeShared(disk, s.Cluster):
			what, change = "keep disk "+disk.Name+", which another cluster may use", patch.Of(disk)
		case volume.NeverBound(disk) || volume.OwnPolicy(disk) == corev1.PersistentVolumeReclaimRetain:
			what, change = "keep disk "+disk.Name, patch.Of(disk)
		}
		verdict = verdict.Then(step.Write(what, func(ctx context.Context, a *step.Actor) error {
			_, err := a.RunDeleteHooks(ctx, disk, change, s.Need.PV)
			return err
		}))
	}
	return verdict
}

// remove runs an object's delete hooks and deletes it. A claim must also be unchanged: a former leader's hand-over may arrive late.
func (s *Server) remove(object cache.Object) step.Action {
	_, isClaim := object.(*corev1.PersistentVolumeClaim)
	return step.Write("delete "+step.Describe(object), func(ctx context.Context, a *step.Actor) error {
		change := patch.Of(object)
		if isClaim {
			change = patch.OfVersion(object)
		}
		latest, err := a.RunDeleteHooks(ctx, object, change, s.Need.PV)
		if err != nil || latest.GetDeletionTimestamp() != nil {
			return err
		}
		options := step.Exactly(latest)
		if isClaim {
			options.Preconditions.ResourceVersion = new(latest.GetResourceVersion())
			klog.FromContext(ctx).Info("Deleting a backend claim", "claim", a.Server)
		}
		return a.Delete(ctx, latest, options)
	})
}

// removeLeftovers removes a Deployment and a Service that have no volume left. They hold nothing that the record did not, unless the former provisioner made them.
func (s *Server) removeLeftovers() step.Verdict {
	var left cache.Object
	if s.Deployment != nil {
		left = s.Deployment
	} else if s.Service != nil && s.Service.Labels[naming.LabelServer] != "" {
		left = s.Service
	} else if i := slices.IndexFunc(s.Pods, func(pod *corev1.Pod) bool { return len(pod.OwnerReferences) == 0 }); i >= 0 {
		left = s.Pods[i]
	}
	if left == nil || left.GetDeletionTimestamp() != nil || s.hasStranger("PVC") || !s.Lasted("left over", unclaimedPatience) {
		return step.Nothing
	}
	if s.Need.Named || !s.Environment.GarbageCollection || s.runsFormerServer() {
		return step.Warn(left, naming.EventOrphaned, "this server has neither a backend claim nor a PV. Restore them, or delete it: kubectl delete -n %s deployment,service %s",
			s.Server.Namespace, s.Server.Name)
	}
	gone := step.ConfirmClaim(s.Server, "is gone", func(live *corev1.PersistentVolumeClaim) bool { return live == nil })
	return step.Do(s.confirmNoVolume()).And(gone).And(s.removeServer()).EndingIf(true)
}
