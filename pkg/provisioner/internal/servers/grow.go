package servers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const (
	// resizerPatience is how long a backend may take to begin.
	resizerPatience = time.Minute
	// kubeletPatience is how long the kubelet gets to grow a mounted filesystem.
	kubeletPatience = 45 * time.Second
	// offlinePatience outlasts the CSI resizer's longest back-off.
	offlinePatience = 6 * time.Minute
)

// grow passes a claim's larger request on to its backend, and does what that needs of the server.
func (s *Server) grow() step.Verdict {
	asked, parked := s.Need.GrowTo, volume.ParkedFor(s.Deployment) == volume.Resize
	if (!s.handedOver() || asked == nil) && !s.isSmallCopy() {
		if parked {
			return step.Do(s.wake())
		}
		return step.Nothing
	}
	size := asked.String()
	since := s.Since("growing to " + size)
	var verdict step.Verdict
	if failure := s.Failures[growStep]; failure.Refused {
		verdict.GrowthObstacle = failure.Message
	}
	_, pending := volume.ClaimCondition(s.Backend, corev1.PersistentVolumeClaimFileSystemResizePending)
	switch {
	case !s.Backend.Spec.Resources.Requests.Storage().Equal(*asked):
		return verdict.Then(s.askBackendFor(*asked), step.Event(s.Need.Claim, false, naming.EventResizing, "the backend has been asked to grow the disk to %s", size))
	case !parked:
		return s.helpBackend(size, since, pending).And(verdict)
	// Only the filesystem is left to grow, which the kubelet does as it mounts.
	case pending && !slices.ContainsFunc(s.Pods, func(pod *corev1.Pod) bool { return !volume.Ended(pod) }), s.Lasted("offline", offlinePatience):
		return verdict.Then(s.wake())
	}
	return verdict
}

// isSmallCopy reports whether a new volume's disk was copied at its source's size, and must grow before it is handed over.
func (s *Server) isSmallCopy() bool {
	return s.Need.Phase == volume.Preparing && s.provisioning() && s.Record.Origin != "" && s.Deployment != nil && s.Need.GrowTo != nil
}

func (s *Server) askBackendFor(size resource.Quantity) step.Action {
	change := patch.OfVersion(s.Backend)
	change.Spec.Resources = &corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}}
	return step.Write("enlarge "+step.Describe(s.Backend), func(ctx context.Context, a *step.Actor) error {
		_, err := a.Patch(ctx, s.Backend, change.JSON())
		if !step.IsDenial(err) {
			return err
		}
		name := storagehelpers.GetPersistentVolumeClaimClass(s.Backend)
		if class := a.Cache.Classes.Get("", name); class == nil || !ptr.Deref(class.AllowVolumeExpansion, false) {
			return step.Refuse("the backend's class, %q, does not allow expansion. Set its allowVolumeExpansion if its driver can grow disks; otherwise copy the files to a larger claim", name)
		}
		return step.Refuse("the backend claim cannot be enlarged: %v", err)
	})
}

func (s *Server) helpBackend(size string, since time.Time, pending bool) (verdict step.Verdict) {
	failure := s.backendFailure(since)
	offlineOnly := strings.Contains(failure, "offline expansion") || strings.Contains(failure, "code = FailedPrecondition")
	// A large filesystem takes its time.
	underWay := failure == "" && s.Backend.Status.AllocatedResourceStatuses[corev1.ResourceStorage] == corev1.PersistentVolumeClaimNodeResizeInProgress
	kubeletIsLate := pending && s.Lasted("kubelet growing to "+size, kubeletPatience) && !underWay
	// The restart happens once for each size, so that a backend that never finishes causes one stall and not a series.
	if (offlineOnly || kubeletIsLate) && s.Serves() && s.Deployment.Annotations[naming.AnnotationRestartedFor] != size {
		return step.Do(s.park(volume.Resize, patch.OfVersion(s.Deployment).Annotate(naming.AnnotationRestartedFor, size), "the backend needs the server restarted: "),
			step.Event(s.Need.Claim, false, naming.EventResizing, "the backend cannot finish growing the disk while it is in use, so the server is being restarted; clients wait for it"))
	}
	if failure != "" && (!offlineOnly || !pending) {
		verdict.GrowthObstacle = "the backend cannot grow the disk: " + failure
	} else if _, resizing := volume.ClaimCondition(s.Backend, corev1.PersistentVolumeClaimResizing); !resizing && !pending && s.Elapsed(since, resizerPatience) {
		verdict.GrowthObstacle = fmt.Sprintf("the backend has not begun to grow the disk of %s; check that its CSI driver has a resizer, and that the resizer is running", s.Server)
	}
	if verdict.GrowthObstacle != "" {
		verdict = verdict.And(step.Blocked("%s", verdict.GrowthObstacle))
	}
	// The kubelet would not look at the disk for a minute or more, unless the pod changes.
	if pod := s.Pod(); pending && pod != nil {
		return verdict.And(step.Annotate("nudge the kubelet", pod, naming.AnnotationGrowingTo, size))
	}
	return verdict
}

func (s *Server) backendFailure(since time.Time) string {
	for _, kind := range []corev1.PersistentVolumeClaimConditionType{corev1.PersistentVolumeClaimControllerResizeError, corev1.PersistentVolumeClaimNodeResizeError} {
		if found, failed := volume.ClaimCondition(s.Backend, kind); failed {
			return found.Message
		}
	}
	// An event's time is cut to the second.
	return volume.LatestMessage(s.Warnings, since.Truncate(time.Second), "VolumeResizeFailed", "FileSystemResizeFailed")
}
