package servers

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const (
	// faultPatience is how long a server in use must be at fault before its claim is told.
	faultPatience = 10 * time.Second
	// detachPatience outlasts a cloud's detach of a disk from a node that is alive.
	detachPatience = 2 * time.Minute
	// retryTime is for faults that we know from an event, which does not say that the next try succeeded.
	retryTime = 7 * time.Second
)

// podSuffix is what tells one server pod from the next, and would make each repeat of a cause look new.
var podSuffix = regexp.MustCompile(`(nfs-pvc-[0-9a-f-]{36})-[a-z0-9]{5,10}-[a-z0-9]{5}\b`)

// reportStatus tells the claim why it waits or is not served, and reports what is kept with no claim.
func (p *pass) reportStatus() []action {
	p.reportOrphans()
	if p.request != nil && p.PV == nil && p.ClaimWaits() {
		return p.reportProgress()
	}
	if p.claimIsBound() && ptr.Deref(p.Claim.Spec.VolumeAttributesClassName, "") != "" {
		p.warn(p.Claim, naming.EventSettingIgnored, "volumeAttributesClassName %s does not apply, as a shared volume has no attributes. To tune its disk, an administrator sets a class of the backend's driver on the backend claim %s",
			*p.Claim.Spec.VolumeAttributesClassName, p.Server)
	}
	if state := p.State(); p.handedOver() && state.Fault() && (p.Claim != nil || state.Reason != volume.Damaged) && p.lasted("fault", patienceWith(state)) {
		p.warn(p.subject(), naming.EventNotServing, "%s", state.Message)
	}
	return nil
}

// patienceWith allows for Kubernetes' warning about every disk that has yet to leave its last node, which is part of a normal move.
func patienceWith(state volume.State) time.Duration {
	if state.Reason == volume.ServerStuck && strings.Contains(state.Message, "Multi-Attach error") {
		return detachPatience
	}
	return faultPatience
}

// stageOf counts what a new server has got from its backend and from Kubernetes.
func stageOf(o volume.Objects) (stage int) {
	pod := o.Pod()
	for _, got := range []bool{o.Bound(), pod != nil, pod != nil && pod.Spec.NodeName != "", o.Serves()} {
		if got {
			stage++
		}
	}
	return stage
}

// reportProgress tells a waiting claim each cause once, and again whenever an attempt times out.
func (p *pass) reportProgress() []action {
	for _, ignored := range p.request.Ignored {
		p.warn(p.Claim, naming.EventSettingIgnored, "%s", ignored)
	}
	if p.saveErr != nil {
		p.blocked("%s", cannotSave(naming.Volume(p.Server), p.saveErr))
	}
	state := cmp.Or(p.request.Obstacle, p.obstacle, p.State())
	if state.Reason == volume.ServerUnschedulable && len(p.suitableNodes()) == 0 {
		state.Message = noMatchingNodes + ": " + state.Message
	}
	state.Message, p.stage = podSuffix.ReplaceAllString(state.Message, "$1")+p.adviseKeptDisks(state), stageOf(p.Objects)
	failed := notice{subject: p.Claim, warning: true, reason: naming.EventProvisioningFailed, message: state.Message, cause: state.Reason}
	patience := reportDelay
	if state.Reason == volume.BackendFailed || state.Reason == volume.ServerStuck {
		patience = retryTime
	}
	if state.Fault() && p.lasted("fault", patience) {
		p.notices = append(p.notices, failed)
	}

	timeout := p.environment.AttemptTimeout
	stalled := p.lasted(fmt.Sprint("stage ", p.stage, " after ", p.delays, " delays"), timeout)
	// In a burst a claim waits its turn at every stage, and is not slow while those that were asked for with it move on.
	queued := !state.Fault() && p.lastPeer.askedAt.Before(p.askedAt.Add(timeout)) && !p.elapsed(p.lastPeer.at, timeout)
	if !stalled || queued || (p.Serves() && !state.Fault()) {
		return nil
	}
	switch {
	case !p.Bound() && state.Reason != volume.Refused:
		// The first words are 0.11's, which people search for.
		failed.message, failed.cause = fmt.Sprintf("timed out waiting for PVC{%s} to bind: %s", p.Server, state.Message), "TimedOut"
	case !state.Fault():
		// A first pull of the image, or the attachment of a cloud disk, can take this long.
		failed = notice{subject: p.Claim, reason: naming.EventProvisioningSlow, message: "still waiting: " + state.Message}
	}
	return []action{event(failed.subject, failed.warning, failed.reason, "%s", failed.message), note("count the delay", func(a *actor) {
		a.delays++
		a.Metrics.Reported(failed.reason, string(failed.cause))
	})}
}
