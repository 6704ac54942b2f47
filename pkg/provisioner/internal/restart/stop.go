package restart

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Stop asks a server pod to end. Its replacement waits until the kubelet says that it has.
func (r Restarter) Stop(ctx context.Context, pod *corev1.Pod) error {
	return r.deletePod(ctx, pod, nil)
}

// Abandon removes a server pod without its kubelet's word, which lets the replacement start.
// The caller must know that the pod can no longer write to the disk.
func (r Restarter) Abandon(ctx context.Context, pod *corev1.Pod) error {
	return r.deletePod(ctx, pod, new(int64(0)))
}

func (r Restarter) deletePod(ctx context.Context, pod *corev1.Pod, grace *int64) error {
	options := metav1.DeleteOptions{GracePeriodSeconds: grace, Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	if err := r.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options); !apierrors.IsNotFound(err) {
		return errors.Wrapf(err, "delete pod %s/%s", pod.Namespace, pod.Name)
	}
	return nil
}
