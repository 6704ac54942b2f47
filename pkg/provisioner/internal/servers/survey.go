package servers

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

// Two restarts could hurt a client, and so follow a survey of the running server: one that closes an open volume, and one that replaces 0.11's server.

const (
	// surveyLifetime is how long a survey's result counts, and surveyPatience how long one may hold up the other servers' restarts.
	surveyLifetime, surveyPatience = 3 * time.Second, 30 * time.Second
)

// closes reports whether a restart with some settings would turn clients away from a volume that is open to all, or to every node.
func (p *pass) closes(next settings.Settings) bool {
	applied := p.appliedSettings().Allowed()
	return next.Allowed().Restricted() && (!applied.Restricted() || (applied.Nodes && p.changesKind() && p.record.Terms.CSI))
}

// survey leaves the clients of a server that has just started one lease to find it. They may still go by 0.11's.
func (p *pass) survey(pod *corev1.Pod) serverpod.Errand {
	wait := time.Second
	if running := serverpod.ServerStatus(pod).State.Running; running != nil {
		lease := time.Duration(max(p.record.Settings.LeaseSeconds, settings.LegacyPeriod)) * time.Second
		wait = max(wait, min(lease, lease-p.now.Sub(running.StartedAt.Time)).Round(time.Second))
	}
	errand := serverpod.Errand{Purpose: "survey", Image: p.environment.Image.Name}
	// Only nfsd knows which of its connections lead to dead clients, and its pod is privileged already.
	errand.ReachesIn = p.runsLegacyServer() || p.record.Settings.ServerType != settings.Ganesha
	if p.runsLegacyServer() {
		errand.Arguments = []string{fmt.Sprintf("--%s=%s/%s", serverapi.HandOverFlag, naming.Volume(p.Server), p.record.Identity)}
	}
	errand.Arguments = append(errand.Arguments, fmt.Sprintf("--%s=%s", serverapi.SurveyFlag, wait))
	return errand
}

// awaitSurvey reports whether the restart may go ahead. If not, it returns what brings that nearer.
func (p *pass) awaitSurvey(wanted volume.Record) (bool, []action) {
	pod, closes := p.Pod(), p.closes(wanted.Settings)
	if !p.Serves() || skipsErrands(pod) || (!closes && !p.runsLegacyServer()) {
		return true, nil
	}
	cannot := func(cause string) string {
		return fmt.Sprintf("pod %s is not restarted yet, because the ephemeral container that checks its clients has failed, and will be tried again: %s. To restart it anyway, though a client may see errors: kubectl annotate -n %s pod %[1]s %[4]s=true",
			pod.Name, cause, pod.Namespace, naming.AnnotationSkipDisarm)
	}
	if guard := p.guard().Last(pod); p.runsLegacyServer() && !guard.Succeeded() {
		if denied := p.failures["guard"]; guard.Failure != "" || (denied.message != "" && !denied.stale) {
			p.blocked("%s", cannot(guard.Failure+denied.message))
		}
		return false, nil
	}

	errand := p.survey(pod)
	run, watched := errand.Last(pod), p.since("watching surveys")
	clients, unreadable := serverapi.ParseSurvey(run.Result)
	if run.Succeeded() && closes && unreadable != nil {
		run.Failure = unreadable.Error()
	}
	// A result may be old if we have looked away since we asked for it.
	fresh := run.Succeeded() && !watched.After(p.surveyedAt) && !p.lasted("surveyed "+run.Name, surveyLifetime)
	switch {
	case run.Failure != "":
		p.blocked("%s", cannot(run.Failure))
	case run.Name != "" && !run.Ended:
		p.reportSurvey(run)
	}
	if mayTry := p.mayTry(run); !fresh && (!mayTry || !p.awaitTurn()) {
		return false, nil
	}
	if !fresh {
		return false, []action{takeTurn(), check("confirm that the server can be replaced", func(ctx context.Context, a *actor) error {
			_, err := p.prepareRestart(ctx, a, wanted)
			return err
		}), p.send(errand, pod, cannot), p.noteSurvey()}
	}
	if strangers := p.notAdmitted(clients, wanted.Settings); closes && len(strangers) > 0 {
		return false, p.keep(strangers)
	}
	return true, nil
}

// noteSurvey also finds the nodes that need no address kept, as their plugin proves them for the mounts that they have.
func (p *pass) noteSurvey() action {
	return check("note the survey", func(ctx context.Context, a *actor) error {
		if a.ownNodes = nil; p.record.Terms.CSI {
			users, err := a.mountsOf(ctx, p.Users()...)
			if err != nil {
				return err
			}
			for _, user := range users {
				if node := a.Cache.Nodes.Get("", user.node); volume.HasPlugin(node) {
					a.ownNodes = append(a.ownNodes, a.Nodes.AddressesOf(node)...)
				}
			}
		}
		a.surveyedAt = a.Clock.Now()
		return nil
	})
}

func (p *pass) reportSurvey(run serverpod.Run) {
	late := p.lasted("surveying "+run.Name, surveyPatience)
	p.hasTurn = p.hasTurn || (p.ownTurn && !late)
	if late && p.runsLegacyServer() {
		p.inform(p.subject(), naming.EventServerOutdated, "the server still runs OpenEBS's image, and is open to every pod. It is replaced once the ephemeral container %s has recorded its clients, so that those keep their locks", run.Name)
	} else if late || p.changesKind() {
		p.inform(p.subject(), naming.EventServerOutdated, "access to the volume will be restricted once the ephemeral container %s has listed its clients, so that those keep their access", run.Name)
	}
}

func (p *pass) notAdmitted(clients []netip.Addr, s settings.Settings) (strangers []string) {
	allowed, ofNodes := s.Allowed(), nodes.Listed(p.nodeList)
	for _, client := range clients {
		if !serverapi.Contains(allowed.Networks, client) && !slices.Contains(p.ownNodes, client) && (!allowed.Nodes || p.record.Terms.CSI || !slices.Contains(ofNodes, client)) {
			strangers = append(strangers, client.String())
		}
	}
	return strangers
}
