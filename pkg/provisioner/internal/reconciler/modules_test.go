package reconciler

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

func TestDecisionsOnANodeThatLacksAModule(t *testing.T) {
	const warnsOthers = "keep kernel servers off node a"
	const moves, readmits = warnsOthers + "; stop pod server; event NodeAvoided", "let kernel servers onto node a"
	lacking := all(failing, func(o *facts) {
		o.Pods[0].Status.ContainerStatuses[0].LastTerminationState.Terminated.Message = serverapi.LacksModule("nfsd")
	})
	marked := func(node int) edit {
		return func(o *facts) { o.ofServer.Nodes[node].Labels[naming.LabelLacksModule] = "1" }
	}
	cordoned := func(o *facts) { o.ofServer.Nodes[1].Spec.Unschedulable = true }
	unschedulable := func(o *facts) {
		o.Pods[0].Spec.NodeName = ""
		o.Pods[0].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}
	}
	onlyOn := func(o *facts) {
		o.Disks[0].Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{"a"}}},
		}}}}
	}
	unattached := func(o *facts) {
		o.Disks[0].Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "iscsi"}
		retained(o.Disks[0])
	}
	running := func(o *facts) {
		o.Pods[0].Status.ContainerStatuses[0].State.Running = &corev1.ContainerStateRunning{}
	}
	readmitted := func(o *facts) { o.server.ReadmittedAt = start }
	const soon = 2 * time.Second
	decideEach(t, inUse, map[string]row{
		"the server leaves":                  {given: when(lacking), after: soon, does: moves},
		"but not for another fault":          {given: when(failing), after: soon},
		"nor while it runs again":            {given: when(lacking, running), after: soon},
		"nor for a node that is no better":   {given: when(lacking, marked(1)), after: soon},
		"or cannot reach the disk":           {given: when(lacking, onlyOn), after: soon, does: warnsOthers},
		"nor if two nodes could mount that":  {given: when(lacking, unattached), after: soon, does: warnsOthers},
		"the others are warned once":         {given: when(lacking, onlyOn, marked(0)), after: soon},
		"nor while its repair is paused":     {given: when(lacking, onPV(naming.AnnotationPauseRepair, "true"), recorded), after: soon},
		"nor soon after it has come back":    {given: when(lacking, readmitted), after: soon},
		"one that stays has a fix":           {given: when(lacking, cordoned), after: step.FaultPatience, says: says("NotServing: clone the claim into a class with serverType ganesha")},
		"its only node is let in at once":    {given: when(unschedulable, marked(0), cordoned), does: readmits},
		"while another may take it, not yet": {given: when(unschedulable, marked(0)), after: 9 * time.Second},
		"but if that has no room":            {given: when(unschedulable, marked(0)), after: step.FaultPatience, does: readmits, says: says("NotServing: no node can run")},
		"and then not again at once":         {given: when(unschedulable, marked(0), readmitted), after: step.FaultPatience, says: says("NotServing: no node can run")},
		"a node that is no use stays marked": {given: when(unschedulable, marked(1), onlyOn), after: step.FaultPatience, says: says("NotServing: no node can run")},
	})
	decideEach(t, asked, map[string]row{
		"a new one has another fix": {given: when(starting, onPod(naming.AnnotationInitialise, "c"), lacking, cordoned, func(o *facts) { o.server.RestartedAt = start }), after: soon,
			says: says("ProvisioningFailed: create the claim again in a class with serverType ganesha")},
	})
}
