package standin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Survey sets what becomes of each survey of a tenant's servers that has not ended. By default it finds no client.
func (k *Kubelet) Survey(tenant string, state corev1.ContainerState) {
	k.change(func() { k.surveys[tenant] = state })
}

// Found is the state of a survey that has found some clients.
func Found(clients ...string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: "clients: " + strings.Join(clients, " ") + " ."}}
}

func (k *Kubelet) stateOfErrand(pod *corev1.Pod, errand corev1.EphemeralContainer, before []corev1.ContainerStatus) corev1.ContainerState {
	if i := slices.IndexFunc(before, func(s corev1.ContainerStatus) bool { return s.Name == errand.Name }); i >= 0 && before[i].State.Terminated != nil {
		return before[i].State
	}
	if strings.HasSuffix(errand.Image, MissingTag) {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if state, set := k.surveys[pod.Labels[tenantLabel]]; set && strings.Contains(errand.Name, "survey") {
		return state
	}
	return Found()
}
