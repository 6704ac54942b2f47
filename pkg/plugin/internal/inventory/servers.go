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
	backends    map[string]*corev1.PersistentVolumeClaim
	deployments map[string]*appsv1.Deployment
	services    map[string]*corev1.Service
	pods        map[string][]*corev1.Pod
	warnings    map[types.UID][]*corev1.Event
}

// Server returns what exists of one server.
func (r *Reader) Server(ctx context.Context, server types.NamespacedName) (volume.Objects, error) {
	found, err := r.servers(ctx, server.Namespace, server.Name)
	if err != nil {
		return volume.Objects{}, err
	}
	return found.objects(server), nil
}

// servers reads the server that has the name or, given none, all of them.
func (r *Reader) servers(ctx context.Context, namespace, name string) (*servers, error) {
	options, podOptions := metav1.ListOptions{}, metav1.ListOptions{LabelSelector: naming.LabelServer}
	if name != "" {
		options, podOptions.LabelSelector = only(name), naming.LabelServer+"="+name
	}
	backends, err := r.claims(ctx, namespace, options)
	if err != nil {
		return nil, err
	}
	deployments, err := r.Client.AppsV1().Deployments(namespace).List(ctx, options)
	if err != nil {
		return nil, errors.Wrap(err, "list Deployments")
	}
	services, err := r.Client.CoreV1().Services(namespace).List(ctx, options)
	if err != nil {
		return nil, errors.Wrap(err, "list Services")
	}
	pods, err := r.Client.CoreV1().Pods(namespace).List(ctx, podOptions)
	if err != nil {
		return nil, errors.Wrap(err, "list pods")
	}
	warnings, err := r.Events(ctx, namespace, "type="+corev1.EventTypeWarning)
	if err != nil {
		return nil, err
	}
	found := &servers{
		backends: byName(backends), deployments: byName(pointers(deployments.Items)), services: byName(pointers(services.Items)),
		pods: map[string][]*corev1.Pod{}, warnings: bySubject(warnings),
	}
	for _, pod := range pointers(pods.Items) {
		server := pod.Labels[naming.LabelServer]
		found.pods[server] = append(found.pods[server], pod)
	}
	return found, nil
}

func bySubject(events []*corev1.Event) map[types.UID][]*corev1.Event {
	result := map[types.UID][]*corev1.Event{}
	for _, event := range events {
		result[event.InvolvedObject.UID] = append(result[event.InvolvedObject.UID], event)
	}
	return result
}

func (s *servers) objects(server types.NamespacedName) volume.Objects {
	o := volume.Objects{Server: server, Backend: s.backends[server.Name], Deployment: s.deployments[server.Name], Service: s.services[server.Name], Pods: s.pods[server.Name]}
	if o.Backend != nil {
		o.Warnings = append(o.Warnings, s.warnings[o.Backend.UID]...)
	}
	for _, pod := range o.Pods {
		o.Warnings = append(o.Warnings, s.warnings[pod.UID]...)
	}
	return o
}
