package failover

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
)

// force moves a server whose node is down, or will be fenced by the backend. The pod goes last, so that a crash repeats every step.
func (c *Controller) force(ctx context.Context, s *suspect, why string) error {
	if err := c.avoidNode(ctx, s, s.disk); err != nil {
		return err
	}
	c.briefReplacement(ctx, s)
	return c.move(ctx, s, why)
}

// avoidNode keeps the replacement off the node, and releases from it a disk that is not nil.
func (c *Controller) avoidNode(ctx context.Context, s *suspect, disk *corev1.PersistentVolume) error {
	c.nodeWrites.Lock()
	defer c.nodeWrites.Unlock()
	node, err := c.readNode(ctx, s.node)
	if node == nil || err != nil {
		return err
	}
	// Kubernetes may still take the node for ready, or the server may tolerate every taint.
	if _, avoided := node.Labels[naming.LabelSilentNode]; !avoided {
		if node, err = patch.Send(ctx, c.Client.CoreV1().Nodes(), patch.Of(node).Label(naming.LabelSilentNode, "true")); err != nil {
			return errors.Wrapf(err, "label node %s", s.node)
		}
	}
	return c.releaseAttachment(ctx, disk, node)
}

// releaseAttachment says, in the dead kubelet's place, that the disk is unmounted, and Kubernetes detaches it once the pod is gone.
// Deleting the VolumeAttachment would not do: the attach controller goes by its own memory, and would refuse the next node.
func (c *Controller) releaseAttachment(ctx context.Context, disk *corev1.PersistentVolume, node *corev1.Node) error {
	if disk == nil || disk.Spec.CSI == nil {
		return nil
	}
	name := corev1.UniqueVolumeName("kubernetes.io/csi/" + disk.Spec.CSI.Driver + "^" + disk.Spec.CSI.VolumeHandle)
	if !slices.Contains(node.Status.VolumesInUse, name) {
		return nil
	}
	var change struct {
		Metadata patch.Metadata `json:"metadata"`
		Status   struct {
			VolumesInUse []corev1.UniqueVolumeName `json:"volumesInUse"`
		} `json:"status"`
	}
	change.Metadata = patch.OfVersion(node).Metadata
	change.Status.VolumesInUse = slices.DeleteFunc(node.Status.VolumesInUse, func(other corev1.UniqueVolumeName) bool { return other == name })
	data, err := json.Marshal(change)
	if err == nil {
		_, err = c.Client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, data, metav1.PatchOptions{}, "status")
	}
	return errors.Wrapf(err, "release disk %s from node %s", disk.Name, node.Name)
}

// readmit lets servers onto a node again once its Lease has been renewed.
func (c *Controller) readmit(ctx context.Context, node *corev1.Node) error {
	_, err := patch.Send(ctx, c.Client.CoreV1().Nodes(), patch.Of(node).Unlabel(naming.LabelSilentNode))
	return errors.Wrapf(err, "remove the label %s from node %s", naming.LabelSilentNode, node.Name)
}
