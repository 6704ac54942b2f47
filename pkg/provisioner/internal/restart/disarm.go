package restart

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// ErrPreparing marks a restart that can be made once the old pod has changed.
var ErrPreparing = errors.New("the old server is being prepared for its stop")

// disarm keeps a server of 0.11 from failing its clients' requests as it stops, through an ephemeral container
// that does not disturb it. That also shows that the node can run the new image, while the old server still serves.
func (r Restarter) disarm(ctx context.Context, pod *corev1.Pod) error {
	server, found := statusOf(pod.Status.ContainerStatuses, naming.ServerContainer)
	if _, skipped := pod.Annotations[naming.AnnotationSkipDisarm]; skipped || !found || server.State.Running == nil {
		return nil
	}
	if pod.Spec.HostPID {
		return cannotDisarm(pod, "it shares the node's processes")
	}
	// An ephemeral container runs once, so another image, or a server that has restarted, needs another.
	name := "nfsrwx-" + naming.Digest(fmt.Append(nil, r.Image.Name, server.RestartCount))
	if !slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool { return c.Name == name }) {
		return r.addDisarmer(ctx, pod, name)
	}
	status, _ := statusOf(pod.Status.EphemeralContainerStatuses, name)
	switch end, waiting := status.State.Terminated, status.State.Waiting; {
	case end != nil && end.ExitCode == 0:
		return nil
	case end != nil:
		return cannotDisarm(pod, cmp.Or(end.Message, fmt.Sprint("exit code ", end.ExitCode)))
	case waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
		return cannotDisarm(pod, fmt.Sprintf("image %s cannot be run there, with that pod's pull secrets", r.Image.Name))
	}
	return ErrPreparing
}

func (r Restarter) addDisarmer(ctx context.Context, pod *corev1.Pod, name string) error {
	changed := pod.DeepCopy()
	changed.Spec.EphemeralContainers = append(changed.Spec.EphemeralContainers, corev1.EphemeralContainer{
		TargetContainerName: naming.ServerContainer,
		EphemeralContainerCommon: corev1.EphemeralContainerCommon{
			Name: name, Image: r.Image.Name, ImagePullPolicy: corev1.PullIfNotPresent, Args: []string{"--" + serverapi.DisarmFlag},
			SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
		},
	})
	_, err := r.Client.CoreV1().Pods(pod.Namespace).UpdateEphemeralContainers(ctx, pod.Name, changed, metav1.UpdateOptions{})
	if denied(err) {
		return cannotDisarm(pod, err.Error())
	} else if err != nil {
		return errors.Wrapf(err, "add a container to pod %s/%s", pod.Namespace, pod.Name)
	}
	return ErrPreparing
}

func cannotDisarm(pod *corev1.Pod, cause string) error {
	return refuse("pod %s cannot be prepared for a clean stop: %s. To restart it anyway, though a client may see one error: kubectl annotate -n %s pod %[1]s %[4]s=true",
		pod.Name, cause, pod.Namespace, naming.AnnotationSkipDisarm)
}

func statusOf(statuses []corev1.ContainerStatus, name string) (corev1.ContainerStatus, bool) {
	if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 {
		return statuses[i], true
	}
	return corev1.ContainerStatus{}, false
}
