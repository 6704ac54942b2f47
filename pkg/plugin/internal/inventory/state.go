package inventory

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Unknown is the state of a bound claim whose server the user may not see, and on which the daemon has written no state. It is no fault.
const Unknown volume.Reason = "Unknown"

// State returns the volume's own fault, or else that of a pod that cannot mount it.
func (v *Volume) State() volume.State {
	state := v.ownState()
	if v.mountFault != "" && (state.Reason == volume.Serving || state.Reason == Unknown) {
		return volume.State{Reason: MountFailed, Message: v.mountFault}
	}
	// A tenant cannot tell a guest's claim from another, and has the daemon's word.
	if v.IsGuest || v.Objects == nil {
		return state
	}
	return state.OfClaim(v.Claim, v.PV)
}

// needsPublishedState is true if the user cannot see the server, or the daemon knows what its objects do not show.
func (v *Volume) needsPublishedState() bool {
	published := volume.PublishedState(v.Claim).Reason
	return v.Claim.Status.Phase == corev1.ClaimBound && (v.Objects == nil || published == volume.PluginMissing || (v.Objects.Pooled() && (published == volume.Damaged || published == volume.NodeLost)))
}

// ownState returns the state that the daemon reports too, as far as the user may see.
func (v *Volume) ownState() volume.State {
	var o volume.Objects
	switch published := volume.PublishedState(v.Claim); {
	case v.IsGuest && v.PV == nil:
		return volume.State{Reason: volume.Damaged, Message: "the claim is a guest of a volume that has no PV; see kubectl nfsrwx orphans"}
	case v.needsPublishedState() && v.daemonRuns && published.Reason != "":
		return published
	case v.Objects != nil:
		o = *v.Objects
	case v.needsPublishedState() && published.Reason != "":
		return volume.State{Reason: Unknown, Message: "the claim is bound, but its server cannot be seen, and no nfsrwx daemon is running to say how it is. Ask an administrator"}
	case v.needsPublishedState():
		return volume.State{Reason: Unknown, Message: "the claim is bound, but its server cannot be seen, and no nfsrwx daemon has written its state on the claim"}
	}
	o.Claim = v.Claim
	o.ClaimWarnings = slices.DeleteFunc(slices.Clone(v.Events), func(event *corev1.Event) bool { return event.Type != corev1.EventTypeWarning })
	return o.State()
}

// AdviseRollout says how a server that is still OpenEBS's is replaced.
func AdviseRollout(claim *corev1.PersistentVolumeClaim) string {
	return fmt.Sprintf("the server is still OpenEBS's, and only the daemon can stop that safely. If rollouts are manual: kubectl annotate -n %s pvc %s %s=auto",
		claim.Namespace, claim.Name, naming.AnnotationRollout)
}
