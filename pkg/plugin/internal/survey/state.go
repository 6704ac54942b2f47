package survey

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// The states that a server's objects alone do not show. All but Unknown are faults.
const (
	Unknown  volume.Reason = "Unknown"
	Blocked  volume.Reason = "Blocked"
	Damaged  volume.Reason = "Damaged"
	Stopped  volume.Reason = "Stopped"
	NodeLost volume.Reason = "NodeLost"
)

// State is the server's state, unless the claim knows better.
func (v *Volume) State() volume.State {
	switch {
	case v.Claim.Status.Phase == corev1.ClaimLost:
		return volume.State{Reason: Damaged, Message: fmt.Sprintf("PV %s is gone or is another claim's; see kubectl nfsrwx orphans for the disk", v.Claim.Spec.VolumeName)}
	case v.Claim.Status.Phase != corev1.ClaimBound:
		return v.stateBeforeBinding()
	case v.Objects == nil:
		return volume.State{Reason: Unknown, Message: "the claim is bound, and its server cannot be seen; its events tell of any fault"}
	}
	o := v.Objects
	if o.Backend == nil || o.Deployment == nil || o.Service == nil || o.Backend.DeletionTimestamp != nil {
		return volume.State{Reason: Damaged, Message: cmp.Or(v.warningSince(time.Time{}, events.RepairBlocked), fmt.Sprintf(
			"the backend claim, Deployment or Service %s is missing. The daemon makes it again; if it does not, run kubectl nfsrwx doctor", o.Server))}
	}
	if *o.Deployment.Spec.Replicas == 0 && volume.ParkedFor(o.Deployment) == "" {
		return volume.State{Reason: Stopped, Message: fmt.Sprintf(
			"the server was scaled to 0. Start it: kubectl scale -n %s deployment/%s --replicas=1", o.Server.Namespace, o.Server.Name)}
	}
	state := o.State()
	if pod := o.Pod(); pod != nil && state.Reason == volume.Starting {
		if message := v.warningSince(volume.PodCondition(pod, corev1.PodReady).LastTransitionTime.Time, events.NodeLost); message != "" {
			return volume.State{Reason: NodeLost, Message: message}
		}
	}
	return state
}

func (v *Volume) stateBeforeBinding() volume.State {
	if o := v.Objects; o != nil && o.Backend != nil {
		// While an object is missing, the daemon's event may say why.
		if state := o.State(); state.Fault() || (state.Reason != volume.Serving && o.Deployment != nil && o.Service != nil) {
			return state
		}
	}
	if message := v.warningSince(time.Time{}, events.ProvisioningFailed, events.RestoreWaiting); message != "" {
		return volume.State{Reason: Blocked, Message: message}
	}
	return volume.State{Reason: volume.Starting, Message: "the claim is not bound yet"}
}

func (v *Volume) warningSince(since time.Time, reasons ...string) string {
	var warnings volume.Objects
	for _, event := range v.Events {
		if event.Type == corev1.EventTypeWarning {
			warnings.Warnings = append(warnings.Warnings, event)
		}
	}
	return warnings.WarningSince(since, reasons...)
}

// AdviseRollout says how a server that is still OpenEBS's is replaced.
func AdviseRollout(claim *corev1.PersistentVolumeClaim) string {
	return fmt.Sprintf("the server is still OpenEBS's, and only the daemon can stop that safely. To have it replaced: kubectl annotate -n %s pvc %s %s=auto",
		claim.Namespace, claim.Name, naming.AnnotationRollout)
}
