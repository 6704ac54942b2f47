package inventory

import (
	stderrors "errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// serverCaches hold the servers of one namespace.
type serverCaches struct {
	deployments cache.TypedSharedIndexInformer[*appsv1.Deployment]
	services    cache.TypedSharedIndexInformer[*corev1.Service]
	pods        cache.TypedSharedIndexInformer[*corev1.Pod]
	warnings    cache.TypedSharedIndexInformer[*corev1.Event]
	nodeLists   coreinformers.TypedConfigMapInformer
}

func (inv *Inventory) watchServers(namespace string) error {
	filtered := func(filter func(*metav1.ListOptions)) informers.SharedInformerFactory {
		factory := informers.NewSharedInformerFactoryWithOptions(inv.client, 0,
			informers.WithNamespace(namespace), informers.WithTransform(trim), informers.WithTweakListOptions(filter))
		inv.factories = append(inv.factories, factory)
		return factory
	}
	byLabel := func(o *metav1.ListOptions) { o.LabelSelector = naming.LabelServer }
	labelled := filtered(byLabel)
	collection{client: inv.client.CoreV1().RESTClient(), example: &corev1.Pod{}, resource: "pods", namespace: namespace, filter: byLabel, trim: trim}.registerIn(labelled)
	collection{client: inv.client.AppsV1().RESTClient(), example: &appsv1.Deployment{}, resource: "deployments", namespace: namespace, filter: byLabel, trim: trim}.registerIn(labelled)
	warnings := filtered(func(o *metav1.ListOptions) { o.FieldSelector = "type=" + corev1.EventTypeWarning })
	nodeLists := filtered(func(o *metav1.ListOptions) { o.FieldSelector = "metadata.name=" + naming.Nodes }).Core().V1().ConfigMaps()
	// A factory starts only the informers that have been asked for.
	nodeLists.Informer()
	c := &serverCaches{
		nodeLists:   nodeLists,
		deployments: labelled.Apps().V1().Deployments().TypedInformer(),
		services:    labelled.Core().V1().Services().TypedInformer(),
		pods:        labelled.Core().V1().Pods().TypedInformer(),
		warnings:    warnings.Core().V1().Events().TypedInformer(),
	}
	inv.servers[namespace] = c
	return stderrors.Join(
		c.pods.AddTypedIndexers(cache.TypedIndexers[*corev1.Pod]{
			byServer: func(pod *corev1.Pod) ([]string, error) { return []string{pod.Labels[naming.LabelServer]}, nil },
			byNode:   func(pod *corev1.Pod) ([]string, error) { return []string{pod.Spec.NodeName}, nil },
		}),
		c.warnings.AddTypedIndexers(cache.TypedIndexers[*corev1.Event]{
			byObject: func(event *corev1.Event) ([]string, error) { return []string{string(event.InvolvedObject.UID)}, nil },
		}),
		OnChange(c.deployments, func(deployment *appsv1.Deployment) { inv.serverChanged(nameOf(deployment)) }),
		OnChange(c.services, func(service *corev1.Service) { inv.serverChanged(nameOf(service)) }),
		OnChange(c.pods, func(pod *corev1.Pod) { inv.serverChanged(serverOfPod(pod)) }),
		OnChange(c.warnings, func(event *corev1.Event) {
			name := event.InvolvedObject.Name
			if pod := find[*corev1.Pod](c.pods.GetStore(), namespace+"/"+name); pod != nil {
				name = pod.Labels[naming.LabelServer]
			}
			inv.notify(name)
		}),
	)
}

// Watches reports whether the servers of a namespace are cached.
func (inv *Inventory) Watches(namespace string) bool {
	return inv.servers[namespace] != nil
}

// Objects returns what bears a server's name, in a namespace that is watched.
func (inv *Inventory) Objects(server types.NamespacedName) volume.Objects {
	c := inv.servers[server.Namespace]
	objects := volume.Objects{Server: server, Backend: inv.Claim(server)}
	objects.Deployment = find[*appsv1.Deployment](c.deployments.GetStore(), server.String())
	objects.Service = find[*corev1.Service](c.services.GetStore(), server.String())
	objects.Pods, _ = c.pods.GetTypedIndexer().ByTypedIndex(byServer, server.Name)

	addWarnings := func(uid types.UID) {
		warnings, _ := c.warnings.GetTypedIndexer().ByTypedIndex(byObject, string(uid))
		// That a restored disk was an orphan for a while is no reason why it has not bound.
		objects.Warnings = append(objects.Warnings, slices.DeleteFunc(warnings, func(e *corev1.Event) bool { return e.Reason == events.Orphaned })...)
	}
	if objects.Backend != nil {
		addWarnings(objects.Backend.UID)
	}
	for _, pod := range objects.Pods {
		addWarnings(pod.UID)
	}
	return objects
}

// NodeLists returns the informer of the ConfigMap of nodes in each namespace that is watched.
func (inv *Inventory) NodeLists() map[string]coreinformers.TypedConfigMapInformer {
	lists := map[string]coreinformers.TypedConfigMapInformer{}
	for namespace, c := range inv.servers {
		lists[namespace] = c.nodeLists
	}
	return lists
}

// Deployments returns the servers' Deployments in a namespace that is watched.
func (inv *Inventory) Deployments(namespace string) []*appsv1.Deployment {
	deployments, _ := inv.servers[namespace].deployments.GetTypedIndexer().ByTypedIndex(cache.NamespaceIndex, namespace)
	return deployments
}

// ServersOn returns the servers that have a pod on a node.
func (inv *Inventory) ServersOn(node string) []types.NamespacedName {
	var servers []types.NamespacedName
	for _, c := range inv.servers {
		pods, _ := c.pods.GetTypedIndexer().ByTypedIndex(byNode, node)
		for _, pod := range pods {
			servers = append(servers, serverOfPod(pod))
		}
	}
	return servers
}

func serverOfPod(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Labels[naming.LabelServer]}
}
