package failover

import (
	"context"
	stderrors "errors"
	"sync"
	"time"

	"github.com/pkg/errors"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
)

// Listen starts to time the nodes' heartbeats, and writes nothing. A standby does it too, so that it can act at once if the leader dies with a node.
func (c *Controller) Listen(ctx context.Context) error {
	_, err := c.Inventory.NodeLeases.TypedInformer().AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*coordinationv1.Lease]{
		AddFunc:    c.heartbeats.observe,
		UpdateFunc: func(_, lease *coordinationv1.Lease) { c.heartbeats.observe(lease) },
		DeleteFunc: func(lease cache.DeletedObject[*coordinationv1.Lease]) { c.heartbeats.forget(lease.GetName()) },
	})
	c.Inventory.StartHeartbeats(ctx)
	return errors.Wrap(err, "watch the nodes' heartbeats")
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	// A node is queued to come up when its next heartbeat would be overdue, and then queues its servers.
	servers, nodes, renewals := controller.NewQueue(), controller.NewQueue(), controller.NewQueue()
	key := func(node string) types.NamespacedName { return types.NamespacedName{Name: node} }
	_, err := c.Inventory.NodeLeases.TypedInformer().AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*coordinationv1.Lease]{
		AddFunc: func(lease *coordinationv1.Lease) {
			c.heartbeats.observe(lease)
			nodes.Add(key(lease.Name))
		},
		UpdateFunc: func(before, lease *coordinationv1.Lease) {
			c.heartbeats.observe(lease)
			nodes.Add(key(lease.Name))
			if before.ResourceVersion != lease.ResourceVersion {
				renewals.Add(key(lease.Name))
			}
		},
	})
	c.Inventory.OnVolumeChange(servers.Add)
	err = stderrors.Join(err, inventory.OnChange(c.Inventory.Nodes.TypedInformer(), func(node *corev1.Node) { nodes.Add(key(node.Name)) }))
	if err != nil {
		return errors.Wrap(err, "watch for dead nodes")
	}
	var running sync.WaitGroup
	running.Go(func() { servers.Run(ctx, "failover", workers, c.sync) })
	running.Go(func() {
		nodes.Run(ctx, "nodes", 1, func(_ context.Context, node types.NamespacedName) (time.Duration, error) {
			return c.checkNode(node.Name, servers), nil
		})
	})
	renewals.Run(ctx, "renewals", 1, func(ctx context.Context, name types.NamespacedName) (time.Duration, error) {
		if node := c.Inventory.Node(name.Name); node != nil && node.Labels[naming.LabelSilentNode] != "" {
			return 0, c.readmit(ctx, node)
		}
		return 0, nil
	})
	running.Wait()
	return nil
}

func (c *Controller) checkNode(name string, servers controller.Queue) time.Duration {
	if node := c.Inventory.Node(name); proof(node) != "" || unreachable(node) || c.heartbeats.overdue(name) {
		for _, server := range c.Inventory.ServersOn(name) {
			servers.Add(server)
		}
	}
	if last := c.heartbeats.of(name); last.version != "" && !c.heartbeats.overdue(name) {
		return overdueAfter - time.Since(last.at) + 10*time.Millisecond
	}
	return 0
}
