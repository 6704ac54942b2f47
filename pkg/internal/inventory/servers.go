package inventory

import (
	stderrors "errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// serverCaches hold the servers of one namespace.
type serverCaches struct {
	deployments appsinformers.TypedDeploymentInformer
	services    coreinformers.TypedServiceInformer
	pods        coreinformers.TypedPodInformer
	warnings    coreinformers.TypedEventInformer
	nodeLists   coreinformers.TypedConfigMapInformer
}

func (inv *Inventory) watchServers(namespace string) error {
	filtered := func(filter func(*metav1.ListOptions)) informers.SharedInformerFactory {
		factory := informers.NewSharedInformerFactoryWithOptions(inv.client, 0,
			informers.WithNamespace(namespace), informers.WithTransform(trim), informers.WithTweakListOptions(filter))
		inv.factories = append(inv.factories, factory)
		return factory
	}
	labelled := filtered(func(o *metav1.ListOptions) { o.LabelSelector = naming.LabelServer })
	warnings := filtered(func(o *metav1.ListOptions) { o.FieldSelector = "type=" + corev1.EventTypeWarning })
	nodeLists := filtered(func(o *metav1.ListOptions) { o.FieldSelector = "metadata.name=" + naming.Nodes }).Core().V1().ConfigMaps()
	// A factory starts only the informers that have been asked for.
	nodeLists.Informer()
	c := &serverCaches{
		nodeLists:   nodeLists,
		deployments: labelled.Apps().V1().Deployments(),
		services:    labelled.Core().V1().Services(),
		pods:        labelled.Core().V1().Pods(),
		warnings:    warnings.Core().V1().Events(),
	}
	inv.servers[namespace] = c
	return stderrors.Join(
		c.pods.TypedInformer().AddTypedIndexers(cache.TypedIndexers[*corev1.Pod]{
			byServer: func(pod *corev1.Pod) ([]string, error) { return []string{pod.Labels[naming.LabelServer]}, nil },
			byNode:   func(pod *corev1.Pod) ([]string, error) { return []string{pod.Spec.NodeName}, nil },
		}),
		c.warnings.TypedInformer().AddTypedIndexers(cache.TypedIndexers[*corev1.Event]{
			byObject: func(event *corev1.Event) ([]string, error) { return []string{string(event.InvolvedObject.UID)}, nil },
		}),
		OnChange(c.deployments.TypedInformer(), func(deployment *appsv1.Deployment) { inv.notify(deployment.Name) }),
		OnChange(c.services.TypedInformer(), func(service *corev1.Service) { inv.notify(service.Name) }),
		OnChange(c.pods.TypedInformer(), func(pod *corev1.Pod) { inv.notify(pod.Labels[naming.LabelServer]) }),
		OnChange(c.warnings.TypedInformer(), func(event *corev1.Event) {
			name := event.InvolvedObject.Name
			if pod, err := c.pods.Lister().Pods(namespace).Get(name); err == nil {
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
	objects.Deployment, _ = c.deployments.Lister().Deployments(server.Namespace).Get(server.Name)
	objects.Service, _ = c.services.Lister().Services(server.Namespace).Get(server.Name)
	objects.Pods, _ = c.pods.TypedInformer().GetTypedIndexer().ByTypedIndex(byServer, server.Name)

	addWarnings := func(uid types.UID) {
		warnings, _ := c.warnings.TypedInformer().GetTypedIndexer().ByTypedIndex(byObject, string(uid))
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
	deployments, _ := inv.servers[namespace].deployments.Lister().List(labels.Everything())
	return deployments
}

// ServersOn returns the servers that have a pod on a node.
func (inv *Inventory) ServersOn(node string) []types.NamespacedName {
	var servers []types.NamespacedName
	for _, c := range inv.servers {
		pods, _ := c.pods.TypedInformer().GetTypedIndexer().ByTypedIndex(byNode, node)
		for _, pod := range pods {
			servers = append(servers, serverOfPod(pod))
		}
	}
	return servers
}

func serverOfPod(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Labels[naming.LabelServer]}
}

// OnServerChange calls changed with a server's name when its PV, its disk, its user's claim or one of its own objects changes.
// It does so at once for all that exist.
func (inv *Inventory) OnServerChange(changed func(types.NamespacedName)) error {
	ofVolume := func(pv *corev1.PersistentVolume) {
		if pv != nil && volume.IsOurs(pv) && volume.IsRecorded(pv) {
			changed(volume.ServerOf(pv, ""))
		} else if pv != nil && pv.Spec.ClaimRef != nil && inv.Watches(pv.Spec.ClaimRef.Namespace) {
			changed(types.NamespacedName{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name})
		}
	}
	named := func(object metav1.Object) {
		changed(types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()})
	}
	err := stderrors.Join(
		OnChange(inv.Volumes.TypedInformer(), ofVolume),
		OnChange(inv.Claims.TypedInformer(), func(claim *corev1.PersistentVolumeClaim) {
			if volume.IsBackend(claim) && inv.Watches(claim.Namespace) {
				named(claim)
			} else {
				ofVolume(inv.Volume(claim.Spec.VolumeName))
			}
		}),
	)
	for _, c := range inv.servers {
		err = stderrors.Join(err,
			OnChange(c.deployments.TypedInformer(), func(deployment *appsv1.Deployment) { named(deployment) }),
			OnChange(c.services.TypedInformer(), func(service *corev1.Service) { named(service) }),
			OnChange(c.pods.TypedInformer(), func(pod *corev1.Pod) { changed(serverOfPod(pod)) }),
		)
	}
	return err
}
