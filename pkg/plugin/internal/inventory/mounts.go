package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// MountFailed is the state of a volume that serves, while a pod cannot start because of it.
const MountFailed volume.Reason = "MountFailed"

const failedMount = "FailedMount"

// AddMountFaults finds out why pods of one namespace, or of all, wait for their volumes.
func (r *Reader) AddMountFaults(ctx context.Context, volumes []*Volume, namespace string) error {
	const note = "You may not list pods and events, so a pod that cannot mount its claim is not shown"
	// A pod whose container fails as it is created counts as Running.
	list, err := r.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"})
	if err != nil {
		return r.tolerate(errors.Wrap(err, "list pods"), note)
	}
	waiting := slices.DeleteFunc(pointers(list.Items), func(pod *corev1.Pod) bool {
		return len(volume.ClaimsOf(pod)) == 0 || volume.PodCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
	})
	if len(waiting) == 0 {
		return nil
	}
	all, _ := r.Nodes(ctx) // A tenant may not list them, and learns of a virtual node from the claim's event.
	events, err := r.Events(ctx, namespace, "reason="+failedMount)
	of, nodes := bySubject(events), byName(all)
	for _, pod := range waiting {
		mounting := pod.Spec.NodeName != "" && !volume.HasSandbox(pod)
		for _, v := range volumes {
			if v.Claim.Namespace != pod.Namespace || !slices.Contains(volume.ClaimsOf(pod), v.Claim.Name) {
				continue
			}
			if v.mountFault = cmp.Or(v.mountFault, volume.SandboxOf(pod).Refusal(pod.Name, nodes[pod.Spec.NodeName], v.PV)); mounting {
				v.mountFault = cmp.Or(v.mountFault, v.listedTwice(pod), v.refusedMount(pod, of[pod.UID]))
			}
		}
	}
	return r.tolerate(err, note)
}

// listedTwice needs no event, and the kubelet sends none.
func (v *Volume) listedTwice(pod *corev1.Pod) string {
	var names []string
	for i := range pod.Spec.Volumes {
		if entry := &pod.Spec.Volumes[i]; entry.PersistentVolumeClaim != nil && entry.PersistentVolumeClaim.ClaimName == v.Claim.Name {
			names = append(names, entry.Name)
		}
	}
	if len(names) < 2 {
		return ""
	}
	return fmt.Sprintf("pod %s lists the claim under the volume names %s, and the kubelet waits for ever for the second. List it once, and give that name in each of the volumeMounts",
		pod.Name, strings.Join(names, " and "))
}

func (v *Volume) refusedMount(pod *corev1.Pod, events []*corev1.Event) string {
	pv := v.Claim.Spec.VolumeName
	message := volume.LatestMessage(slices.DeleteFunc(slices.Clone(events), func(event *corev1.Event) bool {
		return !strings.Contains(event.Message, fmt.Sprintf("volume %q", pv))
	}), time.Time{}, failedMount)
	if message == "" {
		return ""
	}
	// The lines before this repeat the command.
	if _, output, found := strings.Cut(message, "Output: "); found {
		message = output
	}
	cause := fmt.Sprintf("node %s cannot mount it for pod %s: %s", pod.Spec.NodeName, pod.Name, strings.Join(strings.Fields(message), " "))
	if v.PV != nil && strings.Contains(message, "option") {
		cause += fmt.Sprintf(". Its mount options are %s; correct them with kubectl edit pv %s, and in the class for new volumes", strings.Join(v.PV.Spec.MountOptions, ","), pv)
	}
	return cause
}
