package servers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// replaceOverlookedPod is for a server whose class adds required anti-affinity to ours. When a pod ends, the scheduler tries again
// only those whose every term it matched, and the others after five minutes. A new pod is tried at once.
func (p *pass) replaceOverlookedPod() []action {
	pod, affinity := p.Pod(), p.record.Settings.Affinity
	if pod == nil || pod.Spec.NodeName != "" || affinity == nil || affinity.PodAntiAffinity == nil || len(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) == 0 {
		return nil
	}
	held := slices.ContainsFunc(append(slices.Clip(p.Pods), p.watcher), func(other *corev1.Pod) bool {
		return other != nil && other.Spec.NodeName != "" && !volume.Ended(other)
	})
	switch {
	case held && p.overlooked != pod.UID:
		return []action{note("note that the next pod waits for the last", func(a *actor) { a.overlooked = pod.UID })}
	case !held && p.overlooked == pod.UID && p.lasted("overlooked", settleTime):
		return []action{stop(pod)}
	}
	return nil
}
