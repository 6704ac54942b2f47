package servers

import (
	"slices"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// guardFormerServer changes a live server of the former provisioner as far as that needs no restart, whether or not rollouts are allowed.
func (s *Server) guardFormerServer() step.Verdict {
	pod := s.Pod()
	if !s.handedOver() || !s.runsFormerServer() || pod == nil || s.Need.Paused {
		return step.Nothing
	}
	if ours := objects.StayOnLostNode(nil); len(pod.Spec.Tolerations) < len(ours) || !slices.Equal(pod.Spec.Tolerations[:len(ours)], ours) {
		change := patch.OfVersion(pod)
		change.Spec.Tolerations = objects.StayOnLostNode(pod.Spec.Tolerations)
		return step.Do(step.Update("keep "+step.Describe(pod)+" on a node that seems lost", pod, change))
	}
	if serverpod.ServerStatus(pod).State.Running == nil || skipsErrands(pod) {
		return step.Nothing
	}
	verdict, run := step.Nothing, s.guard().Last(pod)
	if run.Failure != "" {
		verdict = step.Blocked("%s, and a power cut may lose acknowledged writes, because the export of pod %s cannot be switched to sync: %s", runsFormerImage, pod.Name, run.Failure)
	}
	if run.Succeeded() || !s.mayTry(run) {
		return verdict
	}
	return verdict.Then(send(s.guard(), pod, nil))
}

const runsFormerImage = "the server still runs " + naming.Former + "'s image"

func (s *Server) guard() serverpod.Errand {
	return s.Former.Guard(s.Record, s.Need.Wanted, s.Environment.Image.Name)
}
