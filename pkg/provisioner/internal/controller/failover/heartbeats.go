package failover

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// overdueAfter is a little more than the 10 s in which a kubelet renews its Lease.
const overdueAfter = 13 * time.Second

// heartbeats tells, by our own clock, when each node's Lease last changed. A node's clock may be anything.
type heartbeats struct {
	mutex sync.Mutex
	last  map[string]heartbeat
}

type heartbeat struct {
	version string
	at      time.Time
}

func (h *heartbeats) observe(lease *coordinationv1.Lease) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.last == nil {
		h.last = map[string]heartbeat{}
	}
	if h.last[lease.Name].version != lease.ResourceVersion {
		h.last[lease.Name] = heartbeat{lease.ResourceVersion, time.Now()}
	}
}

func (h *heartbeats) forget(node string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.last, node)
}

func (h *heartbeats) of(node string) heartbeat {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.last[node]
}

// overdue is false for a node that has no Lease.
func (h *heartbeats) overdue(node string) bool {
	last := h.of(node)
	return last.version != "" && time.Since(last.at) > overdueAfter
}

// mostOverdue reports what is far likelier a fault of the control plane, or of our own network, than of the nodes.
func (h *heartbeats) mostOverdue(nodes []*corev1.Node) bool {
	overdue := 0
	for _, node := range nodes {
		if h.overdue(node.Name) {
			overdue++
		}
	}
	return 2*overdue > len(nodes)
}

// confirmOverdue reads the Lease live, as a watch that has stalled looks just like a dead node.
func (h *heartbeats) confirmOverdue(ctx context.Context, client kubernetes.Interface, node string) (bool, error) {
	lease, err := client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, node, metav1.GetOptions{})
	if err != nil {
		return false, errors.Wrapf(err, "read the Lease of node %s", node)
	}
	h.observe(lease)
	return h.overdue(node), nil
}
