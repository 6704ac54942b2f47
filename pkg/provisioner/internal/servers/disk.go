package servers

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// protectDisk sets a disk that may hold data to Retain, before anything can delete its backend claim.
func (s *Server) protectDisk() step.Verdict {
	if !s.isUnprotected() {
		return step.Nothing
	}
	disk := s.Disk()
	return step.Do(step.Update("set its disk, "+disk.Name+", to Retain", disk, objects.Retain(disk, s.Server, s.Cluster))).EndingIf(s.IsLosingItsDisk())
}

func (s *Server) isUnprotected() bool {
	disk := s.Disk()
	switch {
	case disk == nil || volume.IsRetainedFor(disk, s.Server) || s.Need.Paused || s.Need.Phase == volume.Preparing || s.isDisplaced():
		return false
	case s.Published():
		return s.Need.Phase != volume.Deleting || !IsOrdered(s.Need.PV, disk)
	}
	// With the PV gone, another policy is an administrator's choice if the disk has our mark, and ours if we have released it.
	released := disk.Annotations[naming.AnnotationReleased] == string(disk.UID)
	return s.Need.Phase != volume.Deleting && !volume.IsMarked(disk) && (!released || s.Backend.DeletionTimestamp == nil)
}

// IsLosingItsDisk reports whether only the pod holds a backend claim that is being deleted. Nothing may end the pod until the disk is protected.
func (s *Server) IsLosingItsDisk() bool {
	return s.Backend != nil && s.Backend.DeletionTimestamp != nil && s.isUnprotected()
}

// noteOwner is for a disk that was retained by an earlier release, or has come from a backup.
func (s *Server) noteOwner() step.Verdict {
	disk := s.Disk()
	if disk == nil || !s.handedOver() || s.Need.Paused || !volume.IsRetainedFor(disk, s.Server) {
		return step.Nothing
	}
	return step.UpdateIfChanged("note on disk "+disk.Name+" which cluster may delete it", disk, objects.Retain(disk, s.Server, s.Cluster))
}

// ensureBackend takes the next step towards a backend claim that is bound to the volume's disk. Only a new volume gets a new disk.
func (s *Server) ensureBackend() step.Verdict {
	backend, disk := s.Backend, s.Disk()
	switch {
	case !s.provisioning() && !s.handedOver():
		return step.Nothing
	case s.hasStranger("PVC"):
		return s.nameTaken("PVC")
	case !s.Published() && backend == nil:
		return s.createFirstBackend()
	case !s.Published():
		return step.Nothing
	case backend == nil:
		return s.createBackendForDisk()
	case s.isDisplaced():
		return step.Blocked("PVC %s, which should hold this volume's data, is not bound to the volume's disk, %s. If the disk that it has now holds the right data, run `kubectl annotate pv %[2]s %s-`. "+
			"If not, run `kubectl annotate pv %s %s=true`, delete that PVC and its pod, and then run `kubectl annotate pv %[4]s %s-`",
			s.Server, s.DisplacedDisk(), naming.AnnotationDiskOf, s.Need.PV.GetName(), naming.AnnotationPauseRepair)
	// A restored claim may be waiting for the backend to fill its disk.
	case backend.Spec.VolumeName == "" && backend.DeletionTimestamp == nil:
		return step.Nothing
	case disk == nil && s.DisplacedDisk() != "":
		return step.Nothing
	case disk == nil:
		return s.diskIsGone()
	case backend.DeletionTimestamp != nil:
		return s.stopPodOfDeletedBackend(disk)
	// Kubernetes fills in a missing UID only for a claim that has never been bound.
	case disk.Spec.ClaimRef.UID != backend.UID && (disk.Spec.ClaimRef.UID != "" || backend.Status.Phase == corev1.ClaimLost):
		change := patch.OfVersion(disk)
		change.Spec.ClaimRef = &corev1.ObjectReference{UID: backend.UID, ResourceVersion: backend.ResourceVersion}
		return step.Do(step.ConfirmUnchanged(backend), step.Update("bind disk "+disk.Name+" to "+step.Describe(backend), disk, change))
	}
	return step.Nothing
}

// isDisplaced reports whether a backend claim stands in the way of the volume's disk, and is not on its way out.
func (s *Server) isDisplaced() bool {
	return s.DisplacedDisk() != "" && s.Backend.DeletionTimestamp == nil
}

func (s *Server) diskIsGone() step.Verdict {
	return step.Blocked("the volume's disk is gone or no longer reserved for it, and nfsrwx never puts an empty one in its place. Restore the disk's PV, with a claimRef to the backend claim %s", s.Server)
}

// stopPodOfDeletedBackend ends the server pod. A deletion cannot be undone, and while it lasts no new pod could be scheduled.
func (s *Server) stopPodOfDeletedBackend(disk *corev1.PersistentVolume) step.Verdict {
	if others := slices.DeleteFunc(slices.Clone(s.Backend.Finalizers), func(f string) bool { return f == naming.ClaimProtection }); len(others) > 0 {
		return step.Blocked("backend claim %s is being deleted, so the server could not survive a restart. The disk is kept. Remove its finalizers %s, and nfsrwx creates the backend claim again", s.Server, strings.Join(others, ", "))
	}
	if disk.DeletionTimestamp != nil {
		return step.Blocked("both the backend claim %s and its disk, %s, are being deleted, and will be gone when the server stops. Copy the data out now", s.Server, disk.Name)
	}
	for _, pod := range s.Pods {
		// The pod is all that keeps the claim, so the disk's policy must be certain.
		if pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil && volume.IsRetainedFor(disk, s.Server) {
			return step.Do(step.ConfirmUnchanged(disk), stop(pod))
		}
	}
	return step.Nothing
}

func (s *Server) createBackendForDisk() step.Verdict {
	disk, marked := s.Disk(), s.MarkedDisks()
	if disk == nil && len(marked) == 1 && s.Promise.Disk.Name == "" {
		disk = marked[0]
	}
	switch {
	case disk != nil && disk.DeletionTimestamp == nil:
		return s.remake(objects.BackendClaimFor(s.Record, disk))
	case disk != nil || len(marked) == 0:
		return s.diskIsGone()
	}
	var names []string
	for _, other := range marked {
		names = append(names, other.Name)
	}
	return step.Blocked("PVC %s, which held this volume's data, is gone, and nfsrwx cannot find the disk that it had last. Earlier it had the disks %s. To use one of those: kubectl annotate --overwrite pv %s %s=NAME",
		s.Server, strings.Join(names, " and "), s.Need.PV.GetName(), naming.AnnotationDisk)
}

// remake creates an object. For a volume that was handed over, it is a repair.
func (s *Server) remake(object cache.Object) step.Verdict {
	if !s.Published() {
		return step.Do(step.Create(object))
	}
	return step.Do(step.ConfirmUnchanged(s.Need.PV), step.Create(object), s.repaired(object, "was missing or wrong, and has been made again"))
}

func (s *Server) repaired(object cache.Object, how string) step.Action {
	return step.Event(s.Subject, true, naming.EventRepaired, "%s %s", step.Describe(object), how)
}
