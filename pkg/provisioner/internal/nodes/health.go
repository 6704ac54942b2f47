package nodes

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Health is what is known of one node.
type Health struct {
	// Node is nil if it was deleted.
	Node *corev1.Node
	// Overdue says that it has missed its heartbeat.
	Overdue bool
}

// Health returns what the caches know.
func (m *Monitor) Health(node string) Health {
	return Health{Node: m.cache.Nodes.Get("", node), Overdue: m.Overdue(node)}
}

// ReadHealth asks the API server, as a watch that has stalled looks just like a dead node.
func (m *Monitor) ReadHealth(ctx context.Context, name string) (Health, error) {
	node, err := m.readNode(ctx, name)
	if node == nil || !m.Overdue(name) || (Health{Node: node}).WhyOff() != "" {
		return Health{Node: node}, err
	}
	lease, err := m.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return Health{}, errors.Wrapf(err, "read the Lease of node %s", name)
	}
	m.observe(nil, lease)
	return Health{Node: node, Overdue: m.Overdue(name)}, nil
}

// readNode returns nil for a node that is gone.
func (m *Monitor) readNode(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := m.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, errors.Wrapf(err, "read node %s", name)
	}
	return node, nil
}

// WhyOff returns why the node is known to be down, or "".
func (h Health) WhyOff() string {
	switch {
	// Anyone can delete the Node of a machine that runs on.
	case h.Node == nil:
		return ""
	case volume.Tainted(h.Node, corev1.TaintNodeOutOfService):
		return "is marked out of service"
	case volume.Tainted(h.Node, naming.TaintShutdown):
		return "was shut down, its cloud says"
	}
	return ""
}

// Unreachable reports whether Kubernetes has lost touch with the node.
func (h Health) Unreachable() bool {
	return h.Node != nil && volume.Tainted(h.Node, corev1.TaintNodeUnreachable)
}

// InDoubt reports whether the node may be down.
func (h Health) InDoubt() bool { return h.WhyOff() != "" || h.Unreachable() || h.Silent() }

// Silent reports whether the node has missed its heartbeat, or can send none.
func (h Health) Silent() bool { return h.Overdue || h.Node == nil }

// Leaving reports whether the node is being drained, shut down or removed.
func (h Health) Leaving() bool {
	return h.Node == nil || h.Node.Spec.Unschedulable || h.Node.DeletionTimestamp != nil ||
		volume.Tainted(h.Node, naming.TaintDisrupted) || volume.Tainted(h.Node, corev1.TaintNodeNotReady) || h.Unreachable()
}
