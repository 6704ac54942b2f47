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
)

// The scheduler forgets the pods of a deleted Node at once, and with them the anti-affinity that holds a replacement back.
// Where no attachment does that either, each pod is born with a scheduling gate. We open it once the last node has let go of the disk.

// gatingPatience ends a pause during which something else has changed the template.
const gatingPatience = 30 * time.Second

// installGate restarts no server.
func (p *pass) installGate() []action {
	d := p.Deployment
	switch {
	case d == nil || d.DeletionTimestamp != nil:
		return nil
	case d.Annotations[naming.AnnotationGating] == "":
		if d.Spec.Paused || volume.IsGated(d.Spec.Template.Spec) || volume.IsRestarting(d) || !p.servesUnattached() {
			return nil
		}
		unattached := func(live nodes.Health) bool { return live.Node != nil && nodes.MountsUnattached(live.Node, p.Disk()) }
		return []action{confirmNode(p.Pod().Spec.NodeName, "has no attachment for the disk", unattached), update("pause "+describe(d)+", and add the gate", d, objects.BeginGating(d, true))}
	case objects.IsGatingDone(d), p.failures[p.step.name].message == "" && p.lasted("gating", gatingPatience):
		return []action{update("resume "+describe(d), d, objects.EndGating(d))}
	case !p.elapsed(p.gatedAt, reportDelay):
		return nil
	}
	return []action{write("add the gate to the ReplicaSet", func(ctx context.Context, a *actor) error {
		err := objects.GateReplicaSets(ctx, a.Client.AppsV1().ReplicaSets(p.Server.Namespace), p.Server.Name, volume.IsGated(d.Spec.Template.Spec))
		if err == nil {
			a.gatedAt = a.Clock.Now()
		}
		return err
	})}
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
func (p *pass) noteLastServer(pod *corev1.Pod) []action {
	what, note := "note that no node has the disk", ""
	if pod != nil {
		what, note = "note that "+describe(pod)+" may have the disk", string(p.Backend.UID)+"/"+string(pod.UID)+"/"+pod.Spec.NodeName
	}
	return updateIfChanged(what, p.Backend, patch.Of(p.Backend).Ensure(p.Backend, map[string]string{naming.AnnotationMountedOn: note}, nil))
}

// openGate goes by a note and not by pods alone: those of a deleted Node are removed, also while no daemon runs.
func (p *pass) openGate() []action {
	if p.Backend == nil {
		return nil
	}
	placed := slices.IndexFunc(p.Pods, func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != "" && !volume.Ended(pod) && pod.UID != p.abandoned
	})
	last, node := lastServerOf(p.Backend)
	switch next := p.Pod(); {
	case placed >= 0 && (last != "" || (p.Deployment != nil && volume.IsGated(p.Deployment.Spec.Template.Spec))):
		return p.noteLastServer(p.Pods[placed])
	case node != "":
		return p.awaitLastNode(last, node)
	case last != "":
		return p.followUnplaced(last)
	case placed < 0 && p.watcher == nil && next != nil && volume.IsGated(next.Spec):
		p.since(watching(next.UID))
		return append([]action{confirmUnchanged(p.Backend)}, p.noteLastServer(next)...)
	}
	return nil
}

func watching(pod types.UID) string { return "watching " + string(pod) }

// followUnplaced opens the gate of the pod in the note. If that vanishes, only a daemon that was watching knows that it never ran.
func (p *pass) followUnplaced(uid types.UID) []action {
	i := slices.IndexFunc(p.Pods, func(pod *corev1.Pod) bool { return pod.UID == uid })
	if _, seen := p.began[watching(uid)]; i < 0 && !seen {
		return p.blocked("the last server's pod vanished while no daemon ran, and may still run on a node that was deleted, so the next one waits. Once you know that no node has the disk mounted: kubectl annotate -n %s pvc %s %s-",
			p.Server.Namespace, p.Server.Name, naming.AnnotationMountedOn)
	}
	switch p.since(watching(uid)); {
	case i < 0:
		return p.noteLastServer(nil)
	case p.Pods[i].Spec.NodeName != "":
		return p.noteLastServer(p.Pods[i])
	case !volume.IsGated(p.Pods[i].Spec):
		return nil
	}
	change := patch.Of(p.Pods[i])
	change.Spec.Gates = objects.Gate(false)
	return []action{update("open the gate of "+describe(p.Pods[i]), p.Pods[i], change)}
}

func (p *pass) awaitLastNode(last types.UID, node string) []action {
	health, watcher := p.health[node], p.watcher
	// Kubernetes itself marks the pods of a lost node as failed.
	ended := func(pod *corev1.Pod) bool {
		return (pod.UID == last || pod == watcher) && pod.Spec.NodeName == node && (pod.Status.Phase == corev1.PodSucceeded || (volume.Ended(pod) && !health.InDoubt()))
	}
	p.lookAgain(nodeCheckInterval)
	switch {
	case p.isVouchedDown(node), watcher != nil && ended(watcher), watcher == nil && slices.ContainsFunc(p.Pods, ended) && !health.InDoubt():
		return p.noteLastServer(nil)
	case p.isDown(node):
		return append([]action{confirmDown(node)}, p.noteLastServer(nil)...)
	case health.Node == nil:
		return p.holdBack(node)
	case watcher != nil || p.Pod() == nil && health.InDoubt():
		return nil
	case health.InDoubt():
		return p.blocked("node %s does not report, and may still have the disk mounted, so the next server waits. Once you know that the node is off: %s", node, outOfServiceCommand(node))
	// The pod was deleted by force, or ended while no daemon ran.
	case p.lasted("last node is well", cleanUpTime):
		return p.noteLastServer(nil)
	}
	return nil
}
