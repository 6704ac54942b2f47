package volumes

import (
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// publishState keeps the volume's state on its claim and its guests', which is all that a tenant may read.
func (r report) publishState() (verdict step.Verdict) {
	if r.ClaimIsBound() {
		verdict = step.UpdateIfChanged("write the state on "+step.Describe(r.Claim), r.Claim, r.withState(patch.Of(r.Claim)))
		// Most claims that are deleted have gone by then.
		if state := (volume.State{Reason: volume.Serving}).OfClaim(r.Claim, r.PV); state.Fault() && r.Lasted("claim deleting", step.FaultPatience) {
			verdict = verdict.And(step.Warn(r.Claim, naming.EventClaimDeleting, "%s", state.Message))
		}
	}
	for _, guest := range r.Guests {
		verdict = verdict.And(step.Annotate("write the state on "+step.Describe(guest), guest, naming.AnnotationState, r.stateForTenants().Annotation()))
	}
	return verdict
}

func (r report) withState(change *patch.Patch) *patch.Patch {
	state := r.stateForTenants()
	if r.Claim.DeletionTimestamp != nil && r.Lasted("claim deleting", step.FaultPatience) {
		state = state.OfClaim(r.Claim, r.PV)
	}
	return change.Ensure(r.Claim, map[string]string{naming.AnnotationState: state.Annotation()}, nil)
}

func (r report) stateForTenants() volume.State {
	if r.server.Unwatched {
		return volume.State{}
	}
	return ForTenants(r.state, r.decided.Notices)
}

// ForTenants adds to a state the causes that only the steps know.
func ForTenants(state volume.State, notices []step.Notice) volume.State {
	// The steps of a normal start would each cost a write.
	if !state.Fault() {
		state.Message = ""
	}
	for _, n := range notices {
		switch {
		case n.Reason == naming.EventPluginMissing && state.Reason == volume.Serving:
			state = volume.State{Reason: volume.PluginMissing, Message: n.Message}
		case n.Reason == naming.EventNodeLost && state.Reason == volume.Starting:
			state = volume.State{Reason: volume.NodeLost, Message: n.Message}
		case n.Reason == naming.EventRepairBlocked && state.Reason == volume.Damaged, n.Reason == naming.EventMoveHeld && state.Reason == volume.Starting:
			state.Message = n.Message
		}
	}
	state.Message = events.Plain(podSuffix.ReplaceAllString(state.Message, "$1"))
	return state
}
