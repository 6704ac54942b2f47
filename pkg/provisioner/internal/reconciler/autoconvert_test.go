package reconciler

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

func TestDecisionsToConvertUnasked(t *testing.T) {
	const orders = "take the turn to restart; order the conversion to csi; note the order"
	runsFor := func(age time.Duration) edit {
		return func(o *facts) {
			running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(start.Add(-age))}}
			o.Pods[0].Status.ContainerStatuses = []corev1.ContainerStatus{{Name: naming.ServerContainer, Ready: true, State: running}}
		}
	}
	base := func() facts {
		o := inUse()
		o.environment.AutoConvert, o.environment.AutoRollout, o.environment.NodePlugin = true, true, true
		for _, node := range o.ofServer.Nodes {
			node.Labels[corev1.LabelOSStable], node.Labels[naming.LabelPlugin] = "linux", "true"
		}
		runsFor(time.Hour)(&o)
		return o
	}
	noPlugin := func(o *facts) { delete(o.ofServer.Nodes[1].Labels, naming.LabelPlugin) }
	decideEach(t, base, map[string]row{
		"it is ordered":                     {does: orders},
		"unless it is turned off":           {given: when(func(o *facts) { o.environment.AutoConvert = false })},
		"or the volume was converted back":  {given: when(onBackend(naming.AnnotationAutoConvert, "false"), recorded)},
		"or is restarted by hand":           {given: when(onBackend(naming.AnnotationRollout, "manual"), recorded)},
		"one at a time":                     {given: when(func(o *facts) { o.ofServer.Turn.Free = false }), outcome: func(o step.Outcome) bool { return o.WantsTurn }},
		"not while clients may yet reclaim": {given: when(runsFor(time.Minute)), next: 30 * time.Second},
		"nor a server that is down":         {given: when(notReady)},
		"a refusal is not repeated at once": {given: when(func(o *facts) { o.server.ConvertedAt = start }), after: reconvertInterval - time.Second},
		"every node needs the plugin":       {given: when(noPlugin), after: pluginPatience, says: says("NotConverted: lack this release's node plugin")},
		"but not one of Windows":            {given: when(noPlugin, func(o *facts) { o.ofServer.Nodes[1].Labels[corev1.LabelOSStable] = "windows" }), does: orders},
		"an obstacle is named":              {given: when(func(o *facts) { o.PV.Finalizers = []string{"example.com/x"} }), after: pluginPatience, says: says("NotConverted: example.com/x")},
		"a PV made by hand needs the old kind": {
			given: when(func(o *facts) { o.ofVolume.HandMade = []*corev1.PersistentVolume{newDisk("copy", "")} }), says: says("NotConverted: PV copy was made by hand"),
		},
		"so do clients outside the cluster": {given: when(func(o *facts) { o.Service.Spec.Type = corev1.ServiceTypeNodePort }), says: says("NotConverted: leads out of the cluster")},
	})
}
