package inventory

import (
	"context"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// servers are the objects of one namespace, by their server's name.
type servers struct {
	deployments map[string]*appsv1.Deployment
	services    map[string]*corev1.Service
	pods        map[string][]*corev1.Pod
	warnings    map[types.UID][]*corev1.Event
}

// Server returns what exists of one server.
func (r *Reader) Server(ctx context.Context, server types.NamespacedName) (volume.Objects, error) {
	s := newStorage(nil, nil, server.Namespace)
	if err := r.addServers(ctx, s, server.Namespace, server.Name); err != nil {
		return volume.Objects{}, err
	}
	return volume.Gather(s, server), nil
}

// addServers reads the server that has the name or, given none, all of the namespace.
func (r *Reader) addServers(ctx context.Context, s *Storage, namespace, name string) error {
	options, podOptions := metav1.ListOptions{}, metav1.ListOptions{LabelSelector: naming.LabelServer}
	if name != "" {
		options, podOptions.LabelSelector = only(name), naming.LabelServer+"="+name
	}
	backends, err := r.claims(ctx, namespace, options)
	if err != nil {
		return err
	}
	deployments, err := r.Client.AppsV1().Deployments(namespace).List(ctx, options)
	if err != nil {
		return errors.Wrap(err, "list Deployments")
	}
	services, err := r.Client.CoreV1().Services(namespace).List(ctx, options)
	if err != nil {
		return errors.Wrap(err, "list Services")
	}
	pods, err := r.Client.CoreV1().Pods(namespace).List(ctx, podOptions)
	if err != nil {
		return errors.Wrap(err, "list pods")
	}
	warnings, err := r.Events(ctx, namespace, "type="+corev1.EventTypeWarning)
	if err != nil {
		return err
	}
	found := &servers{
		deployments: byName(pointers(deployments.Items)), services: byName(pointers(services.Items)),
		pods: map[string][]*corev1.Pod{}, warnings: bySubject(warnings),
	}
	for _, pod := range pointers(pods.Items) {
		server := pod.Labels[naming.LabelServer]
		found.pods[server] = append(found.pods[server], pod)
	}
	for _, backend := range backends {
		s.Claims[volume.NameOf(backend)] = backend
	}
	s.running[namespace] = found
	return nil
}

func bySubject(events []*corev1.Event) map[types.UID][]*corev1.Event {
	result := map[types.UID][]*corev1.Event{}
	for _, event := range events {
		result[event.InvolvedObject.UID] = append(result[event.InvolvedObject.UID], event)
	}
	return result
}
