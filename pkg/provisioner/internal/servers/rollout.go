package servers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// startPatience is how long a restarted server may take with no fault to show.
const startPatience = 5 * time.Minute

// appliedSettings returns those that the Deployment's template was made with. They count only as the base from which edits by hand are told.
func (p *pass) appliedSettings() settings.Settings {
	var applied settings.Settings
	if json.Unmarshal([]byte(p.Deployment.Annotations[naming.AnnotationSettings]), &applied) != nil {
		return p.record.Settings
	}
	applied.Failover = p.record.Settings.Failover
	return applied
}

// runningSettings returns the record's, unless a restart is under way: the record follows only once the new server serves.
func (p *pass) runningSettings() settings.Settings {
	if p.Deployment != nil && volume.IsRestarting(p.Deployment) {
		return p.appliedSettings()
	}
	return p.record.Settings
}

// rollOut reports a server whose image or settings are outdated and, where the operator allows it, restarts it in its turn.
func (p *pass) rollOut() []action {
	deployment := p.Deployment
	if !p.handedOver() || p.Backend == nil || deployment == nil || deployment.DeletionTimestamp != nil {
		return nil
	}
	// It is brought up to date if it ever gets a claim again.
	if p.isUnclaimed() && volume.ParkedFor(deployment) == volume.Idle {
		return nil
	}
	wanted, image := p.record, p.environment.Image
	wanted.Settings = p.ofClass
	// Nobody knows the clients of a server that does not serve, so it is mended first and closed afterwards.
	next := wanted
	if p.closes(wanted.Settings) && !p.Serves() {
		next.Settings.AllowedClients = p.appliedSettings().AllowedClients
	}
	allowed, excluded := p.mayRestart()
	failed, restarting, state := p.Backend.Annotations[naming.AnnotationFailedRevision], volume.IsRestarting(deployment), p.State()
	p.outdated = !wanted.HasRevision(volume.RevisionOf(deployment), image)
	// The wanted revision failed here, and someone has put the old server back.
	undone := p.outdated && wanted.HasRevision(failed, image)
	// A server that was down already says nothing about the new image, and must not hold up the others.
	answersForRollout := !excluded && deployment.Annotations[naming.AnnotationWasDown] == ""
	holdsRollout := answersForRollout && (restarting || undone)
	p.hasTurn, p.rolloutStopped = p.hasTurn || holdsRollout, holdsRollout && failed != ""

	switch {
	case restarting && p.Serves():
		return p.finishRestart(undone)
	case undone && p.changesKind():
		p.warn(p.subject(), naming.EventRolloutStopped, "this volume's new server failed after its conversion to %s, so pods cannot mount the volume. Correct the image or the class, or go back: kubectl nfsrwx convert %s --to %s",
			p.record.Terms.Kind(), p.record.Claim.NamespacedName, volume.KindServedBy(deployment))
	case undone:
		p.warn(p.subject(), naming.EventRolloutStopped, "this volume's new server failed, so no other server is restarted. Correct the image or the class, or try again: kubectl annotate -n %s pvc %s %s-",
			p.Server.Namespace, p.Server.Name, naming.AnnotationFailedRevision)
	// A server that is not ready for no known reason is left alone: its node may be cut off, and still serving.
	case !next.HasRevision(volume.RevisionOf(deployment), image) && allowed && !p.nodeInDoubt && (restarting || state.Reason == volume.Serving || state.Reason == volume.Parked ||
		(state.Fault() && state.Reason != volume.Damaged && state.Reason != volume.NodeLost)):
		told := len(p.notices)
		actions := p.restart(next)
		if actions == nil && len(p.notices) == told && !p.hasTurn {
			p.reportOutdated(wanted.Settings, allowed, excluded)
		}
		return actions
	case restarting && answersForRollout:
		return p.watchRestart(state)
	case p.outdated:
		p.reportOutdated(wanted.Settings, allowed, excluded)
	}
	return nil
}

// rolloutRule reports whether the operator allows a restart, and whether they have taken the volume out of rollouts. The error is about the claim's annotation.
func (p *pass) rolloutRule() (allowed, excluded bool, err error) {
	allowed = p.environment.AutoRollout
	if p.Claim != nil && metav1.HasAnnotation(p.Claim.ObjectMeta, naming.AnnotationRollout) {
		var auto bool
		auto, err = settings.ParseRollout(p.Claim.Annotations[naming.AnnotationRollout])
		allowed = allowed || auto
	}
	if text, given := p.Backend.Annotations[naming.AnnotationRollout]; given {
		allowed, _ = settings.ParseRollout(text)
		excluded = !allowed
	}
	return allowed, excluded, err
}

// mayRestart adds to that rule what the Deployment says.
func (p *pass) mayRestart() (allowed, excluded bool) {
	allowed, excluded, err := p.rolloutRule()
	if err != nil {
		p.warn(p.Claim, naming.EventSettingIgnored, "annotation %s is %.40q, and is ignored; the only value that a claim can give is auto", naming.AnnotationRollout, p.Claim.Annotations[naming.AnnotationRollout])
	}
	switch stopped := ptr.Deref(p.Deployment.Spec.Replicas, 1) == 0; {
	// Whoever converts a volume asks for the restart without which it cannot be mounted.
	case p.changesKind() && !p.Deployment.Spec.Paused:
		return true, excluded || stopped
	case stopped || p.Deployment.Spec.Paused:
		return false, true
	}
	return allowed, excluded
}

func (p *pass) reportOutdated(wanted settings.Settings, allowed, excluded bool) {
	message, running := "the server's image or settings are outdated", p.record.Settings
	if p.runsLegacyServer() {
		message = "the server still runs OpenEBS's image"
	}
	switch {
	case allowed && p.paused() && p.runsLegacyServer():
		message += ". It is not restarted while the volume's repair is paused"
	case allowed:
		message += ". It will be restarted once it is ready and its turn has come, as servers restart one at a time"
	case excluded:
		message += ". It is not restarted, because its Deployment is scaled to 0 or paused, or its backend claim has the annotation nfsrwx.io/rollout=manual"
	default:
		message += fmt.Sprintf(". To restart it, annotate this claim with %s=auto, or set the chart's nfsProvisioner.serverRollout, which is the daemon's %s, to auto", naming.AnnotationRollout, settings.VariableRollout)
	}
	if wanted.Allowed().String() != running.Allowed().String() || wanted.RootSquash != running.RootSquash {
		p.warn(p.subject(), naming.EventServerOutdated, "the current rules for who may mount this volume do not apply yet: %s", message)
	} else {
		p.inform(p.subject(), naming.EventServerOutdated, "%s", message)
	}
}

// watchRestart reports a new server that does not come up. It keeps the turn, so the rollout stops.
func (p *pass) watchRestart(state volume.State) []action {
	revision := volume.RevisionOf(p.Deployment)
	late := p.lasted("starting "+revision, startPatience)
	if failing := state.Fault() && p.lasted("failing "+revision, patienceWith(state)); !late && !failing {
		return nil
	}
	p.warn(p.subject(), naming.EventRolloutStopped, "this volume's new server does not serve, so no other server is restarted: %s. Fix that, or go back with `kubectl rollout undo -n %s deployment/%s --to-revision=%s`. "+
		"To go on without this volume: kubectl annotate -n %[2]s pvc %[3]s %[5]s=manual",
		state.Message, p.Server.Namespace, p.Server.Name, cmp.Or(p.Deployment.Annotations[naming.AnnotationUndoTo], "0"), naming.AnnotationRollout)
	return updateIfChanged("mark the failed restart", p.Backend, patch.Of(p.Backend).Ensure(p.Backend, map[string]string{naming.AnnotationFailedRevision: revision}, nil))
}

// finishRestart records the settings that now serve, and gives the turn up last.
func (p *pass) finishRestart(undone bool) []action {
	// Only now: 0.11's pod is not fenced, and one left on a dead node would stay among the endpoints beside its replacement.
	if !p.Service.Spec.PublishNotReadyAddresses && !volume.RunsLegacyServer(p.Deployment) {
		change := patch.Of(p.Service)
		change.Spec.PublishNotReadyAddresses = true
		return []action{update("keep not-ready endpoints in "+describe(p.Service), p.Service, change)}
	}
	annotations := map[string]string{naming.AnnotationSettings: volume.Record{Settings: p.appliedSettings()}.SettingsJSON()}
	// After `kubectl rollout undo` the server that serves is not the one that failed, and the mark must stay.
	if !undone {
		annotations[naming.AnnotationFailedRevision] = ""
	}
	if actions := updateIfChanged("record the new settings", p.Backend, patch.OfVersion(p.Backend).Ensure(p.Backend, annotations, nil)); actions != nil {
		return actions
	}
	return []action{
		update("end the restart", p.Deployment, patch.OfVersion(p.Deployment).Unannotate(naming.AnnotationRestarting).Unannotate(naming.AnnotationWasDown)),
		event(p.subject(), false, naming.EventServerRestarted, "the server is serving again"),
	}
}
