package eviction

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

// hurry spares a stopping server the wait for its node's clients, if its replacement can run on that very node.
// A server that cannot be reached merely serves a little longer.
func (c *Controller) hurry(ctx context.Context, pod *corev1.Pod) (time.Duration, error) {
	stays := func(node *corev1.Node) bool { return !leaving(node) && volume.Admits(node, pod.Spec.Tolerations) }
	if pod.Status.PodIP == "" || time.Now().After(pod.DeletionTimestamp.Time) || !stays(c.Inventory.Node(pod.Spec.NodeName)) {
		return 0, nil
	}
	// A drain cordons the node only a moment before it evicts.
	node, err := c.Client.CoreV1().Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{})
	if err != nil || !stays(node) {
		return 0, errors.Wrapf(err, "read node %s", pod.Spec.NodeName)
	}
	if err := serverpod.Hurry(ctx, pod); errors.Is(err, serverpod.ErrNotStopping) {
		return recheckInterval, nil
	} else if err != nil {
		klog.FromContext(ctx).V(2).Info("The server stops in its own time", "cause", err.Error())
	}
	return 0, nil
}
