package servers

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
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
func (p *pass) grow() []action {
	parked := volume.ParkedFor(p.Deployment) == volume.Resize
	if (!p.handedOver() || !p.Growing()) && !p.isSmallCopy() {
		if parked {
			return []action{p.wake()}
		}
		return nil
	}
	asked := p.Claim.Spec.Resources.Requests.Storage()
	size := asked.String()
	since := p.since("growing to " + size)
	if failure := p.failures[p.step.name]; failure.refused {
		p.growthObstacle = failure.message
	}
	_, pending := condition(p.Backend, corev1.PersistentVolumeClaimFileSystemResizePending)
	switch {
	case !p.Backend.Spec.Resources.Requests.Storage().Equal(*asked):
		return []action{p.askBackendFor(*asked), event(p.Claim, false, naming.EventResizing, "the backend has been asked to grow the disk to %s", size)}
	case !parked:
		return p.helpBackend(size, since, pending)
	// Only the filesystem is left to grow, which the kubelet does as it mounts.
	case pending && !slices.ContainsFunc(p.Pods, func(pod *corev1.Pod) bool { return !volume.Ended(pod) }), p.lasted("offline", offlinePatience):
		return []action{p.wake()}
	}
	return nil
}

// isSmallCopy reports whether a new volume's disk was copied at its source's size, and must grow before it is handed over.
func (p *pass) isSmallCopy() bool {
	return p.phase == volume.Preparing && p.provisioning() && p.record.Origin != "" && p.Deployment != nil && p.Growing()
}

func (p *pass) askBackendFor(size resource.Quantity) action {
	change := patch.OfVersion(p.Backend)
	change.Spec.Resources = &corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}}
	return write("enlarge "+describe(p.Backend), func(ctx context.Context, a *actor) error {
		_, err := a.patch(ctx, p.Backend, change.JSON())
		if !isDenial(err) {
			return err
		}
		name := storagehelpers.GetPersistentVolumeClaimClass(p.Backend)
		if class := a.Cache.Classes.Get("", name); class == nil || !ptr.Deref(class.AllowVolumeExpansion, false) {
			return refuse("the backend's class, %q, does not allow expansion. Set its allowVolumeExpansion if its driver can grow disks; otherwise copy the files to a larger claim", name)
		}
		return refuse("the backend claim cannot be enlarged: %v", err)
	})
}

// isDenial includes Bad Request, which is how an admission webhook denies unless it says otherwise.
func isDenial(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func (p *pass) helpBackend(size string, since time.Time, pending bool) []action {
	failure := p.backendFailure(since)
	offlineOnly := strings.Contains(failure, "offline expansion") || strings.Contains(failure, "code = FailedPrecondition")
	// A large filesystem takes its time.
	underWay := failure == "" && p.Backend.Status.AllocatedResourceStatuses[corev1.ResourceStorage] == corev1.PersistentVolumeClaimNodeResizeInProgress
	kubeletIsLate := pending && p.lasted("kubelet growing to "+size, kubeletPatience) && !underWay
	// The restart happens once for each size, so that a backend that never finishes causes one stall and not a series.
	if (offlineOnly || kubeletIsLate) && p.Serves() && p.Deployment.Annotations[naming.AnnotationRestartedFor] != size {
		return []action{
			p.park(volume.Resize, patch.OfVersion(p.Deployment).Annotate(naming.AnnotationRestartedFor, size), "the backend needs the server restarted: "),
			event(p.Claim, false, naming.EventResizing, "the backend cannot finish growing the disk while it is in use, so the server is being restarted; clients wait for it"),
		}
	}
	if failure != "" && (!offlineOnly || !pending) {
		p.growthObstacle = "the backend cannot grow the disk: " + failure
	} else if _, resizing := condition(p.Backend, corev1.PersistentVolumeClaimResizing); !resizing && !pending && p.elapsed(since, resizerPatience) {
		p.growthObstacle = fmt.Sprintf("the backend has not begun to grow the disk of %s; check that its CSI driver has a resizer, and that the resizer is running", p.Server)
	}
	if p.growthObstacle != "" {
		p.blocked("%s", p.growthObstacle)
	}
	// The kubelet would not look at the disk for a minute or more, unless the pod changes.
	if pod := p.Pod(); pending && pod != nil {
		return updateIfChanged("nudge the kubelet", pod, patch.Of(pod).Ensure(pod, map[string]string{naming.AnnotationGrowingTo: size}, nil))
	}
	return nil
}

func (p *pass) backendFailure(since time.Time) string {
	for _, kind := range []corev1.PersistentVolumeClaimConditionType{corev1.PersistentVolumeClaimControllerResizeError, corev1.PersistentVolumeClaimNodeResizeError} {
		if found, failed := condition(p.Backend, kind); failed {
			return found.Message
		}
	}
	// An event's time is cut to the second.
	return volume.LatestMessage(p.Warnings, since.Truncate(time.Second), "VolumeResizeFailed", "FileSystemResizeFailed")
}

// publishSize brings the PV, and then the claim's status, to the size that the backend reports as real.
func (p *pass) publishSize() []action {
	if !p.handedOver() || !p.Bound() {
		return nil
	}
	size := p.Size()
	if size.Cmp(*p.PV.Spec.Capacity.Storage()) > 0 {
		change := patch.Of(p.PV)
		change.Spec.Capacity = corev1.ResourceList{corev1.ResourceStorage: size}
		return []action{update("enlarge "+describe(p.PV), p.PV, change)}
	}
	// A bound claim without a size is one that the cache has trimmed, and must not be sent back.
	if !p.claimIsBound() || p.Claim.Status.Capacity == nil {
		return nil
	}
	claim := *p.Claim
	claim.Status.Conditions = slices.Clone(claim.Status.Conditions)
	grown := size.Cmp(*claim.Status.Capacity.Storage()) > 0
	if grown {
		claim.Status.Capacity = corev1.ResourceList{corev1.ResourceStorage: size}
	}
	// A quota counts this too, so lowering the request again does not hide what the backend was asked for.
	allocated := p.Backend.Spec.Resources.Requests.Storage()
	allocates := !p.dropsAllocation && (grown || p.Growing()) && allocated.Cmp(*p.Claim.Status.Capacity.Storage()) > 0 && !allocated.Equal(*claim.Status.AllocatedResources.Storage())
	if allocates {
		claim.Status.AllocatedResources = corev1.ResourceList{corev1.ResourceStorage: *allocated}
	}
	p.setCondition(&claim, corev1.PersistentVolumeClaimResizing, p.Growing(), "")
	p.setCondition(&claim, corev1.PersistentVolumeClaimControllerResizeError, p.growthObstacle != "", events.Plain(p.growthObstacle))
	if !grown && !allocates && slices.Equal(claim.Status.Conditions, p.Claim.Status.Conditions) {
		return nil
	}
	actions := []action{write("update the status of "+describe(&claim), func(ctx context.Context, a *actor) error {
		result, err := a.send(ctx, a.call(http.MethodPut, &claim).SubResource("status").Body(&claim))
		// Or the same write would be repeated without a pause for as long as the disk grows.
		if stored, ok := result.(*corev1.PersistentVolumeClaim); ok && err == nil && allocates {
			a.dropsAllocation = stored.Status.AllocatedResources == nil
		}
		return err
	})}
	if grown {
		actions = append(actions, event(p.Claim, false, naming.EventVolumeResizeSuccessful, "the volume now holds %s", &size))
	}
	return actions
}

func condition(claim *corev1.PersistentVolumeClaim, kind corev1.PersistentVolumeClaimConditionType) (corev1.PersistentVolumeClaimCondition, bool) {
	for _, found := range claim.Status.Conditions {
		if found.Type == kind {
			return found, found.Status == corev1.ConditionTrue
		}
	}
	return corev1.PersistentVolumeClaimCondition{}, false
}

func (p *pass) setCondition(claim *corev1.PersistentVolumeClaim, kind corev1.PersistentVolumeClaimConditionType, wanted bool, message string) {
	if found, holds := condition(claim, kind); wanted && holds && found.Message == message {
		return
	}
	conditions := &claim.Status.Conditions
	*conditions = slices.DeleteFunc(*conditions, func(c corev1.PersistentVolumeClaimCondition) bool { return c.Type == kind })
	if wanted {
		*conditions = append(*conditions, corev1.PersistentVolumeClaimCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(p.now), Message: message})
	}
}
