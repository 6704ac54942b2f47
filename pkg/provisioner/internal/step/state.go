package step

import (
	"regexp"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
)

var podSuffix = regexp.MustCompile(`(nfs-pvc-[0-9a-f-]{36}|nfs-pool-[0-9a-f]{12})-[a-z0-9]{5,10}-[a-z0-9]{5}\b`)

// OfAnyPod leaves out of a message what tells one server pod from the next, and would make each repeat of a cause look new.
func OfAnyPod(message string) string { return podSuffix.ReplaceAllString(message, "$1") }

// ForTenants adds to a state the causes that only the steps know.
func ForTenants(state volume.State, notices []Notice) volume.State {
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
	state.Message = events.Plain(OfAnyPod(state.Message))
	return state
}
