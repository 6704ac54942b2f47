package volumes

import (
	"context"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// publishSize brings the PV, and then the claim's status, to the size that the backend, or the pool, reports as real.
func (v *Volume) publishSize() step.Verdict {
	if !v.handedOver() || !v.Bound() {
		return step.Nothing
	}
	size, allocated := v.Size(), v.Backend.Spec.Resources.Requests.Storage()
	if v.Pooled() {
		size = v.sizeInPool()
		allocated = &size
	}
	if size.Cmp(*v.PV.Spec.Capacity.Storage()) > 0 {
		change := patch.Of(v.PV)
		change.Spec.Capacity = corev1.ResourceList{corev1.ResourceStorage: size}
		return step.Do(step.Update("enlarge "+step.Describe(v.PV), v.PV, change))
	}
	// A bound claim without a size is one that the cache has trimmed, and must not be sent back.
	if !v.ClaimIsBound() || v.Claim.Status.Capacity == nil {
		return step.Nothing
	}
	claim := *v.Claim
	claim.Status.Conditions = slices.Clone(claim.Status.Conditions)
	grown := size.Cmp(*claim.Status.Capacity.Storage()) > 0
	if grown {
		claim.Status.Capacity = corev1.ResourceList{corev1.ResourceStorage: size}
	}
	// A quota counts this too, so lowering the request again does not hide what the backend was asked for.
	allocates := !v.memory.DropsAllocation && (grown || v.Growing()) && allocated.Cmp(*v.Claim.Status.Capacity.Storage()) > 0 && !allocated.Equal(*claim.Status.AllocatedResources.Storage())
	if allocates {
		claim.Status.AllocatedResources = corev1.ResourceList{corev1.ResourceStorage: *allocated}
	}
	obstacle := v.ofServer.GrowthObstacle
	v.setCondition(&claim, corev1.PersistentVolumeClaimResizing, v.Growing(), "")
	v.setCondition(&claim, corev1.PersistentVolumeClaimControllerResizeError, obstacle != "", events.Plain(obstacle))
	if !grown && !allocates && slices.Equal(claim.Status.Conditions, v.Claim.Status.Conditions) {
		return step.Nothing
	}
	verdict := step.Do(step.Write("update the status of "+step.Describe(&claim), func(ctx context.Context, a *step.Actor) error {
		result, err := a.Send(ctx, a.Call(http.MethodPut, &claim).SubResource("status").Body(&claim))
		// Or the same write would be repeated without a pause for as long as the disk grows.
		if stored, ok := result.(*corev1.PersistentVolumeClaim); ok && err == nil && allocates {
			v.memory.DropsAllocation = stored.Status.AllocatedResources == nil
		}
		return err
	}))
	if grown {
		return verdict.Then(step.Event(v.Claim, false, naming.EventVolumeResizeSuccessful, "the volume now holds %s", &size))
	}
	return verdict
}

func (v *Volume) setCondition(claim *corev1.PersistentVolumeClaim, kind corev1.PersistentVolumeClaimConditionType, needed bool, message string) {
	if found, holds := volume.ClaimCondition(claim, kind); needed && holds && found.Message == message {
		return
	}
	conditions := &claim.Status.Conditions
	*conditions = slices.DeleteFunc(*conditions, func(c corev1.PersistentVolumeClaimCondition) bool { return c.Type == kind })
	if needed {
		*conditions = append(*conditions, corev1.PersistentVolumeClaimCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(v.Now), Message: message})
	}
}
