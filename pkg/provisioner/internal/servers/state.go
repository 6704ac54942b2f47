package servers

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
)

// publishState keeps the volume's state on its claim and its guests', which is all that a tenant may read.
func (p *pass) publishState() (actions []action) {
	publish := func(claim *corev1.PersistentVolumeClaim, change *patch.Patch) {
		actions = append(actions, updateIfChanged("write the state on "+describe(claim), claim, change)...)
	}
	if p.claimIsBound() {
		publish(p.Claim, p.withState(patch.Of(p.Claim)))
		// Most claims that are deleted have gone by then.
		if state := (volume.State{Reason: volume.Serving}).OfClaim(p.Claim, p.PV); state.Fault() && p.lasted("claim deleting", faultPatience) {
			p.warn(p.Claim, naming.EventClaimDeleting, "%s", state.Message)
		}
	}
	for _, guest := range p.Guests {
		publish(guest, patch.Of(guest).Ensure(guest, map[string]string{naming.AnnotationState: p.stateForTenants().Annotation()}, nil))
	}
	return actions
}

func (p *pass) withState(change *patch.Patch) *patch.Patch {
	state := p.stateForTenants()
	if p.Claim.DeletionTimestamp != nil && p.lasted("claim deleting", faultPatience) {
		state = state.OfClaim(p.Claim, p.PV)
	}
	return change.Ensure(p.Claim, map[string]string{naming.AnnotationState: state.Annotation()}, nil)
}

// stateForTenants is empty if the daemon cannot see the server either.
func (p *pass) stateForTenants() volume.State {
	if p.unwatched {
		return volume.State{}
	}
	state := p.State()
	if message := p.waiting.message(); state.Reason == volume.Serving && message != "" {
		state = volume.State{Reason: volume.PluginMissing, Message: message}
	}
	// The steps of a normal start would each cost a write.
	if !state.Fault() {
		state.Message = ""
	}
	// These causes are known only to other steps.
	for _, n := range p.notices {
		switch {
		case n.reason == naming.EventNodeLost && state.Reason == volume.Starting:
			state = volume.State{Reason: volume.NodeLost, Message: n.message}
		case n.reason == naming.EventRepairBlocked && state.Reason == volume.Damaged, n.reason == naming.EventMoveHeld && state.Reason == volume.Starting:
			state.Message = n.message
		}
	}
	state.Message = events.Plain(podSuffix.ReplaceAllString(state.Message, "$1"))
	return state
}
