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
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const (
	// probeInterval applies only to servers on a node that is in doubt, and an answer counts for probeLifetime.
	probeInterval, probeLifetime = 2 * time.Second, 5 * time.Second
	// silencePatience is how long a server on an unreachable node must be silent before its attachment is relied on.
	silencePatience = time.Minute
	// scaleDownPatience is how long the old ReplicaSet gets to scale down. Until then it would replace the pod from the old template.
	scaleDownPatience = 3 * time.Second
)

// Probe is what a server pod's address last did with a connection.
type Probe struct {
	Pod   types.UID
	Reply serverpod.Reply
	At    time.Time
}

// Attachment is whether a VolumeAttachment guarded the disk.
type Attachment struct {
	Guards bool
	At     time.Time
}

// findSuspect returns a server pod on a node that is in doubt, or nil. One that is being deleted counts too:
// on a dead node that never ends, and it holds its replacement back.
func (s *Server) findSuspect() *corev1.Pod {
	for _, pod := range s.Pods {
		health, placed := s.Health[pod.Spec.NodeName]
		if placed && s.Disk() != nil && !volume.Ended(pod) && pod.UID != s.memory.Abandoned &&
			(health.Node == nil || health.WhyOff() != "" || health.Unreachable() || (health.Overdue && s.movesFast())) {
			return pod
		}
	}
	return nil
}

func (s *Server) backendFences() bool { return nodes.Fences(s.Disk(), s.Environment.FencingDrivers) }

func (s *Server) movesFast() bool {
	return s.Need.Live.Failover == settings.Fast || (s.Need.Live.Failover == settings.Auto && s.backendFences())
}

func (s *Server) probe() step.Verdict {
	pod := s.suspect
	if pod == nil || (s.memory.Probe.Pod == pod.UID && !s.Elapsed(s.memory.Probe.At, probeInterval)) {
		return step.Nothing
	}
	return s.Ask("probe the server", func(ctx context.Context, _ *step.Actor) func(time.Time) {
		reply := serverpod.Probe(ctx, pod)
		return func(now time.Time) { s.memory.Probe = Probe{pod.UID, reply, now} }
	})
}

// fence moves a server off a dead node. Servers tolerate such nodes for ever, so nothing else does.
func (s *Server) fence() step.Verdict {
	pod := s.suspect
	if pod == nil {
		return step.Nothing
	}
	node, health := pod.Spec.NodeName, s.Health[pod.Spec.NodeName]
	whyOff, isOff := health.WhyOff(), func(live nodes.Health) bool { return live.WhyOff() != "" }
	if health.Node == nil && s.Need.Live.Failover != settings.Fast && !s.backendFences() && s.canLeave(node) {
		if !s.isVouchedDown(node) {
			return s.holdBack(node)
		}
		whyOff, isOff = "was deleted, and an administrator has confirmed that it is off", isDeleted
	}
	if s.memory.Probe.Pod != pod.UID || s.Now.Sub(s.memory.Probe.At) > probeLifetime {
		return step.Nothing
	}
	switch {
	// A server that accepts connections is alive, whatever anyone says of its node.
	case whyOff != "" && s.memory.Probe.Reply == serverpod.Accepted:
		return step.Blocked("node %s %s, but the server's address still accepts connections, so the server is not moved. Power the node off. If it is off, a mesh sidecar in the nfsrwx daemon's pod may be answering; remove that", node, whyOff)
	case whyOff == "" && s.memory.Probe.Reply != serverpod.Silent:
		return step.Nothing
	case !s.canLeave(node) && (whyOff != "" || health.Unreachable() || health.Node == nil):
		return step.Blocked("node %s is down, and no other node can reach the volume's disk, %s. The volume serves again when the node is back", node, s.Disk().Name)
	case !s.canLeave(node):
		return step.Nothing
	case whyOff != "":
		return s.force(pod, whyOff, isOff)
	case health.Silent() && s.movesFast() && !s.MostNodesOverdue:
		if guarded, looking := s.isGuarded(node); s.Need.Live.Failover == settings.Fast || guarded {
			return s.force(pod, "has missed its heartbeat and its server does not answer", nodes.Health.Silent)
		} else if !looking.IsSilent() {
			return looking
		}
	}
	if health.Unreachable() {
		return s.relyOnAttachment(pod)
	}
	return step.Nothing
}

// force moves a server whose node is down, or will be fenced by the backend. The pod goes last, so that a crash repeats every action.
func (s *Server) force(pod *corev1.Pod, why string, stillDown func(nodes.Health) bool) step.Verdict {
	verdict := step.Do(confirmNode(pod.Spec.NodeName, "is down", stillDown), avoidNode(pod, s.Disk()))
	host, deployment := hostName(pod.Spec.NodeName, s.Nodes), s.Deployment
	// A new template would push out of the history the one that a failed rollout is undone to.
	if host == "" || deployment == nil || s.runsFormerServer() || volume.IsRestarting(deployment) {
		return verdict.And(s.abandon(pod, why))
	}
	if s.memory.Briefed != pod.UID {
		return verdict.Then(s.briefSuccessor(deployment, pod, serverapi.DeadClient{At: s.Now, Host: host}))
	}
	if pod.DeletionTimestamp == nil && !s.Lasted("scaling down", scaleDownPatience) {
		return step.Nothing
	}
	return verdict.And(s.abandon(pod, why))
}

func (s *Server) relyOnAttachment(pod *corev1.Pod) step.Verdict {
	node := pod.Spec.NodeName
	command := outOfServiceCommand(node)
	var guarded bool
	var looking step.Verdict
	// Silence counts only from when we can trust our view again.
	if s.backendFences() && !s.MostNodesOverdue && s.Lasted("silence of "+string(pod.UID), silencePatience) {
		guarded, looking = s.isGuarded(node)
	}
	if guarded {
		return step.Do(confirmNode(pod.Spec.NodeName, "is unreachable", nodes.Health.Unreachable), avoidNode(pod, nil)).And(
			s.abandon(pod, "is unreachable and the server does not answer. Kubernetes detaches the disk within about 6 minutes, or at once after: "+command))
	}
	return step.Blocked("node %s is unreachable, but may still be writing to the disk, so the server is not moved. Once you know that the node is off: %s", node, command).And(looking)
}

// isGuarded reports whether a VolumeAttachment keeps the disk from other nodes, or returns the action that finds out.
func (s *Server) isGuarded(node string) (bool, step.Verdict) {
	last, disk := s.memory.Attachment, s.Disk()
	if last.Guards && s.Now.Sub(last.At) < probeLifetime {
		return true, step.Nothing
	}
	if !last.Guards && !s.Elapsed(last.At, silencePatience) {
		return false, step.Nothing
	}
	return false, step.Do(step.Check("look for the disk's attachment", func(ctx context.Context, a *step.Actor) error {
		guards, err := a.Nodes.IsAttached(ctx, disk, node)
		if err == nil {
			s.memory.Attachment = Attachment{guards, a.Clock.Now()}
		}
		return err
	}))
}

func outOfServiceCommand(node string) string {
	return fmt.Sprintf("kubectl taint node %s %s=nodeshutdown:NoExecute", node, corev1.TaintNodeOutOfService)
}

func confirmNode(node, what string, test func(nodes.Health) bool) step.Action {
	return step.Check("confirm that node "+node+" "+what, func(ctx context.Context, a *step.Actor) error {
		live, err := a.Nodes.ReadHealth(ctx, node)
		if err == nil && !test(live) {
			return step.ErrStale
		}
		return err
	})
}

func avoidNode(pod *corev1.Pod, release *corev1.PersistentVolume) step.Action {
	what := "keep servers off node " + pod.Spec.NodeName
	if release != nil {
		what += ", and release the disk"
	}
	return step.Write(what, func(ctx context.Context, a *step.Actor) error { return a.Nodes.Avoid(ctx, pod.Spec.NodeName, release) })
}

// briefSuccessor tells the next server not to wait for the dead node's client. That goes into the template, because
// the kubelet would pass a live pod's annotation on too late. Without it the server merely waits out its grace period.
func (s *Server) briefSuccessor(deployment *appsv1.Deployment, pod *corev1.Pod, dead serverapi.DeadClient) step.Action {
	change := patch.Of(deployment)
	change.Spec.Template = &patch.Template{Metadata: metav1.ObjectMeta{Annotations: map[string]string{naming.AnnotationDeadClient: dead.String()}}}
	return step.Write("tell the next server of the dead client", func(ctx context.Context, a *step.Actor) error {
		s.memory.Briefed = pod.UID
		if _, err := a.Patch(ctx, deployment, change.JSON()); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot tell the next server of the dead client", "server", a.Server)
		}
		return nil
	})
}

// abandon removes a pod without its kubelet's word, which lets the replacement start.
func (s *Server) abandon(pod *corev1.Pod, why string) step.Verdict {
	return step.Do(
		step.Write("abandon "+step.Describe(pod), func(ctx context.Context, a *step.Actor) error {
			options := step.Exactly(pod)
			options.GracePeriodSeconds = new(int64(0))
			if err := a.Delete(ctx, pod, options); err != nil {
				return err
			}
			s.memory.Abandoned = pod.UID
			a.Metrics.Failovers.Inc()
			return nil
		}),
		step.Event(s.Subject, true, naming.EventFailover, "moving the server, because node %s %s", pod.Spec.NodeName, why),
	)
}

// canLeave reports whether some other node can reach the disk, or the disk is tied to no single node, so that one may be added.
func (s *Server) canLeave(node string) bool {
	disk := s.Disk()
	return slices.ContainsFunc(s.Nodes, func(other *corev1.Node) bool { return other.Name != node && volume.Reaches(other, disk) }) ||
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
