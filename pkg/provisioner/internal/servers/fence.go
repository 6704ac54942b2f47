package servers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

const (
	// probeInterval applies only to servers on a node that is in doubt, and an answer counts for probeLifetime.
	probeInterval, probeLifetime = 2 * time.Second, 5 * time.Second
	// silencePatience is how long a server on an unreachable node must be silent before its attachment is relied on.
	silencePatience = time.Minute
	// scaleDownPatience is how long the old ReplicaSet gets to scale down. Until then it would replace the pod from the old template.
	scaleDownPatience = 3 * time.Second
)

// probe is what a server pod's address last did with a connection.
type probe struct {
	pod   types.UID
	reply serverpod.Reply
	at    time.Time
}

// attachment is whether a VolumeAttachment guarded the disk.
type attachment struct {
	guards bool
	at     time.Time
}

// suspect returns a server pod on a node that is in doubt, or nil. One that is being deleted counts too:
// on a dead node that never ends, and it holds its replacement back.
func (p *pass) suspect() *corev1.Pod {
	for _, pod := range p.Pods {
		health, placed := p.health[pod.Spec.NodeName]
		if placed && p.Disk() != nil && !volume.Ended(pod) && pod.UID != p.abandoned &&
			(health.Node == nil || health.WhyOff() != "" || health.Unreachable() || (health.Overdue && p.movesFast())) {
			return pod
		}
	}
	return nil
}

func (p *pass) backendFences() bool { return nodes.Fences(p.Disk(), p.environment.FencingDrivers) }

func (p *pass) movesFast() bool {
	return p.live.Failover == settings.Fast || (p.live.Failover == settings.Auto && p.backendFences())
}

func (p *pass) probeServer() []action {
	pod := p.suspect()
	if pod == nil || (p.probe.pod == pod.UID && !p.elapsed(p.probe.at, probeInterval)) {
		return nil
	}
	return p.ask("probe the server", func(ctx context.Context) func(*memory, time.Time) {
		reply := serverpod.Probe(ctx, pod)
		return func(m *memory, now time.Time) { m.probe = probe{pod.UID, reply, now} }
	})
}

// fence moves a server off a dead node. Servers tolerate such nodes for ever, so nothing else does.
func (p *pass) fence() []action {
	pod := p.suspect()
	if p.nodeInDoubt = pod != nil; pod == nil {
		return nil
	}
	node, health := pod.Spec.NodeName, p.health[pod.Spec.NodeName]
	proof, proves := health.WhyOff(), func(live nodes.Health) bool { return live.WhyOff() != "" }
	if health.Node == nil && p.live.Failover != settings.Fast && !p.backendFences() && p.canLeave(node) {
		if !p.isVouchedDown(node) {
			return p.holdBack(node)
		}
		proof, proves = "was deleted, and an administrator has confirmed that it is off", isDeleted
	}
	if p.probe.pod != pod.UID || p.now.Sub(p.probe.at) > probeLifetime {
		return nil
	}
	switch {
	// A server that accepts connections is alive, whatever anyone says of its node.
	case proof != "" && p.probe.reply == serverpod.Accepted:
		return p.blocked("node %s %s, but the server's address still accepts connections, so the server is not moved. Power the node off. If it is off, a mesh sidecar in the nfsrwx daemon's pod may be answering; remove that", node, proof)
	case proof == "" && p.probe.reply != serverpod.Silent:
		return nil
	case !p.canLeave(node) && (proof != "" || health.Unreachable() || health.Node == nil):
		return p.blocked("node %s is down, and no other node can reach the volume's disk, %s. The volume serves again when the node is back", node, p.Disk().Name)
	case !p.canLeave(node):
		return nil
	case proof != "":
		return p.force(pod, proof, proves)
	case health.Silent() && p.movesFast() && !p.mostNodesOverdue:
		if guarded, actions := p.isGuarded(node); p.live.Failover == settings.Fast || guarded {
			return p.force(pod, "has missed its heartbeat and its server does not answer", nodes.Health.Silent)
		} else if actions != nil {
			return actions
		}
	}
	if health.Unreachable() {
		return p.relyOnAttachment(pod)
	}
	return nil
}

// force moves a server whose node is down, or will be fenced by the backend. The pod goes last, so that a crash repeats every action.
func (p *pass) force(pod *corev1.Pod, why string, stillDown func(nodes.Health) bool) []action {
	actions := []action{confirmNode(pod.Spec.NodeName, "is down", stillDown), avoidNode(pod, p.Disk())}
	host, deployment := hostName(pod.Spec.NodeName, p.nodes), p.Deployment
	// A new template would push out of the history the one that a failed rollout is undone to.
	if host == "" || deployment == nil || volume.RunsLegacyServer(deployment) || volume.IsRestarting(deployment) {
		return append(actions, p.abandon(pod, why)...)
	}
	if p.briefed != pod.UID {
		return append(actions, briefSuccessor(deployment, pod, serverapi.DeadClient{At: p.now, Host: host}))
	}
	if pod.DeletionTimestamp == nil && !p.lasted("scaling down", scaleDownPatience) {
		return nil
	}
	return append(actions, p.abandon(pod, why)...)
}

func (p *pass) relyOnAttachment(pod *corev1.Pod) []action {
	node := pod.Spec.NodeName
	proof := outOfServiceCommand(node)
	var guarded bool
	var actions []action
	// Silence counts only from when we can trust our view again.
	if p.backendFences() && !p.mostNodesOverdue && p.lasted("silence of "+string(pod.UID), silencePatience) {
		guarded, actions = p.isGuarded(node)
	}
	if guarded {
		return append([]action{confirmNode(pod.Spec.NodeName, "is unreachable", nodes.Health.Unreachable), avoidNode(pod, nil)},
			p.abandon(pod, "is unreachable and the server does not answer. Kubernetes detaches the disk within about 6 minutes, or at once after: "+proof)...)
	}
	p.blocked("node %s is unreachable, but may still be writing to the disk, so the server is not moved. Once you know that the node is off: %s", node, proof)
	return actions
}

// isGuarded reports whether a VolumeAttachment keeps the disk from other nodes, or returns the action that finds out.
func (p *pass) isGuarded(node string) (bool, []action) {
	last, disk := p.attachment, p.Disk()
	if last.guards && p.now.Sub(last.at) < probeLifetime {
		return true, nil
	}
	if !last.guards && !p.elapsed(last.at, silencePatience) {
		return false, nil
	}
	return false, []action{check("look for the disk's attachment", func(ctx context.Context, a *actor) error {
		guards, err := a.Nodes.IsAttached(ctx, disk, node)
		if err == nil {
			a.attachment = attachment{guards, a.Clock.Now()}
		}
		return err
	})}
}

func outOfServiceCommand(node string) string {
	return fmt.Sprintf("kubectl taint node %s %s=nodeshutdown:NoExecute", node, corev1.TaintNodeOutOfService)
}

func confirmNode(node, what string, test func(nodes.Health) bool) action {
	return check("confirm that node "+node+" "+what, func(ctx context.Context, a *actor) error {
		live, err := a.Nodes.ReadHealth(ctx, node)
		if err == nil && !test(live) {
			return errStale
		}
		return err
	})
}

func avoidNode(pod *corev1.Pod, release *corev1.PersistentVolume) action {
	what := "keep servers off node " + pod.Spec.NodeName
	if release != nil {
		what += ", and release the disk"
	}
	return write(what, func(ctx context.Context, a *actor) error { return a.Nodes.Avoid(ctx, pod.Spec.NodeName, release) })
}

// briefSuccessor tells the next server not to wait for the dead node's client. That goes into the template, because
// the kubelet would pass a live pod's annotation on too late. Without it the server merely waits out its grace period.
func briefSuccessor(deployment *appsv1.Deployment, pod *corev1.Pod, dead serverapi.DeadClient) action {
	change := patch.Of(deployment)
	change.Spec.Template = &patch.Template{Metadata: metav1.ObjectMeta{Annotations: map[string]string{naming.AnnotationDeadClient: dead.String()}}}
	return write("tell the next server of the dead client", func(ctx context.Context, a *actor) error {
		a.briefed = pod.UID
		if _, err := a.patch(ctx, deployment, change.JSON()); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot tell the next server of the dead client", "server", a.server)
		}
		return nil
	})
}

// abandon removes a pod without its kubelet's word, which lets the replacement start.
func (p *pass) abandon(pod *corev1.Pod, why string) []action {
	return []action{
		write("abandon "+describe(pod), func(ctx context.Context, a *actor) error {
			options := exactly(pod)
			options.GracePeriodSeconds = new(int64(0))
			if err := a.remove(ctx, pod, options); err != nil {
				return err
			}
			a.abandoned = pod.UID
			a.Metrics.Failovers.Inc()
			return nil
		}),
		event(p.subject(), true, naming.EventFailover, "moving the server, because node %s %s", pod.Spec.NodeName, why),
	}
}

// canLeave reports whether some other node can reach the disk, or the disk is tied to no single node, so that one may be added.
func (p *pass) canLeave(node string) bool {
	disk := p.Disk()
	return slices.ContainsFunc(p.nodes, func(other *corev1.Node) bool { return other.Name != node && volume.Reaches(other, disk) }) ||
		(disk.Spec.Local == nil && disk.Spec.HostPath == nil && !tiedToOneNode(disk, node))
}

// tiedToOneNode reports whether a disk's affinity names the node, under whichever driver's key.
func tiedToOneNode(disk *corev1.PersistentVolume, node string) bool {
	if disk.Spec.NodeAffinity == nil || disk.Spec.NodeAffinity.Required == nil {
		return false
	}
	return slices.ContainsFunc(disk.Spec.NodeAffinity.Required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(slices.Concat(term.MatchExpressions, term.MatchFields), func(rule corev1.NodeSelectorRequirement) bool {
			return rule.Operator == corev1.NodeSelectorOpIn && slices.Equal(rule.Values, []string{node})
		})
	})
}

// hostName returns a name that matches a node's host, with or without its domain, and no other node's. It may be "".
func hostName(node string, all []*corev1.Node) string {
	short, _, _ := strings.Cut(node, ".")
	for _, name := range []string{short, node} {
		if !slices.ContainsFunc(all, func(other *corev1.Node) bool {
			return other.Name != node && strings.HasPrefix(other.Name+".", name+".")
		}) {
			return name
		}
	}
	return ""
}
