package inventory

import (
	"context"
	"fmt"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// NodesWithoutPlugin says which ready Linux nodes cannot mount a csi volume, with the fix, or returns "". Virtual nodes never can, and do not count.
func (r *Reader) NodesWithoutPlugin(ctx context.Context) (string, error) {
	nodes, err := r.Nodes(ctx)
	if err != nil {
		return "", err
	}
	list, err := r.Client.StorageV1().CSINodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", errors.Wrap(err, "list CSINodes")
	}
	registered := byName(pointers(list.Items))
	nodes = slices.DeleteFunc(nodes, func(node *corev1.Node) bool {
		known := registered[node.Name]
		return !IsReady(node) || node.Labels[corev1.LabelOSStable] != "linux" || volume.IsVirtual(node) ||
			(volume.HasPlugin(node) && known != nil && slices.ContainsFunc(known.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == naming.Driver }))
	})
	if len(nodes) == 0 {
		return "", nil
	}
	return fmt.Sprintf("this release's node plugin has not registered on %d of the nodes, such as %s. Without a plugin no pod there can mount a csi volume, and with an older one no volume is converted. If it has only just started, try again. Otherwise install it, or check the pods of DaemonSet nfsrwx-node and the chart's nodePlugin.kubeletDir",
		len(nodes), nodes[0].Name), nil
}
