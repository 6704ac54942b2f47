package standin

import (
	"context"
	"net"
	"slices"
	"time"

	"github.com/pkg/errors"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
)

// Heartbeat renews a node's Lease until ctx ends, except while the node is cut off.
func (k *Kubelet) Heartbeat(ctx context.Context, node string) error {
	leases := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	_, err := leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: node}}, metav1.CreateOptions{})
	if err != nil {
		return errors.Wrapf(err, "create the Lease of %s", node)
	}
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if k.isCutOff(node) {
			return
		}
		if current, err := leases.Get(ctx, node, metav1.GetOptions{}); err == nil {
			current.Spec.RenewTime = new(metav1.NowMicro())
			_, _ = leases.Update(ctx, current, metav1.UpdateOptions{}) // The next beat makes up for a failure.
		}
	}, 2*time.Second)
	return nil
}

// CutOff stops or resumes all that a node's kubelet does.
func (k *Kubelet) CutOff(node string, cut bool) {
	k.change(func() { k.cutOff[node] = cut })
}

func (k *Kubelet) isCutOff(node string) bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.cutOff[node]
}

// Answer makes a pod's address accept connections on the NFS port until the result is closed. A played pod has no address otherwise.
func (k *Kubelet) Answer(ctx context.Context, pod *corev1.Pod, loopbackAddress string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopbackAddress, "2049"))
	if err != nil {
		return nil, errors.Wrap(err, "play a server")
	}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			connection.Close()
		}
	}()
	pod.Status.PodIP, pod.Status.PodIPs = loopbackAddress, []corev1.PodIP{{IP: loopbackAddress}}
	_, err = k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return listener, errors.Wrap(err, "give the pod an address")
}

// StartAttacher plays a CSI attacher, and the kubelet's report that an attached disk is in use.
func (k *Kubelet) StartAttacher(ctx context.Context) error {
	factory := informers.NewSharedInformerFactory(k.client, 0)
	_, err := StartLoop(ctx, factory.Storage().V1().VolumeAttachments().TypedInformer(), func(ctx context.Context, a *storagev1.VolumeAttachment) error {
		if a.Status.Attached {
			return nil
		}
		node, err := k.client.CoreV1().Nodes().Get(ctx, a.Spec.NodeName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if name := corev1.UniqueVolumeName("kubernetes.io/csi/" + a.Spec.Attacher + "^" + *a.Spec.Source.PersistentVolumeName); !slices.Contains(node.Status.VolumesInUse, name) {
			node.Status.VolumesInUse = append(node.Status.VolumesInUse, name)
			if _, err := k.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{}); err != nil {
				return err
			}
		}
		attached := a.DeepCopy()
		attached.Status.Attached = true
		_, err = k.client.StorageV1().VolumeAttachments().UpdateStatus(ctx, attached, metav1.UpdateOptions{})
		return err
	})
	factory.StartWithContext(ctx)
	return errors.Wrap(err, "watch attachments")
}
