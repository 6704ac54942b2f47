package reconciler

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// gated has the pods born with the gate, and the server's node noted.
func gated(o *facts) {
	o.Deployment.Spec.Template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: naming.Gate}}
	o.Backend.Annotations[naming.AnnotationMountedOn] = "b/p/a"
}

func gatedInUse() facts {
	o := inUse()
	gated(&o)
	return o
}

func TestDecisionsToInstallTheGate(t *testing.T) {
	paused := all(unattached, onPod(naming.AnnotationUnattached, "8:16 first"), onDeployment(naming.AnnotationGating, "true"), func(o *facts) { o.Deployment.Spec.Paused, o.Deployment.Status.Replicas = true, 1 })
	decideEach(t, inUse, map[string]row{
		"a disk with no attachment gets it": {given: when(unattached, onPod(naming.AnnotationUnattached, "8:16 first")), does: "confirm that node a has no attachment for the disk; pause Deployment, and add the gate"},
		"an attached one needs none":        {given: when(unattached, fencing), after: time.Minute},
		"the ReplicaSet follows":            {given: when(paused), does: "add the gate to the ReplicaSet"},
		"then the Deployment resumes":       {given: when(paused, func(o *facts) { o.Deployment.Status.UpdatedReplicas = 1 }), does: "resume Deployment"},
		"no pause lasts":                    {given: when(paused), after: gatingPatience, does: "resume Deployment"},
	})
}

func TestDecisionsToOpenTheGate(t *testing.T) {
	const clears, notes = "note that no node has the disk", "note that pod server may have the disk"
	const opens = "confirm that PVC is unchanged; " + notes
	next := func(o *facts) {
		o.Pods[0].UID = "next"
		o.Pods[0].Spec, o.Pods[0].Status = corev1.PodSpec{SchedulingGates: o.Deployment.Spec.Template.Spec.SchedulingGates}, corev1.PodStatus{}
	}
	ended := func(phase corev1.PodPhase) edit {
		return func(o *facts) {
			o.Pods = append(o.Pods, &corev1.Pod{ObjectMeta: *o.Pods[0].ObjectMeta.DeepCopy(), Spec: corev1.PodSpec{NodeName: "a"}, Status: corev1.PodStatus{Phase: phase}})
			o.Pods[1].Name, o.Pods[1].UID, o.Pods[1].DeletionTimestamp = "last", "p", &metav1.Time{Time: start}
		}
	}
	decideEach(t, gatedInUse, map[string]row{
		"the server's node is noted":                   {given: when(onBackend(naming.AnnotationMountedOn, "")), does: notes},
		"with no note the next pod is noted":           {given: when(next, onBackend(naming.AnnotationMountedOn, "")), does: opens},
		"a backup's note does not count":               {given: when(next, onBackend(naming.AnnotationMountedOn, "other/p/a")), does: opens},
		"a server that has ended has let go":           {given: when(next, ended(corev1.PodSucceeded)), does: clears},
		"an older one's end shows nothing":             {given: when(next, ended(corev1.PodSucceeded), func(o *facts) { o.Pods[1].UID = "older" })},
		"only a noted pod's gate opens":                {given: when(next, onBackend(naming.AnnotationMountedOn, "b/next/")), does: "open the gate of pod server"},
		"if it goes unseen, it may have run":           {given: when(next, onBackend(naming.AnnotationMountedOn, "b/p/")), after: time.Hour, says: says("MoveHeld: vanished while no daemon ran")},
		"if it was watched, it has not":                {given: when(next, onBackend(naming.AnnotationMountedOn, "b/p/"), func(o *facts) { o.steps.Began = map[string]time.Time{"watching p": start} }), does: clears},
		"one that vanished gets time":                  {given: when(next), after: cleanUpTime - time.Second},
		"on a node that reports":                       {given: when(next), after: cleanUpTime, does: clears},
		"a silent node holds it for ever":              {given: when(next, unreachable), after: time.Hour, says: says("MoveHeld: may still have the disk mounted")},
		"also if Kubernetes failed its pod":            {given: when(next, unreachable, ended(corev1.PodFailed)), after: time.Hour, says: says("MoveHeld: may still have the disk mounted")},
		"one that is off does not":                     {given: when(next, tainted(naming.TaintShutdown)), does: "confirm that node a is down; " + clears},
		"a deleted Node is no proof, with no pod left": {given: when(next, nodeDeleted), after: 5 * time.Second, does: "confirm that node a is deleted; hold the next server back"},
	})
}
