package servers

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// Two restarts could hurt a client, and so follow a survey of the running server: one that closes an open volume, and one that replaces the former provisioner's server.

// surveyLifetime is how long a survey's result counts, and surveyPatience how long one may hold up the other servers' restarts.
const surveyLifetime, surveyPatience = 3 * time.Second, 30 * time.Second

// closes reports whether a restart with some settings would turn clients away from a volume that is open to all, or to every node.
func (s *Server) closes(next settings.Settings) bool {
	applied := s.appliedSettings().Allowed()
	return next.Allowed().Restricted() && (!applied.Restricted() || (applied.Nodes && s.changesKind() && s.Record.Terms.CSI))
}

// longestLease is how long clients may take to find a server that has just started. They may still go by the former provisioner's.
func (s *Server) longestLease() time.Duration {
	return time.Duration(max(s.Record.Settings.LeaseSeconds, settings.FormerPeriod)) * time.Second
}

func (s *Server) survey(pod *corev1.Pod) serverpod.Errand {
	wait, lease := time.Second, s.longestLease()
	if running := serverpod.ServerStatus(pod).State.Running; running != nil {
		wait = max(wait, min(lease, lease-s.Now.Sub(running.StartedAt.Time)).Round(time.Second))
	}
	// Only nfsd knows which of its connections lead to dead clients, and its pod is privileged already.
	errand := serverpod.Errand{Purpose: "survey", Image: s.Environment.Image.Name, ReachesIn: s.runsFormerServer() || s.Record.Settings.ServerType != settings.Ganesha}
	if s.runsFormerServer() {
		errand.Arguments = s.Former.SurveyArguments(s.Record)
	}
	errand.Arguments = append(errand.Arguments, fmt.Sprintf("--%s=%s", serverapi.SurveyFlag, wait))
	return errand
}

// awaitSurvey reports whether the restart may go ahead. If not, it returns what brings that nearer. turn is what awaitTurn says.
func (s *Server) awaitSurvey(wanted volume.Record, turn step.Verdict) (ready bool, verdict step.Verdict) {
	pod, closes := s.Pod(), s.closes(wanted.Settings)
	if !s.Serves() || skipsErrands(pod) || (!closes && !s.runsFormerServer()) {
		return true, step.Nothing
	}
	cannot := func(cause string) string {
		return fmt.Sprintf("pod %s is not restarted yet, because the ephemeral container that checks its clients has failed, and will be tried again: %s. To restart it anyway, though a client may see errors: kubectl annotate -n %s pod %[1]s %[4]s=true",
			pod.Name, cause, pod.Namespace, naming.AnnotationSkipDisarm)
	}
	if guard := s.guard().Last(pod); s.runsFormerServer() && !guard.Succeeded() {
		if denied := s.Failures[guardStep]; guard.Failure != "" || (denied.Message != "" && !denied.Stale) {
			return false, step.Blocked("%s", cannot(guard.Failure+denied.Message))
		}
		return false, step.Nothing
	}
	errand := s.survey(pod)
	run, watched := errand.Last(pod), s.Since("watching surveys")
	clients, unreadable := serverapi.ParseSurvey(run.Result)
	if run.Succeeded() && closes && unreadable != nil {
		run.Failure = unreadable.Error()
	}
	// A result may be old if we have looked away since we asked for it.
	fresh := run.Succeeded() && !watched.After(s.memory.SurveyedAt) && !s.Lasted("surveyed "+run.Name, surveyLifetime)
	if run.Failure != "" {
		verdict = step.Blocked("%s", cannot(run.Failure))
	} else if run.Name != "" && !run.Ended {
		verdict = s.reportSurvey(run)
	}
	switch mayTry, strangers := s.mayTry(run), s.notAdmitted(clients, wanted.Settings); {
	case fresh && closes && len(strangers) > 0:
		return false, s.keep(strangers)
	case fresh:
		return true, step.Nothing
	case !mayTry:
		return false, verdict
	case turn.WantsTurn:
		return false, verdict.And(turn)
	}
	replaceable := step.Check("confirm that the server can be replaced", func(ctx context.Context, a *step.Actor) error { return s.TryRestart(ctx, a, wanted) })
	return false, verdict.And(turn).Then(s.Turn.take(), replaceable, send(errand, pod, cannot), s.noteSurvey())
}

// noteSurvey also finds the nodes that need no address kept, as their plugin proves them for the mounts that they have.
func (s *Server) noteSurvey() step.Action {
	var claims []types.NamespacedName
	if s.Record.Terms.CSI {
		claims = s.Need.Claims
	}
	return step.Check("note the survey", func(ctx context.Context, a *step.Actor) error {
		users, err := a.UsersOf(ctx, claims...)
		if err != nil {
			return err
		}
		s.memory.SurveyedAt, s.memory.OwnNodes = a.Clock.Now(), nil
		for _, user := range users {
			if node := a.Cache.Nodes.Get("", user.Node); volume.HasPlugin(node) {
				s.memory.OwnNodes = append(s.memory.OwnNodes, a.Nodes.AddressesOf(node)...)
			}
		}
		return nil
	})
}

func (s *Server) reportSurvey(run serverpod.Run) step.Verdict {
	late := s.Lasted("surveying "+run.Name, surveyPatience)
	verdict := keepingTurn(s.Turn.Own && !late)
	switch {
	case late && s.runsFormerServer():
		return verdict.And(step.Inform(s.Subject, naming.EventServerOutdated, "%s, and is open to every pod. It is replaced once the ephemeral container %s has recorded its clients, so that those keep their locks", runsFormerImage, run.Name))
	case late || s.changesKind():
		return verdict.And(step.Inform(s.Subject, naming.EventServerOutdated, "access to the volume will be restricted once the ephemeral container %s has listed its clients, so that those keep their access", run.Name))
	}
	return verdict
}

func (s *Server) notAdmitted(clients []netip.Addr, next settings.Settings) (strangers []string) {
	allowed, ofNodes := next.Allowed(), nodes.Listed(s.NodeList)
	for _, client := range clients {
		if !serverapi.Contains(allowed.Networks, client) && !slices.Contains(s.memory.OwnNodes, client) && (!allowed.Nodes || s.Record.Terms.CSI || !slices.Contains(ofNodes, client)) {
			strangers = append(strangers, client.String())
		}
	}
	return strangers
}
