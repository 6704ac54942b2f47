// Package failover moves servers off dead nodes. Servers tolerate such nodes for ever, so nothing else does.
package failover

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/restart"
)

const (
	// workers is large because each waits on a probe, and a node holds many servers.
	workers = 64
	// silencePatience is how long a server on an unreachable node must be silent before its attachment is relied on.
	silencePatience = time.Minute
	// recheckInterval applies only to servers on a node that is in doubt.
	recheckInterval = 2 * time.Second
)

// Controller is the loop.
type Controller struct {
	Client    kubernetes.Interface
	Inventory *inventory.Inventory
	Restarter restart.Restarter
	Events    *events.Recorder
	Metrics   *metrics.Metrics

	// nodeWrites keeps the many servers of one dead node from conflicting over its status.
	nodeWrites sync.Mutex
	heartbeats heartbeats
	memories   controller.Memory[memory]
}

type memory struct {
	// pod is the one that silentSince is about.
	pod         types.UID
	silentSince time.Time
	// abandoned is a pod that we have removed, which the cache may still show.
	abandoned types.UID
	// attachmentChecked spaces out a costly list.
	attachmentChecked time.Time
	reminder          events.Reminder
}

// suspect is a server pod on a node that is in doubt.
type suspect struct {
	*inventory.Managed
	*memory
	pod  *corev1.Pod
	node string
	disk *corev1.PersistentVolume
	fast bool
}

func (c *Controller) sync(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
	s := c.findSuspect(server)
	if s == nil {
		c.memories.Forget(server)
		return 0, nil
	}
	s.memory = c.memories.Of(server)
	if s.abandoned == s.pod.UID {
		return 0, nil
	}
	answer := probe(ctx, s.pod)
	if ctx.Err() != nil {
		return 0, errors.Wrap(ctx.Err(), "probe the server")
	}
	if s.memory.pod != s.pod.UID || answer != silent {
		s.memory.pod, s.silentSince = s.pod.UID, time.Now()
	}
	// A server that accepts connections is alive, whatever anyone says of its node.
	if answer == accepted {
		if proven := proof(c.Inventory.Node(s.node)); proven != "" {
			c.warn(s, "node %s %s, but the server's address still accepts connections, so it stays. Power the node off, and keep mesh sidecars off the daemon", s.node, proven)
		}
		return recheckInterval, nil
	}
	node, err := c.readNode(ctx, s.node)
	if err != nil {
		return 0, err
	}
	return recheckInterval, c.decide(ctx, s, node, answer)
}

func (c *Controller) findSuspect(server types.NamespacedName) *suspect {
	managed := c.Inventory.Managed(server)
	if managed == nil || managed.Backend == nil {
		return nil
	}
	// A record that cannot be read leaves the safe mode.
	record, _ := volume.ReadVolumeRecord(managed.PV)
	s := &suspect{Managed: managed, disk: c.Inventory.Volume(managed.Backend.Spec.VolumeName), fast: record.Settings.Failover == config.Fast}
	// A pod that is being deleted counts too: on a dead node that never ends, and it holds its replacement back.
	for _, pod := range managed.Pods {
		s.pod, s.node = pod, pod.Spec.NodeName
		node := c.Inventory.Node(s.node)
		if s.node != "" && s.disk != nil && !volume.Ended(pod) && (proof(node) != "" || unreachable(node) || (s.fast && c.heartbeats.overdue(s.node))) {
			return s
		}
	}
	return nil
}

// decide acts on a server that does not accept connections. node has been read live.
func (c *Controller) decide(ctx context.Context, s *suspect, node *corev1.Node, answer reply) error {
	proven := proof(node)
	if proven == "" && answer != silent {
		return nil
	}
	if !c.canMove(s) {
		if proven != "" || unreachable(node) {
			c.warn(s, "node %s is down, and no other node can reach the volume's disk, %s. The volume serves again when the node is back", s.node, s.disk.Name)
		}
		return nil
	}
	if proven != "" {
		return c.force(ctx, s, proven)
	}
	if c.heartbeats.mostOverdue(c.Inventory.AllNodes()) {
		// Silence counts only from when we can trust our view again.
		s.silentSince = time.Now()
	} else if s.fast {
		if overdue, err := c.heartbeats.confirmOverdue(ctx, c.Client, s.node); err != nil {
			return err
		} else if overdue {
			return c.force(ctx, s, "has missed its heartbeat and its server does not answer")
		}
	}
	if !unreachable(node) {
		return nil
	}
	return c.waitOrRelyOnAttachment(ctx, s)
}

func (c *Controller) waitOrRelyOnAttachment(ctx context.Context, s *suspect) error {
	if time.Since(s.silentSince) >= silencePatience && time.Since(s.attachmentChecked) >= silencePatience {
		guarded, err := c.guarded(ctx, s.disk, s.node)
		if err != nil {
			return err
		}
		if guarded {
			if err := c.avoidNode(ctx, s, nil); err != nil {
				return err
			}
			return c.move(ctx, s, "is unreachable and its server silent. Kubernetes detaches the disk within about 6 minutes, or at once after: "+proofCommand(s.node))
		}
		s.attachmentChecked = time.Now()
	}
	c.warn(s, "node %s is unreachable, but may still be writing to the disk, so the server stays. Once you know that the node is off: %s", s.node, proofCommand(s.node))
	return nil
}

func proofCommand(node string) string {
	return fmt.Sprintf("kubectl taint node %s %s=nodeshutdown:NoExecute", node, corev1.TaintNodeOutOfService)
}

// canMove reports whether some other node can reach the disk, or the disk is tied to no single node, so that one may be added.
func (c *Controller) canMove(s *suspect) bool {
	return slices.ContainsFunc(c.Inventory.AllNodes(), func(node *corev1.Node) bool { return node.Name != s.node && volume.Reaches(node, s.disk) }) ||
		(s.disk.Spec.Local == nil && s.disk.Spec.HostPath == nil && !tiedToOneNode(s.disk, s.node))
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

func (c *Controller) move(ctx context.Context, s *suspect, why string) error {
	if err := c.Restarter.Abandon(ctx, s.pod); err != nil {
		return err
	}
	s.abandoned = s.pod.UID
	c.Metrics.Failovers.Inc()
	c.Events.Warn(s.Subject(), events.Failover, fmt.Sprintf("moving the server, because node %s %s", s.node, why))
	return nil
}

func (c *Controller) warn(s *suspect, format string, args ...any) {
	s.reminder.Tell(c.Events.Warn, s.Subject(), events.NodeLost, fmt.Sprintf(format, args...))
}
