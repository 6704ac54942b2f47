package openebs

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
)

// A server of 0.11 fails its clients' requests as it stops, unless it is disarmed first, through an ephemeral container
// that does not disturb it. That also shows that the node can run the new image, while the old server still serves.

// Progress is how far the disarming of a pod has come.
type Progress int

// The steps.
const (
	Disarmed Progress = iota
	NotBegun
	UnderWay
)

// Disarming returns how far a pod has come, or a refusal.
func Disarming(pod *corev1.Pod, image settings.Image) (Progress, error) {
	server := statusOf(pod.Status.ContainerStatuses, naming.ServerContainer)
	if _, skipped := pod.Annotations[naming.AnnotationSkipDisarm]; skipped || server.State.Running == nil {
		return Disarmed, nil
	}
	if pod.Spec.HostPID {
		return NotBegun, CannotDisarm(pod, "it shares the node's processes")
	}
	name := disarmerName(pod, image)
	if !slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool { return c.Name == name }) {
		return NotBegun, nil
	}
	state := statusOf(pod.Status.EphemeralContainerStatuses, name).State
	switch end, waiting := state.Terminated, state.Waiting; {
	case end != nil && end.ExitCode == 0:
		return Disarmed, nil
	case end != nil:
		return NotBegun, CannotDisarm(pod, cmp.Or(end.Message, fmt.Sprint("exit code ", end.ExitCode)))
	case waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
		return NotBegun, CannotDisarm(pod, fmt.Sprintf("image %s cannot be run there, with that pod's pull secrets", image.Name))
	}
	return UnderWay, nil
}

// WithDisarmer returns a copy of a pod that has the ephemeral container.
func WithDisarmer(pod *corev1.Pod, image settings.Image) *corev1.Pod {
	changed := pod.DeepCopy()
	changed.Spec.EphemeralContainers = append(changed.Spec.EphemeralContainers, corev1.EphemeralContainer{
		TargetContainerName: naming.ServerContainer,
		EphemeralContainerCommon: corev1.EphemeralContainerCommon{
			Name: disarmerName(pod, image), Image: image.Name, ImagePullPolicy: corev1.PullIfNotPresent, Args: []string{"--" + serverapi.DisarmFlag},
			SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
		},
	})
	return changed
}

// CannotDisarm returns a refusal, with the way around it.
func CannotDisarm(pod *corev1.Pod, cause string) error {
	return placement.Refuse("pod %s cannot be prepared for a clean stop: %s. To restart it anyway, though a client may see one error: kubectl annotate -n %s pod %[1]s %[4]s=true",
		pod.Name, cause, pod.Namespace, naming.AnnotationSkipDisarm)
}

// An ephemeral container runs once, so another image, or a server that has restarted, needs another.
func disarmerName(pod *corev1.Pod, image settings.Image) string {
	return "nfsrwx-" + naming.Digest(fmt.Append(nil, image.Name, statusOf(pod.Status.ContainerStatuses, naming.ServerContainer).RestartCount))
}

func statusOf(statuses []corev1.ContainerStatus, name string) corev1.ContainerStatus {
	if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 {
		return statuses[i]
	}
	return corev1.ContainerStatus{}
}
