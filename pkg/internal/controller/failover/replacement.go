package failover

import (
	"context"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/export"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
)

// briefReplacement tells a moved server not to wait for the dead node's client. If that comes late or never, it waits out its grace period.
func (c *Controller) briefReplacement(ctx context.Context, server types.NamespacedName) error {
	m, managed := c.memories.Of(server), c.Inventory.Managed(server)
	if managed != nil && m.deadHost != "" {
		pod := managed.Pod()
		if pod == nil || pod.UID == m.abandoned {
			return nil
		}
		notice := export.DeadClient{Occasion: string(m.abandoned), Host: m.deadHost}
		change := patch.Of(pod).Annotate(naming.AnnotationDeadClient, notice.String())
		if _, err := patch.Send(ctx, c.Client.CoreV1().Pods(pod.Namespace), change); err != nil {
			return errors.Wrapf(err, "annotate pod %s/%s", pod.Namespace, pod.Name)
		}
	}
	c.memories.Forget(server)
	return nil
}

// hostName returns a name that matches a node's host, with or without its domain, and no other node's. It may be "".
func hostName(node string, nodes []*corev1.Node) string {
	short, _, _ := strings.Cut(node, ".")
	for _, name := range []string{short, node} {
		if !slices.ContainsFunc(nodes, func(other *corev1.Node) bool {
			return other.Name != node && strings.HasPrefix(other.Name+".", name+".")
		}) {
			return name
		}
	}
	return ""
}
