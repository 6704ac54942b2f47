// Package cache holds the objects that the daemon reads, and says which server a change concerns.
// A cache can be stale, so nothing is deleted on its word alone.
package cache

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const (
	byServer     = "server"
	byObject     = "object"
	byNode       = "node"
	byVolume     = "volume"
	byAddress    = "address"
	byNamedClaim = "named-claim"
	byFreeClass  = "free-class"
	byHost       = "host"
	byNFSServer  = "nfs-server"
	byKept       = "kept"
	byPool       = "pool"
	byMember     = "member"

	// syncTimeout turns a missing permission into an error instead of a silent hang.
	syncTimeout = 2 * time.Minute
)

// Cache holds the cluster's claims, PVs, classes and nodes, and the servers of some namespaces.
type Cache struct {
	Claims  *Kind[*corev1.PersistentVolumeClaim]
	Volumes *Kind[*corev1.PersistentVolume]
	Classes *Kind[*storagev1.StorageClass]
	Nodes   *Kind[*corev1.Node]
	// Leases are the nodes' heartbeats. Their reader starts them, as a standby needs them too.
	Leases *Kind[*coordinationv1.Lease]
	// Namespaces are those whose servers the daemon manages. They do not change after WatchServers.
	Namespaces map[string]*Namespace
	// Cluster is the UID of the namespace kube-system, which no backup carries to another cluster. Start sets it.
	Cluster types.UID
	// Karpenter says that its API was served at Start.
	Karpenter bool

	client kubernetes.Interface
	home   string
	// placed holds the server's namespace for each PV with no record that was found outside home.
	placed        map[string]string
	users         users
	listeners     []func(types.NamespacedName)
	memberChanged func(volume.Member)

	nodesMutex sync.Mutex
	allNodes   []*corev1.Node
}

// Namespace holds what servers are made of. It does not go by labels, which can be taken off.
type Namespace struct {
	Deployments *Kind[*appsv1.Deployment]
	NodeLists   *Kind[*corev1.ConfigMap]
	services    *Kind[*corev1.Service]
	pods        *Kind[*corev1.Pod]
	warnings    *Kind[*corev1.Event]
}

// New returns an empty cache, and sends no request. home is the namespace of new servers.
func New(client kubernetes.Interface, home string) *Cache {
	core := client.CoreV1().RESTClient()
	c := &Cache{
		Claims:     newKind[*corev1.PersistentVolumeClaim](&corev1.PersistentVolumeClaim{}, source{client: core, resource: "persistentvolumeclaims"}, trim),
		Volumes:    newKind[*corev1.PersistentVolume](&corev1.PersistentVolume{}, source{client: core, resource: "persistentvolumes"}, trim),
		Classes:    newKind[*storagev1.StorageClass](&storagev1.StorageClass{}, source{client: client.StorageV1().RESTClient(), resource: "storageclasses"}, trim),
		Nodes:      newKind[*corev1.Node](&corev1.Node{}, source{client: core, resource: "nodes"}, trim),
		Leases:     newKind[*coordinationv1.Lease](&coordinationv1.Lease{}, source{client: client.CoordinationV1().RESTClient(), resource: "leases", namespace: corev1.NamespaceNodeLease}, trim),
		Namespaces: map[string]*Namespace{},
		client:     client, home: home, placed: map[string]string{},
	}
	c.Volumes.index(byServer, func(pv *corev1.PersistentVolume) []string {
		return keyIf(naming.IsServerName(volume.HolderOf(pv).Name), volume.HolderOf(pv).String())
	})
	c.Volumes.index(byAddress, func(pv *corev1.PersistentVolume) []string {
		if volume.IsPooled(pv) {
			return []string{byPool + volume.AddressOfVolume(pv)}
		}
		return keyIf(volume.IsOurs(pv), volume.AddressOfVolume(pv))
	})
	c.indexPooled()
	c.Volumes.index(byFreeClass, func(pv *corev1.PersistentVolume) []string {
		return keyIf(pv.Spec.ClaimRef == nil, "/"+pv.Spec.StorageClassName)
	})
	c.Volumes.index(byHost, func(pv *corev1.PersistentVolume) []string { return []string{volume.HostOf(pv)} })
	c.Volumes.index(byNFSServer, func(pv *corev1.PersistentVolume) []string {
		if pv.Spec.NFS == nil {
			return nil
		}
		return keyIf(!volume.IsOurs(pv), nfsServerKey(pv.Spec.NFS.Server))
	})
	c.Volumes.index(byKept, func(pv *corev1.PersistentVolume) []string {
		_, kept := volume.KeptUntil(pv)
		return keyIf(kept && !volume.IsPooled(pv), byKept)
	})
	c.Claims.index(byVolume, func(claim *corev1.PersistentVolumeClaim) []string {
		return keyIf(!isTrimmed(claim) && !volume.IsBackend(claim), claim.Spec.VolumeName)
	})
	c.Claims.index(byNamedClaim, func(claim *corev1.PersistentVolumeClaim) (keys []string) {
		if volume.IsBackend(claim) {
			for _, name := range volume.ClaimsNamedBy(claim) {
				keys = append(keys, name.String())
			}
		}
		return keys
	})
	c.Nodes.Watch(func(_, _ *corev1.Node) {
		c.nodesMutex.Lock()
		defer c.nodesMutex.Unlock()
		c.allNodes = nil
	})
	return c
}

// Start fills the cluster's caches, and keeps them fresh until ctx ends.
func (c *Cache) Start(ctx context.Context) error {
	c.users.prepare(ctx, c)
	if err := fill(ctx, c.Claims.Informer, c.Volumes.Informer, c.Classes.Informer, c.Nodes.Informer); err != nil {
		return err
	}
	err := retry.OnError(wait.Backoff{Duration: time.Second, Steps: 60}, func(err error) bool { return ctx.Err() == nil && !apierrors.IsForbidden(err) }, func() error {
		system, err := c.client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		if err != nil {
			return err
		}
		c.Cluster = system.UID
		err = c.client.Discovery().RESTClient().Get().AbsPath("/apis", naming.Karpenter).Do(ctx).Error()
		if c.Karpenter = err == nil; apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			return nil
		}
		return err
	})
	return errors.Wrap(err, "identify the cluster")
}

// WatchServers does the same for the servers of some namespaces.
func (c *Cache) WatchServers(ctx context.Context, namespaces ...string) error {
	core := c.client.CoreV1().RESTClient()
	var informers []toolscache.SharedIndexInformer
	for _, name := range namespaces {
		n := &Namespace{
			Deployments: newKind[*appsv1.Deployment](&appsv1.Deployment{}, source{client: c.client.AppsV1().RESTClient(), resource: "deployments", namespace: name}, trim),
			NodeLists:   newKind[*corev1.ConfigMap](&corev1.ConfigMap{}, source{client: core, resource: "configmaps", namespace: name, fields: "metadata.name=" + naming.Nodes}, trim),
			services:    newKind[*corev1.Service](&corev1.Service{}, source{client: core, resource: "services", namespace: name}, trim),
			pods:        newKind[*corev1.Pod](&corev1.Pod{}, source{client: core, resource: "pods", namespace: name}, trim),
			warnings:    newKind[*corev1.Event](&corev1.Event{}, source{client: core, resource: "events", namespace: name, fields: "type=" + corev1.EventTypeWarning}, trim),
		}
		n.pods.index(byServer, func(pod *corev1.Pod) []string { return []string{volume.ServerOfPod(pod)} })
		n.pods.index(byNode, func(pod *corev1.Pod) []string { return keyIf(volume.ServerOfPod(pod) != "", pod.Spec.NodeName) })
		n.warnings.index(byObject, func(event *corev1.Event) []string { return []string{string(event.InvolvedObject.UID)} })
		c.Namespaces[name] = n
		informers = append(informers, n.Deployments.Informer, n.NodeLists.Informer, n.services.Informer, n.pods.Informer, n.warnings.Informer)
	}
	return fill(ctx, informers...)
}

func fill(ctx context.Context, informers ...toolscache.SharedIndexInformer) error {
	var filled []toolscache.DoneChecker
	for _, informer := range informers {
		go informer.RunWithContext(ctx)
		filled = append(filled, informer.HasSyncedChecker())
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if !toolscache.WaitFor(ctx, "", filled...) {
		return errors.Wrap(ctx.Err(), "fill the caches (check the daemon's RBAC)")
	}
	return nil
}

// MayManage asks the API server whether the daemon has its rights in a namespace.
func (c *Cache) MayManage(ctx context.Context, namespace string) (bool, error) {
	_, err := c.client.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return err == nil, errors.Wrapf(err, "list the Deployments of namespace %s", namespace)
}

// Wrote shows the result of a write until the watch does. It takes the object over.
func (c *Cache) Wrote(object Object) {
	n := c.Namespaces[object.GetNamespace()]
	_, _ = trim(object) // It never fails.
	switch object := object.(type) {
	case *corev1.PersistentVolume:
		c.Volumes.wrote(object)
	case *corev1.PersistentVolumeClaim:
		c.Claims.wrote(object)
	case *appsv1.Deployment:
		n.Deployments.wrote(object)
	case *corev1.Service:
		n.services.wrote(object)
	case *corev1.Pod:
		n.pods.wrote(object)
	}
}

// Claim returns a claim, or nil. Of one that has nothing to do with us, little is kept: see trim.
func (c *Cache) Claim(name types.NamespacedName) *corev1.PersistentVolumeClaim {
	return c.Claims.Get(name.Namespace, name.Name)
}

// AllNodes returns the nodes in a list that is shared, since every look at a server takes it.
func (c *Cache) AllNodes() []*corev1.Node {
	c.nodesMutex.Lock()
	defer c.nodesMutex.Unlock()
	if c.allNodes == nil {
		c.allNodes = c.Nodes.List()
	}
	return c.allNodes
}

// NodeList returns the ConfigMap by which a namespace's servers know nodes, or nil.
func (c *Cache) NodeList(namespace string) *corev1.ConfigMap {
	if n := c.Namespaces[namespace]; n != nil {
		return n.NodeLists.Get(namespace, naming.Nodes)
	}
	return nil
}

// NewSecretCache returns a cache of one Secret, which the caller starts.
func (c *Cache) NewSecretCache(namespace, name string) *Kind[*corev1.Secret] {
	return newKind[*corev1.Secret](&corev1.Secret{}, source{client: c.client.CoreV1().RESTClient(), resource: "secrets", namespace: namespace, fields: "metadata.name=" + name}, trim)
}

// FreeDisks returns the PVs of a class that wait for a claim.
func (c *Cache) FreeDisks(class string) []*corev1.PersistentVolume {
	return c.Volumes.indexed(byFreeClass, "/"+class)
}

func keyIf(indexed bool, key string) []string {
	if !indexed {
		return nil
	}
	return []string{key}
}
