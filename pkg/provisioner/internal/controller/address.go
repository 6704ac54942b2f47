package controller

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// HolderOf returns the Service, other than a server's own, that has an address, or nil.
func HolderOf(ctx context.Context, client kubernetes.Interface, address string, server types.NamespacedName) (*corev1.Service, error) {
	holders, err := client.CoreV1().Services("").List(ctx, metav1.ListOptions{FieldSelector: "spec.clusterIP=" + address})
	if apierrors.IsBadRequest(err) {
		// Before Kubernetes 1.31 there is no such selector.
		holders, err = client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	}
	if err != nil {
		return nil, errors.Wrapf(err, "look for the holder of %s", address)
	}
	for i := range holders.Items {
		if holder := &holders.Items[i]; holder.Spec.ClusterIP == address && (holder.Namespace != server.Namespace || holder.Name != server.Name) {
			return holder, nil
		}
	}
	return nil, nil
}
