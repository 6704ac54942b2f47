package reconciler

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

func TestDecisionsToReplaceAnOverlookedPod(t *testing.T) {
	picky := func(o *facts) {
		o.ofVolume.Class.Parameters["serverAffinity"] = "podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}"
		record, _ := volume.ReadRecord(o.Backend)
		record.Settings, _, _ = settings.Resolve(o.environment.Defaults, o.ofVolume.Class, nil)
		o.Backend.Annotations[naming.AnnotationSettings], o.Deployment = record.SettingsJSON(), objects.Deployment(record, image)
		all(withPod, recorded)(o)
	}
	unscheduled, overlooked := func(o *facts) { o.Pods[0].Spec.NodeName = "" }, func(o *facts) { o.server.Overlooked = "p" }
	predecessor := func(o *facts) {
		last := o.Pods[0].DeepCopy()
		last.UID, last.Spec.NodeName, last.Status.PodIP, last.DeletionTimestamp = "last", "a", "", new(metav1.NewTime(start))
		o.Pods = append(o.Pods, last)
	}
	decideEach(t, inUse, map[string]row{
		"a pod that waits for the last is noted":          {given: when(picky, unscheduled, predecessor), does: "note that the next pod waits for the last"},
		"and replaced once that has gone":                 {given: when(picky, unscheduled, overlooked), after: time.Second, does: "stop pod server"},
		"one that its own rules keep out is left alone":   {given: when(picky, unscheduled), after: 5 * time.Second},
		"with our rule alone the scheduler needs no help": {given: when(notReady, unscheduled, predecessor)},
	})
}

func TestDecisionsToTellAServer(t *testing.T) {
	slowToStart := all(notReady, func(o *facts) {
		o.Pods[0].Status.ContainerStatuses = []corev1.ContainerStatus{{Started: new(false), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	})
	ovn := func(o *facts) {
		o.ofServer.Nodes[0].Annotations = map[string]string{"k8s.ovn.org/node-id": "4", "k8s.ovn.org/node-subnets": `{"default":"10.130.2.0/23"}`}
	}
	decideEach(t, inUse, map[string]row{
		"most servers start with no word from the daemon": {given: when(slowToStart), after: 9 * time.Second},
		"one that waits may not take another disk":        {given: when(slowToStart), after: 10 * time.Second, does: "forbid pod server to initialise a disk"},
		"and that stands": {given: when(slowToStart, onPod(naming.AnnotationInitialise, "no")), after: time.Minute},
		"under OVN a server is told its node's addresses": {given: when(ovn), does: "tell pod server its node's addresses"},
		"which include the join address":                  {given: when(ovn, onPod(naming.AnnotationOwnNode, "100.64.0.4,fd98::4,10.130.2.2"))},
		"a disk of the first release gets its owner": {given: when(func(o *facts) { delete(o.Disks[0].Annotations, naming.AnnotationOwner) }),
			does: "note on disk disk-b which cluster may delete it"},
	})
}

func TestDecisionsOnTheDaemonsKey(t *testing.T) {
	renewed := func(o *facts) { o.ofServer.DaemonKey = "new" }
	decideEach(t, inUse, map[string]row{
		"a pod learns a new one": {given: when(renewed, onPod(naming.AnnotationDaemonKey, "old")), does: "tell pod server the daemon's key"},
		"also while its volume is being deleted": {
			given: when(renewed, onPod(naming.AnnotationDaemonKey, "old"), released), does: "tell pod server the daemon's key; look for pods that use the volume",
		},
		"once":                             {given: when(renewed, onPod(naming.AnnotationDaemonKey, "new"))},
		"a server from before keys cannot": {given: when(renewed, onPod(naming.AnnotationDaemonKey, ""))},
		"a command has none to tell":       {given: when(onPod(naming.AnnotationDaemonKey, "old"))},
	})
}
