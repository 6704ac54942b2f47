// Package replicas parts the daemon's replicas again after a drain has put them on one node. Kubernetes never moves a pod that runs.
package replicas

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
)

const (
	// settleTime lets a node that is back lose its taints, and the scheduler hear of it.
	settleTime = 5 * time.Second
	// retryInterval is for a standby that the scheduler has put back.
	retryInterval = 5 * time.Minute
)

// Part is for the leader, which is the pod self on a node. It looks at its start and when nodes change, until ctx ends.
func Part(ctx context.Context, client kubernetes.Interface, c *cache.Cache, self types.NamespacedName, node string) {
	queue, pods := loop.New[string](nil), client.CoreV1().Pods(self.Namespace)
	c.Nodes.Watch(func(before, after *corev1.Node) {
		if after != nil && (before == nil || !equality.Semantic.DeepEqual(before.Spec, after.Spec)) {
			queue.AddAfter(node, settleTime)
		}
	})
	var lastTry time.Time
	queue.Run(ctx, "replicas", 1, func(ctx context.Context, node string) (time.Duration, error) {
		list, err := pods.List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node, ResourceVersion: "0"})
		if err != nil {
			return 0, errors.Wrap(err, "list the pods beside this one")
		}
		standby := siblingOf(self.Name, list.Items)
		if standby == nil || !slices.ContainsFunc(placement.Takers(standby.Spec, nil, c.AllNodes()), func(other *corev1.Node) bool { return other.Name != node }) {
			return 0, nil
		}
		if wait := retryInterval - time.Since(lastTry); wait > 0 {
			return wait, nil
		}
		klog.FromContext(ctx).Info("Replacing a standby that would die with this node", "pod", standby.Name)
		lastTry = time.Now()
		return 0, errors.Wrapf(pods.Delete(ctx, standby.Name, *metav1.NewPreconditionDeleteOptions(string(standby.UID))), "delete pod %s", standby.Name)
	})
}

// siblingOf returns another pod of the same ReplicaSet, or nil.
func siblingOf(self string, pods []corev1.Pod) *corev1.Pod {
	own := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == self })
	if own < 0 || pods[own].DeletionTimestamp != nil {
		return nil
	}
	owner := metav1.GetControllerOf(&pods[own])
	for i := range pods {
		if theirs := metav1.GetControllerOf(&pods[i]); i != own && owner != nil && theirs != nil && theirs.UID == owner.UID && pods[i].DeletionTimestamp == nil {
			return &pods[i]
		}
	}
	return nil
}
