package eviction

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/export"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const hurryTimeout = 2 * time.Second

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
	status, err := post(ctx, "http://"+net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(export.StatusPort))+export.HurryPath)
	if err != nil {
		klog.FromContext(ctx).V(2).Info("Cannot hurry a server", "pod", klog.KObj(pod), "cause", err.Error())
	}
	// The kubelet has yet to signal it.
	if status == http.StatusConflict {
		return recheckInterval, nil
	}
	return 0, nil
}

func post(ctx context.Context, url string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, hurryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, http.NoBody)
	if err != nil {
		return 0, err
	}
	// A transport of its own ignores the environment's proxy, and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
