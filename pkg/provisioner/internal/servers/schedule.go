package servers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// replaceOverlookedPod is for a server whose class adds required anti-affinity to ours. When a pod ends, the scheduler tries again
// only those whose every term it matched, and the others after five minutes. A new pod is tried at once.
func (s *Server) replaceOverlookedPod() step.Verdict {
	pod, affinity := s.Pod(), s.Record.Settings.Affinity
	if pod == nil || pod.Spec.NodeName != "" || affinity == nil || affinity.PodAntiAffinity == nil || len(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) == 0 {
		return step.Nothing
	}
	held := slices.ContainsFunc(append(slices.Clip(s.Pods), s.Watcher), func(other *corev1.Pod) bool {
		return other != nil && other.Spec.NodeName != "" && !volume.Ended(other)
	})
	switch {
	case held && s.memory.Overlooked != pod.UID:
		return step.Do(step.Note("note that the next pod waits for the last", func(*step.Actor) { s.memory.Overlooked = pod.UID }))
	case !held && s.memory.Overlooked == pod.UID && s.Lasted("overlooked", step.SettleTime):
		return step.Do(stop(pod))
	}
	return step.Nothing
}
