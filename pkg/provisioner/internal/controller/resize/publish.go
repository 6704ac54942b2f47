package resize

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
)

// publish brings the PV, and then the claim's status, to the size that the backend reports as real.
func (j *job) publish(ctx context.Context, obstacle string) error {
	actual := storage(j.Backend.Status.Capacity)
	if actual.Storage().Cmp(*j.PV.Spec.Capacity.Storage()) > 0 {
		change := patch.Of(j.PV)
		change.Spec.Capacity = actual
		if _, err := patch.Send(ctx, j.Client.CoreV1().PersistentVolumes(), change); err != nil {
			return errors.Wrapf(err, "enlarge PV %s", j.PV.Name)
		}
	}
	// A bound claim without a size is one that the cache has trimmed, and must not be sent back.
	if j.Claim == nil || j.Claim.Status.Phase != corev1.ClaimBound || j.Claim.Status.Capacity == nil {
		return nil
	}

	claim := j.Claim.DeepCopy()
	grown := actual.Storage().Cmp(*claim.Status.Capacity.Storage()) > 0
	if grown {
		claim.Status.Capacity = actual
	}
	setCondition(claim, corev1.PersistentVolumeClaimResizing, j.Growing(), "")
	setCondition(claim, corev1.PersistentVolumeClaimControllerResizeError, obstacle != "", events.Plain(obstacle))
	if equality.Semantic.DeepEqual(claim.Status, j.Claim.Status) {
		return nil
	}
	if _, err := j.Client.CoreV1().PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{}); err != nil {
		return errors.Wrapf(err, "update the status of PVC %s/%s", claim.Namespace, claim.Name)
	}
	if grown {
		j.Events.Inform(claim, events.VolumeResizeSuccessful, "the volume now holds "+actual.Storage().String())
	}
	return nil
}

func condition(claim *corev1.PersistentVolumeClaim, kind corev1.PersistentVolumeClaimConditionType) (corev1.PersistentVolumeClaimCondition, bool) {
	for _, found := range claim.Status.Conditions {
		if found.Type == kind {
			return found, found.Status == corev1.ConditionTrue
		}
	}
	return corev1.PersistentVolumeClaimCondition{}, false
}

func setCondition(claim *corev1.PersistentVolumeClaim, kind corev1.PersistentVolumeClaimConditionType, wanted bool, message string) {
	if found, holds := condition(claim, kind); wanted && holds && found.Message == message {
		return
	}
	conditions := &claim.Status.Conditions
	*conditions = slices.DeleteFunc(*conditions, func(c corev1.PersistentVolumeClaimCondition) bool { return c.Type == kind })
	if wanted {
		*conditions = append(*conditions, corev1.PersistentVolumeClaimCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now(), Message: message})
	}
}
