package volumes

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// retryTime is for faults that we know from an event, which does not say that the next try succeeded.
const retryTime = 7 * time.Second

// tellStatus tells the claim why it waits or is not served, and reports what is kept with no claim.
func (r report) tellStatus() step.Verdict {
	if r.decided.Ended {
		return step.Nothing
	}
	verdict := r.reportOrphans()
	if r.memory.Request != nil && r.PV == nil && r.ClaimWaits() {
		return verdict.And(r.reportProgress())
	}
	if r.ClaimIsBound() && ptr.Deref(r.Claim.Spec.VolumeAttributesClassName, "") != "" {
		verdict = verdict.And(step.Warn(r.Claim, naming.EventSettingIgnored, "volumeAttributesClassName %s does not apply, as a shared volume has no attributes. To tune its disk, an administrator sets a class of the backend's driver on the backend claim %s",
			*r.Claim.Spec.VolumeAttributesClassName, r.Server))
	}
	if state := r.state; r.handedOver() && state.Reason != "" && state.Fault() && (r.Claim != nil || state.Reason != volume.Damaged) && r.Lasted("fault", servers.PatienceWith(state)) {
		return verdict.And(step.Warn(r.Subject, naming.EventNotServing, "%s", state.Message))
	}
	return verdict
}

// stageOf counts what a new server has got from its backend and from Kubernetes.
func stageOf(o volume.ServerObjects) (stage int) {
	pod := o.Pod()
	for _, got := range []bool{o.Bound(), pod != nil, pod != nil && pod.Spec.NodeName != "", o.Serves()} {
		if got {
			stage++
		}
	}
	return stage
}

// whyWaiting returns the first thing that keeps a new claim from its volume.
func (r report) whyWaiting() volume.State {
	var unsaved volume.State
	if err := r.memory.SaveErr; err != nil {
		unsaved = volume.State{Reason: volume.CreateFailed, Message: cannotSave(r.Record.Volume, err)}
	}
	state := cmp.Or(r.memory.Request.Obstacle, r.decided.Obstacle, r.Pool.Obstacle, unsaved, r.state)
	if state.Reason == volume.ServerUnschedulable && !r.Pooled() && len(r.server.SuitableNodes()) == 0 {
		state.Message = servers.NoMatchingNodes + ": " + state.Message
	}
	state.Message = step.OfAnyPod(state.Message) + r.adviseKeptDisks(state)
	return state
}

// reportProgress tells a waiting claim each cause once, and again whenever an attempt times out.
func (r report) reportProgress() (verdict step.Verdict) {
	m, state := r.memory, r.whyWaiting()
	for _, ignored := range m.Request.Ignored {
		verdict = verdict.And(step.Warn(r.Claim, naming.EventSettingIgnored, "%s", ignored))
	}
	verdict.Stage = stageOf(r.ServerObjects)
	failed := step.Notice{Subject: r.Claim, Warning: true, Reason: naming.EventProvisioningFailed, Message: state.Message, Cause: state.Reason}
	patience := step.ReportDelay
	if state.Reason == volume.BackendFailed || state.Reason == volume.ServerStuck {
		patience = retryTime
	}
	if state.Fault() && r.Lasted("fault", patience) {
		verdict.Notices = append(verdict.Notices, failed)
	}
	timeout := r.Environment.AttemptTimeout
	stalled := r.Lasted(fmt.Sprint("stage ", verdict.Stage, " after ", m.Delays, " delays"), timeout)
	// In a burst a claim waits its turn at every stage, and is not slow while those that were asked for with it move on.
	queued := !state.Fault() && r.LastPeer.AskedAt.Before(m.AskedAt.Add(timeout)) && !r.Elapsed(r.LastPeer.At, timeout)
	switch {
	case !stalled || queued || (r.Serves() && !state.Fault()):
		return verdict
	case !r.Bound() && state.Reason != volume.Refused:
		// The first words are the former provisioner's, which people search for.
		failed.Message, failed.Cause = fmt.Sprintf("timed out waiting for PVC{%s} to bind: %s", r.Server, state.Message), "TimedOut"
	case !state.Fault():
		// A first pull of the image, or the attachment of a cloud disk, can take this long.
		failed = step.Notice{Subject: r.Claim, Reason: naming.EventProvisioningSlow, Message: "still waiting: " + state.Message}
	}
	return verdict.Then(step.Event(failed.Subject, failed.Warning, failed.Reason, "%s", failed.Message), step.Note("count the delay", func(a *step.Actor) {
		m.Delays++
		a.Metrics.Reported(failed.Reason, string(failed.Cause))
	}))
}
