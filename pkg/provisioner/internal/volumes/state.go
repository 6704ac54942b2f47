package volumes

import (
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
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
	switch {
	case r.isUnwatched():
		return volume.State{}
	// The pool has yet to be looked at.
	case r.state.Reason == "" && r.Claim != nil:
		return volume.PublishedState(r.Claim)
	}
	return step.ForTenants(r.state, r.decided.Notices)
}
