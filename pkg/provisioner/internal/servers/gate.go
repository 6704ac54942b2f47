package servers

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// The scheduler forgets the pods of a deleted Node at once, and with them the anti-affinity that holds a replacement back.
// Where no attachment does that either, each pod is born with a scheduling gate. We open it once the last node has let go of the disk.

// gatingPatience ends a pause during which something else has changed the template.
const gatingPatience = 30 * time.Second

// installGate restarts no server.
func (s *Server) installGate() step.Verdict {
	d := s.Deployment
	switch {
	case d == nil || d.DeletionTimestamp != nil:
		return step.Nothing
	case d.Annotations[naming.AnnotationGating] == "":
		if d.Spec.Paused || volume.IsGated(d.Spec.Template.Spec) || volume.IsRestarting(d) || !s.servesUnattached() {
			return step.Nothing
		}
		unattached := func(live nodes.Health) bool { return live.Node != nil && nodes.MountsUnattached(live.Node, s.Disk()) }
		return step.Do(confirmNode(s.Pod().Spec.NodeName, "has no attachment for the disk", unattached), step.Update("pause "+step.Describe(d)+", and add the gate", d, objects.BeginGating(d, true)))
	case objects.IsGatingDone(d), s.Failures[gateStep].Message == "" && s.Lasted("gating", gatingPatience):
		return step.Do(step.Update("resume "+step.Describe(d), d, objects.EndGating(d)))
	case !s.Elapsed(s.memory.GatedAt, step.ReportDelay):
		return step.Nothing
	}
	return step.Do(step.Write("add the gate to the ReplicaSet", func(ctx context.Context, a *step.Actor) error {
		err := objects.GateReplicaSets(ctx, a.Client.AppsV1().ReplicaSets(s.Server.Namespace), s.Server.Name, volume.IsGated(d.Spec.Template.Spec))
		if err == nil {
			s.memory.GatedAt = a.Clock.Now()
		}
		return err
	}))
}

// lastServerOf returns the pod that may have the disk mounted, and its node once that is known. The note has the backend claim's UID, so no backup carries it.
func lastServerOf(backend *corev1.PersistentVolumeClaim) (pod types.UID, node string) {
	if backend == nil {
		return "", ""
	}
	if parts := strings.Split(backend.Annotations[naming.AnnotationMountedOn], "/"); len(parts) == 3 && parts[0] == string(backend.UID) {
		return types.UID(parts[1]), parts[2]
	}
	return "", ""
}

func lastNodeOf(backend *corev1.PersistentVolumeClaim) string {
	_, node := lastServerOf(backend)
	return node
}

// noteLastServer takes nil for none.
func (s *Server) noteLastServer(pod *corev1.Pod) step.Verdict {
	what, note := "note that no node has the disk", ""
	if pod != nil {
		what, note = "note that "+step.Describe(pod)+" may have the disk", string(s.Backend.UID)+"/"+string(pod.UID)+"/"+pod.Spec.NodeName
	}
	return step.Annotate(what, s.Backend, naming.AnnotationMountedOn, note)
}

// openGate goes by a note and not by pods alone: those of a deleted Node are removed, also while no daemon runs.
func (s *Server) openGate() step.Verdict {
	if s.Backend == nil {
		return step.Nothing
	}
	placed := slices.IndexFunc(s.Pods, func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != "" && !volume.Ended(pod) && pod.UID != s.memory.Abandoned
	})
	last, node := lastServerOf(s.Backend)
	switch next := s.Pod(); {
	case placed >= 0 && (last != "" || (s.Deployment != nil && volume.IsGated(s.Deployment.Spec.Template.Spec))):
		return s.noteLastServer(s.Pods[placed])
	case node != "":
		return s.awaitLastNode(last, node)
	case last != "":
		return s.followUnplaced(last)
	case placed < 0 && s.Watcher == nil && next != nil && volume.IsGated(next.Spec):
		s.Since(watching(next.UID))
		return step.Do(step.ConfirmUnchanged(s.Backend)).And(s.noteLastServer(next))
	}
	return step.Nothing
}

func watching(pod types.UID) string { return "watching " + string(pod) }

// followUnplaced opens the gate of the pod in the note. If that vanishes, only a daemon that was watching knows that it never ran.
func (s *Server) followUnplaced(uid types.UID) step.Verdict {
	i := slices.IndexFunc(s.Pods, func(pod *corev1.Pod) bool { return pod.UID == uid })
	if _, seen := s.Began[watching(uid)]; i < 0 && !seen {
		return step.Blocked("the last server's pod vanished while no daemon ran, and may still run on a node that was deleted, so the next one waits. Once you know that no node has the disk mounted: kubectl annotate -n %s pvc %s %s-",
			s.Server.Namespace, s.Server.Name, naming.AnnotationMountedOn)
	}
	switch s.Since(watching(uid)); {
	case i < 0:
		return s.noteLastServer(nil)
	case s.Pods[i].Spec.NodeName != "":
		return s.noteLastServer(s.Pods[i])
	case !volume.IsGated(s.Pods[i].Spec):
		return step.Nothing
	}
	change := patch.Of(s.Pods[i])
	change.Spec.Gates = objects.Gate(false)
	return step.Do(step.Update("open the gate of "+step.Describe(s.Pods[i]), s.Pods[i], change))
}

func (s *Server) awaitLastNode(last types.UID, node string) step.Verdict {
	health, watcher := s.Health[node], s.Watcher
	// Kubernetes itself marks the pods of a lost node as failed.
	ended := func(pod *corev1.Pod) bool {
		return (pod.UID == last || pod == watcher) && pod.Spec.NodeName == node && (pod.Status.Phase == corev1.PodSucceeded || (volume.Ended(pod) && !health.InDoubt()))
	}
	s.LookAgain(nodeCheckInterval)
	switch {
	case s.isVouchedDown(node), watcher != nil && ended(watcher), watcher == nil && slices.ContainsFunc(s.Pods, ended) && !health.InDoubt():
		return s.noteLastServer(nil)
	case s.isDown(node):
		return step.Do(confirmDown(node)).And(s.noteLastServer(nil))
	case health.Node == nil:
		return s.holdBack(node)
	case watcher != nil || s.Pod() == nil && health.InDoubt():
		return step.Nothing
	case health.InDoubt():
		return step.Blocked("node %s does not report, and may still have the disk mounted, so the next server waits. Once you know that the node is off: %s", node, outOfServiceCommand(node))
	// The pod was deleted by force, or ended while no daemon ran.
	case s.Lasted("last node is well", cleanUpTime):
		return s.noteLastServer(nil)
	}
	return step.Nothing
}
