// Package nodes gathers facts about nodes, and makes the daemon's few writes to them.
package nodes

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
)

// defaultLeaseSeconds is the kubelet's default, for a Lease that does not say.
const defaultLeaseSeconds = 40

// limitOf returns how long a Lease may go unrenewed. A kubelet renews it every quarter of its duration, so by default this is 13 s.
func limitOf(lease *coordinationv1.Lease) time.Duration {
	interval := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, defaultLeaseSeconds)) * time.Second / 4
	return interval + max(3*time.Second, interval*3/10)
}

// Monitor tells, by our own clock, when each node's Lease last changed. A node's clock may be anything.
type Monitor struct {
	client kubernetes.Interface
	cache  *cache.Cache

	mutex sync.Mutex
	last  map[string]heartbeat
	// writes keeps the many servers of one dead node from conflicting over its status.
	writes sync.Mutex
	// plugins is nil until Publish has found the network plugins.
	plugins atomic.Pointer[[]watchedPlugin]
}

type heartbeat struct {
	version string
	due     time.Time
}

// NewMonitor sends no request.
func NewMonitor(client kubernetes.Interface, c *cache.Cache) *Monitor {
	return &Monitor{client: client, cache: c, last: map[string]heartbeat{}}
}

// Listen starts to time the heartbeats, and writes nothing. A standby does it too, so that it can act at once if the leader dies with a node.
func (m *Monitor) Listen(ctx context.Context) {
	m.cache.Leases.Watch(m.observe)
	go m.cache.Leases.Informer.RunWithContext(ctx)
}

func (m *Monitor) observe(before, lease *coordinationv1.Lease) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if lease == nil {
		delete(m.last, before.Name)
	} else if m.last[lease.Name].version != lease.ResourceVersion {
		m.last[lease.Name] = heartbeat{lease.ResourceVersion, time.Now().Add(limitOf(lease))}
	}
}

// timeLeft returns how soon a node's heartbeat is overdue. A node that has no Lease never is.
func (m *Monitor) timeLeft(node string) (left time.Duration, known bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	last, known := m.last[node]
	return time.Until(last.due), known
}

// Overdue reports whether a node has missed its heartbeat.
func (m *Monitor) Overdue(node string) bool {
	left, known := m.timeLeft(node)
	return known && left <= 0
}

// MostOverdue reports what is far likelier a fault of the control plane, or of our own network, than of the nodes.
func (m *Monitor) MostOverdue() bool {
	nodes, overdue := m.cache.AllNodes(), 0
	for _, node := range nodes {
		if m.Overdue(node.Name) {
			overdue++
		}
	}
	return 2*overdue > len(nodes)
}

// Run calls changed with the servers of each node whose heartbeat becomes overdue, and lets servers
// onto a node again once its Lease has been renewed. It returns when ctx ends.
func (m *Monitor) Run(ctx context.Context, changed func(types.NamespacedName)) {
	deadlines, renewals := loop.New[string](nil), loop.New[string](nil)
	m.cache.Leases.Watch(func(before, lease *coordinationv1.Lease) {
		if lease != nil {
			m.observe(before, lease)
			deadlines.Add(lease.Name)
			if before != nil && before.ResourceVersion != lease.ResourceVersion {
				renewals.Add(lease.Name)
			}
		}
	})
	var running sync.WaitGroup
	running.Go(func() { renewals.Run(ctx, "renewals", 1, m.readmit) })
	deadlines.Run(ctx, "heartbeats", 1, func(_ context.Context, node string) (time.Duration, error) {
		left, known := m.timeLeft(node)
		if known && left <= 0 {
			for _, server := range m.cache.ServersOn(node) {
				changed(server)
			}
		}
		return left, nil
	})
	running.Wait()
}
