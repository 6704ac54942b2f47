package failover

import (
	"context"
	"net"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// probeTimeout outlasts one lost SYN.
const probeTimeout = 1500 * time.Millisecond

// reply is what a server's address does with a connection.
type reply int

const (
	silent reply = iota
	// refused shows that some kernel is alive at the address.
	refused
	accepted
)

func probe(ctx context.Context, pod *corev1.Pod) reply {
	if pod.Status.PodIP == "" {
		return silent
	}
	connection, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, "tcp", net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(serverapi.NFSPort)))
	switch {
	case err == nil:
		_ = connection.Close()
		return accepted
	case errors.Is(err, syscall.ECONNREFUSED):
		return refused
	}
	return silent
}

// proof returns why a node is known to be down, or "". node is nil if it was deleted.
func proof(node *corev1.Node) string {
	switch {
	case node == nil:
		return "was deleted"
	case volume.Tainted(node, corev1.TaintNodeOutOfService):
		return "is marked out of service"
	case volume.Tainted(node, naming.TaintShutdown):
		return "was shut down, its cloud says"
	}
	return ""
}

func unreachable(node *corev1.Node) bool {
	return node != nil && volume.Tainted(node, corev1.TaintNodeUnreachable)
}

// readNode returns nil for a node that is gone.
func (c *Controller) readNode(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := c.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return node, errors.Wrapf(err, "read node %s", name)
}

// guarded reports whether Kubernetes will keep a disk from other nodes until it is detached from this one.
func (c *Controller) guarded(ctx context.Context, disk *corev1.PersistentVolume, node string) (bool, error) {
	// Kubernetes attaches a disk to many nodes at once if its modes allow that.
	if slices.Contains(disk.Spec.AccessModes, corev1.ReadWriteMany) || slices.Contains(disk.Spec.AccessModes, corev1.ReadOnlyMany) {
		return false, nil
	}
	attachments, err := c.Client.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, errors.Wrap(err, "list VolumeAttachments")
	}
	return slices.ContainsFunc(attachments.Items, func(a storagev1.VolumeAttachment) bool {
		source := a.Spec.Source.PersistentVolumeName
		return source != nil && *source == disk.Name && a.Spec.NodeName == node && a.Status.Attached
	}), nil
}
