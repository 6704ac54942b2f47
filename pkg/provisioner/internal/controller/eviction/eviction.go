// Package eviction looks after servers that are, or may be, evicted from a node that is alive.
package eviction

import (
	"context"
	stderrors "errors"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
)

const (
	workers         = 8
	recheckInterval = 500 * time.Millisecond
)

// Controller is the loop.
type Controller struct {
	Client    kubernetes.Interface
	Inventory *inventory.Inventory
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	queue := controller.NewQueue()
	c.Inventory.OnVolumeOrUseChange(queue.Add)
	err := stderrors.Join(
		c.Inventory.OnClassChange(queue.Add),
		inventory.OnChange(c.Inventory.Nodes.TypedInformer(), func(node *corev1.Node) {
			for _, server := range c.Inventory.ServersOn(node.Name) {
				queue.Add(server)
			}
		}),
	)
	if err != nil {
		return errors.Wrap(err, "watch for evictions")
	}
	queue.Run(ctx, "eviction", workers, c.sync)
	return nil
}

func (c *Controller) sync(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
	managed := c.Inventory.Managed(server)
	if managed == nil {
		return 0, nil
	}
	for _, pod := range managed.Pods {
		if pod.DeletionTimestamp != nil && !volume.Ended(pod) {
			return c.hurry(ctx, pod)
		}
	}
	return c.shield(ctx, managed)
}

// leaving reports whether a node is being drained, shut down or removed.
func leaving(node *corev1.Node) bool {
	return node == nil || node.Spec.Unschedulable || node.DeletionTimestamp != nil ||
		volume.Tainted(node, naming.TaintDisrupted) || volume.Tainted(node, corev1.TaintNodeNotReady) || volume.Tainted(node, corev1.TaintNodeUnreachable)
}
