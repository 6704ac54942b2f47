package servers

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const (
	// startPatience is how long a restarted server may take with no fault to show.
	startPatience = 5 * time.Minute
	// detachPatience outlasts a cloud's detach of a disk from a node that is alive.
	detachPatience = 2 * time.Minute
)

// PatienceWith says how long a fault must last to count. Kubernetes warns of every disk that has yet to leave its last node, which is part of a normal move.
func PatienceWith(state volume.State) time.Duration {
	if state.Reason == volume.ServerStuck && strings.Contains(state.Message, "Multi-Attach error") {
		return detachPatience
	}
	return step.FaultPatience
}

func (s *Server) appliedSettings() settings.Settings {
	return volume.AppliedSettings(s.Deployment, s.Record.Settings)
}

// wanted returns the record with the settings of the next restart.
func (s *Server) wanted() volume.Record {
	record := s.Record
	record.Settings = s.Need.Wanted
	return record
}

// has reports whether the Deployment's template is what a record gives.
func (s *Server) has(record volume.Record) bool {
	return record.HasRevision(volume.RevisionOf(s.Deployment), s.Environment.Image)
}

// rollOut reports a server whose image or settings are outdated and, where the operator allows it, restarts it in its turn.
func (s *Server) rollOut() step.Verdict {
	deployment, verdict := s.Deployment, keepingTurn(s.convertsInItsTurn())
	// One that is parked with no claim is brought up to date if it ever gets one again.
	if !s.handedOver() || s.Backend == nil || deployment == nil || deployment.DeletionTimestamp != nil || (s.isUnclaimed() && volume.ParkedFor(deployment) == volume.Idle) {
		return verdict
	}
	// Nobody knows the clients of a server that does not serve, so it is mended first and closed afterwards.
	wanted, next := s.wanted(), s.wanted()
	if s.closes(wanted.Settings) && !s.Serves() {
		next.Settings.AllowedClients = s.appliedSettings().AllowedClients
	}
	allowed, excluded := s.mayRestart()
	failed, restarting, state := s.Backend.Annotations[naming.AnnotationFailedRevision], volume.IsRestarting(deployment), s.Need.State
	verdict.Outdated = !s.has(wanted)
	// The wanted revision failed here, and someone has put the old server back.
	undone := verdict.Outdated && wanted.HasRevision(failed, s.Environment.Image)
	// A server that was down already says nothing about the new image, and must not hold up the others.
	answersForRollout := !excluded && deployment.Annotations[naming.AnnotationWasDown] == ""
	holdsRollout := answersForRollout && (restarting || undone)
	verdict.HasTurn, verdict.RolloutStopped = verdict.HasTurn || holdsRollout, holdsRollout && failed != ""
	switch {
	case restarting && s.Serves():
		return verdict.And(s.finishRestart(undone))
	case undone && s.changesKind():
		return verdict.And(step.Warn(s.Subject, naming.EventRolloutStopped, "this volume's new server failed after its conversion to %s, so pods cannot mount the volume. Correct the image or the class, or go back: kubectl nfsrwx convert %s --to %s",
			s.Record.Terms.Kind(), s.Record.Claim.NamespacedName, volume.KindServedBy(deployment)))
	case undone:
		return verdict.And(step.Warn(s.Subject, naming.EventRolloutStopped, "this volume's new server failed, so no other server is restarted. Correct the image or the class, or try again: kubectl annotate -n %s pvc %s %s-",
			s.Server.Namespace, s.Server.Name, naming.AnnotationFailedRevision))
	// A server that is not ready for no known reason is left alone: its node may be cut off, and still serving.
	case !s.has(next) && allowed && !s.NodeInDoubt() && (restarting || state.Reason == volume.Serving || state.Reason == volume.Parked ||
		(state.Fault() && state.Reason != volume.Damaged && state.Reason != volume.NodeLost)):
		if verdict = verdict.And(s.restart(next, verdict.HasTurn)); !verdict.IsSilent() || verdict.HasTurn {
			return verdict
		}
	case restarting && answersForRollout:
		return verdict.And(s.watchRestart(state))
	case !verdict.Outdated:
		return verdict
	}
	return verdict.And(s.reportOutdated(allowed, excluded))
}

// RolloutRule reports whether the operator allows a restart, and whether they have taken the volume out of rollouts.
func (s *Server) RolloutRule() (allowed, excluded bool) {
	if text, given := s.Backend.Annotations[naming.AnnotationRollout]; given {
		allowed, _ = settings.ParseRollout(text)
		return allowed, !allowed
	}
	return s.Environment.AutoRollout || s.Need.Restart, false
}

// mayRestart adds to that rule what the Deployment says.
func (s *Server) mayRestart() (allowed, excluded bool) {
	allowed, excluded = s.RolloutRule()
	switch stopped := ptr.Deref(s.Deployment.Spec.Replicas, 1) == 0; {
	// Whoever converts a volume asks for the restart without which it cannot be mounted.
	case s.changesKind() && !s.Deployment.Spec.Paused:
		return true, excluded || stopped
	case stopped || s.Deployment.Spec.Paused:
		return false, true
	}
	return allowed, excluded
}

func (s *Server) reportOutdated(allowed, excluded bool) step.Verdict {
	message, running, wanted := "the server's image or settings are outdated", s.Record.Settings, s.Need.Wanted
	if s.runsFormerServer() {
		message = runsFormerImage
	}
	switch {
	case allowed && s.Need.Paused && s.runsFormerServer():
		message += ". It is not restarted while the volume's repair is paused"
	case allowed:
		message += ". It will be restarted once it is ready and its turn has come, as servers restart one at a time"
	case excluded:
		message += ". It is not restarted, because its Deployment is scaled to 0 or paused, or its backend claim has the annotation nfsrwx.io/rollout=manual"
	default:
		message += fmt.Sprintf(". To restart it, annotate this claim with %s=auto, or set the chart's nfsProvisioner.serverRollout, which is the daemon's %s, to auto", naming.AnnotationRollout, settings.VariableRollout)
	}
	if wanted.Allowed().String() != running.Allowed().String() || wanted.RootSquash != running.RootSquash {
		return step.Warn(s.Subject, naming.EventServerOutdated, "the current rules for who may mount this volume do not apply yet: %s", message)
	}
	return step.Inform(s.Subject, naming.EventServerOutdated, "%s", message)
}

// watchRestart reports a new server that does not come up. It keeps the turn, so the rollout stops.
func (s *Server) watchRestart(state volume.State) step.Verdict {
	revision := volume.RevisionOf(s.Deployment)
	late := s.Lasted("starting "+revision, startPatience)
	if failing := state.Fault() && s.Lasted("failing "+revision, PatienceWith(state)); !late && !failing {
		return step.Nothing
	}
	return step.Warn(s.Subject, naming.EventRolloutStopped, "this volume's new server does not serve, so no other server is restarted: %s. Fix that, or go back with `kubectl rollout undo -n %s deployment/%s --to-revision=%s`. "+
		"To go on without this volume: kubectl annotate -n %[2]s pvc %[3]s %[5]s=manual",
		state.Message, s.Server.Namespace, s.Server.Name, cmp.Or(s.Deployment.Annotations[naming.AnnotationUndoTo], "0"), naming.AnnotationRollout,
	).And(step.Annotate("mark the failed restart", s.Backend, naming.AnnotationFailedRevision, revision))
}

// finishRestart records the settings that now serve, and gives the turn up last.
func (s *Server) finishRestart(undone bool) step.Verdict {
	// Only now: the former provisioner's pod is not fenced, and one left on a dead node would stay among the endpoints beside its replacement.
	if !s.Service.Spec.PublishNotReadyAddresses && !s.runsFormerServer() {
		change := patch.Of(s.Service)
		change.Spec.PublishNotReadyAddresses = true
		return step.Do(step.Update("keep not-ready endpoints in "+step.Describe(s.Service), s.Service, change))
	}
	annotations := map[string]string{naming.AnnotationSettings: volume.Record{Settings: s.appliedSettings()}.SettingsJSON()}
	// After `kubectl rollout undo` the server that serves is not the one that failed, and the mark must stay.
	if !undone {
		annotations[naming.AnnotationFailedRevision] = ""
	}
	if verdict := step.UpdateIfChanged("record the new settings", s.Backend, patch.OfVersion(s.Backend).Ensure(s.Backend, annotations, nil)); !verdict.IsSilent() {
		return verdict
	}
	return step.Do(step.Update("end the restart", s.Deployment, patch.OfVersion(s.Deployment).Unannotate(naming.AnnotationRestarting).Unannotate(naming.AnnotationWasDown)),
		step.Event(s.Subject, false, naming.EventServerRestarted, "the server is serving again"))
}
