// Package inventory reads a cluster for the plugin, in a few bulk requests and with whatever rights the user has.
// The JSON form of its types is promised for ever: a field may be added, but never renamed or removed.
package inventory

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
)

// Reader reads the cluster. It is for one goroutine.
type Reader struct {
	Client    kubernetes.Interface
	Snapshots snapshot.Client
	// Missing says what could not be shown, and why.
	Missing []string

	tickets map[string]ticket
}

func (r *Reader) miss(note string) {
	if !slices.Contains(r.Missing, note) {
		r.Missing = append(r.Missing, note)
	}
}

// tolerate turns a lack of rights into a note.
func (r *Reader) tolerate(err error, note string) error {
	if apierrors.IsForbidden(err) {
		r.miss(note)
		return nil
	}
	return err
}

func pointers[T any](items []T) []*T {
	result := make([]*T, len(items))
	for i := range items {
		result[i] = &items[i]
	}
	return result
}

func byName[T metav1.Object](objects []T) map[string]T {
	result := map[string]T{}
	for _, object := range objects {
		result[object.GetName()] = object
	}
	return result
}

// Classes returns every StorageClass.
func (r *Reader) Classes(ctx context.Context) ([]*storagev1.StorageClass, error) {
	list, err := r.Client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, errors.Wrap(err, "list StorageClasses")
	}
	return pointers(list.Items), nil
}

// Nodes returns every node.
func (r *Reader) Nodes(ctx context.Context) ([]*corev1.Node, error) {
	list, err := r.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, errors.Wrap(err, "list nodes")
	}
	return pointers(list.Items), nil
}

// IsReady reports whether a node's kubelet is well and in touch.
func IsReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func (r *Reader) claims(ctx context.Context, namespace string, options metav1.ListOptions) ([]*corev1.PersistentVolumeClaim, error) {
	list, err := r.Client.CoreV1().PersistentVolumeClaims(namespace).List(ctx, options)
	if err != nil {
		return nil, errors.Wrap(err, "list claims")
	}
	return pointers(list.Items), nil
}

func (r *Reader) volumes(ctx context.Context, options metav1.ListOptions) (map[string]*corev1.PersistentVolume, error) {
	list, err := r.Client.CoreV1().PersistentVolumes().List(ctx, options)
	if err != nil {
		return nil, errors.Wrap(err, "list PVs")
	}
	return byName(pointers(list.Items)), nil
}

// Events returns a namespace's events that match a field selector.
func (r *Reader) Events(ctx context.Context, namespace, selector string) ([]*corev1.Event, error) {
	list, err := r.Client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return nil, errors.Wrap(err, "list events")
	}
	return pointers(list.Items), nil
}

func only(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: "metadata.name=" + name}
}
