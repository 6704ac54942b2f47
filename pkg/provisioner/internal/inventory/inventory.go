// Package inventory caches the objects that the daemon reads, and tells whoever waits when a volume's objects change.
// A cache can be stale, so nothing is deleted on its word alone.
package inventory

import (
	"context"
	stderrors "errors"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	storageinformers "k8s.io/client-go/informers/storage/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const (
	byServer      = "server"
	byObject      = "object"
	byNode        = "node"
	byVolume      = "volume"
	byNamedClaim  = "named-claim"
	byUnusedClass = "unused-class"

	cachedPolicies = 64

	// syncTimeout turns a missing permission into an error instead of a silent hang.
	syncTimeout = 2 * time.Minute
)

// Inventory holds the caches. Objects that it returns are shared, and must not be changed.
type Inventory struct {
	Claims     coreinformers.TypedPersistentVolumeClaimInformer
	Volumes    coreinformers.TypedPersistentVolumeInformer
	Classes    storageinformers.TypedStorageClassInformer
	Nodes      coreinformers.TypedNodeInformer
	NodeLeases coordinationinformers.TypedLeaseInformer

	subscriptions
	ofServers, ofVolumes listeners

	// These are the informers' stores, for the most frequent lookups.
	claims, volumes cache.Store
	policies        *lru.Cache

	client     kubernetes.Interface
	servers    map[string]*serverCaches
	users      *users
	heartbeats informers.SharedInformerFactory
	factories  []informers.SharedInformerFactory
}

// New returns empty caches. It sends no request.
func New(client kubernetes.Interface) *Inventory {
	cluster := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trim))
	collection{client: client.CoreV1().RESTClient(), example: &corev1.PersistentVolumeClaim{}, resource: "persistentvolumeclaims", trim: trim}.registerIn(cluster)
	collection{client: client.CoreV1().RESTClient(), example: &corev1.PersistentVolume{}, resource: "persistentvolumes", trim: trim}.registerIn(cluster)
	heartbeats := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trim), informers.WithNamespace(corev1.NamespaceNodeLease))
	leases := heartbeats.Coordination().V1().Leases()
	// A factory starts only the informers that have been asked for.
	leases.Informer()
	return &Inventory{
		claims:     cluster.Core().V1().PersistentVolumeClaims().Informer().GetStore(),
		volumes:    cluster.Core().V1().PersistentVolumes().Informer().GetStore(),
		policies:   lru.New(cachedPolicies),
		NodeLeases: leases,
		heartbeats: heartbeats,
		client:     client,
		users:      newUsers(client),
		Claims:     cluster.Core().V1().PersistentVolumeClaims(),
		Volumes:    cluster.Core().V1().PersistentVolumes(),
		Classes:    cluster.Storage().V1().StorageClasses(),
		Nodes:      cluster.Core().V1().Nodes(),
		servers:    map[string]*serverCaches{},
		factories:  []informers.SharedInformerFactory{cluster, heartbeats},
	}
}

// StartHeartbeats starts NodeLeases ahead of the rest.
func (inv *Inventory) StartHeartbeats(ctx context.Context) { inv.heartbeats.StartWithContext(ctx) }

// Start fills the caches, and keeps them fresh until ctx ends. Servers are watched in the given namespaces.
func (inv *Inventory) Start(ctx context.Context, namespaces ...string) error {
	err := stderrors.Join(inv.watchCluster(), inv.users.prepare(ctx))
	for _, namespace := range namespaces {
		err = stderrors.Join(err, inv.watchServers(namespace))
	}
	if err != nil {
		return errors.Wrap(err, "set up the caches")
	}
	for _, factory := range inv.factories {
		factory.StartWithContext(ctx)
	}
	syncing, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	for _, factory := range inv.factories {
		if err := factory.WaitForCacheSyncWithContext(syncing).AsError(); err != nil {
			return errors.Wrap(err, "fill the caches (check the daemon's RBAC)")
		}
	}
	return nil
}

func (inv *Inventory) watchCluster() error {
	return stderrors.Join(
		inv.Volumes.TypedInformer().AddTypedIndexers(cache.TypedIndexers[*corev1.PersistentVolume]{
			byServer: func(pv *corev1.PersistentVolume) ([]string, error) {
				return keyIf(pv.Annotations[naming.AnnotationDiskOf] != "", pv.Annotations[naming.AnnotationDiskOf]), nil
			},
			byUnusedClass: func(pv *corev1.PersistentVolume) ([]string, error) {
				return keyIf(pv.Spec.ClaimRef == nil, pv.Spec.StorageClassName), nil
			},
		}),
		inv.Claims.TypedInformer().AddTypedIndexers(cache.TypedIndexers[*corev1.PersistentVolumeClaim]{
			byVolume: func(claim *corev1.PersistentVolumeClaim) ([]string, error) {
				return keyIf(volume.IsBackend(claim), claim.Labels[naming.LabelVolume]), nil
			},
			byNamedClaim: func(claim *corev1.PersistentVolumeClaim) ([]string, error) {
				var keys []string
				for _, name := range volume.ClaimsNamedBy(claim) {
					keys = append(keys, name.String())
				}
				return keys, nil
			},
		}),
		OnChange(inv.Claims.TypedInformer(), inv.claimChanged),
		OnChange(inv.Volumes.TypedInformer(), inv.volumeChanged),
		OnChange(inv.Classes.TypedInformer(), func(*storagev1.StorageClass) { inv.notifyAll() }),
		inv.watchNodes(),
	)
}

// watchNodes passes over heartbeats.
func (inv *Inventory) watchNodes() error {
	_, err := inv.Nodes.TypedInformer().AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*corev1.Node]{
		AddFunc: func(*corev1.Node) { inv.notifyAll() },
		UpdateFunc: func(before, after *corev1.Node) {
			if !labels.Equals(before.Labels, after.Labels) {
				inv.notifyAll()
			}
		},
	})
	return err
}

// OnChange calls changed for each object that is added, updated or deleted.
func OnChange[T cache.Object](informer cache.TypedSharedIndexInformer[T], changed func(T)) error {
	_, err := informer.AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[T]{
		AddFunc:    changed,
		UpdateFunc: func(_, object T) { changed(object) },
		DeleteFunc: func(deleted cache.DeletedObject[T]) {
			var none T
			if deleted.OptionalObj != none {
				changed(deleted.OptionalObj)
			}
		},
	})
	return err
}

// Claim returns a claim, or nil. Of one that has nothing to do with us, little is kept: see trim.
func (inv *Inventory) Claim(name types.NamespacedName) *corev1.PersistentVolumeClaim {
	return find[*corev1.PersistentVolumeClaim](inv.claims, name.String())
}

// Backends returns the claims, in any namespace, that say they are a volume's backend. A tenant can make one say so.
func (inv *Inventory) Backends(volume string) []*corev1.PersistentVolumeClaim {
	claims, _ := inv.Claims.TypedInformer().GetTypedIndexer().ByTypedIndex(byVolume, volume)
	return claims
}

// BackendsNaming returns the backend claims, in any namespace, that name a user's claim. A tenant can make one do so.
func (inv *Inventory) BackendsNaming(claim types.NamespacedName) []*corev1.PersistentVolumeClaim {
	claims, _ := inv.Claims.TypedInformer().GetTypedIndexer().ByTypedIndex(byNamedClaim, claim.String())
	return claims
}

// AllVolumes returns our PVs, in no order.
func (inv *Inventory) AllVolumes() []*corev1.PersistentVolume {
	volumes, _ := inv.Volumes.Lister().List(labels.Everything())
	return slices.DeleteFunc(volumes, func(pv *corev1.PersistentVolume) bool { return !volume.IsOurs(pv) })
}

// Volume returns a PV, or nil.
func (inv *Inventory) Volume(name string) *corev1.PersistentVolume {
	return find[*corev1.PersistentVolume](inv.volumes, name)
}

// Class returns a storage class, or nil.
func (inv *Inventory) Class(name string) *storagev1.StorageClass {
	class, _ := inv.Classes.Lister().Get(name)
	return class
}

// Node returns a node, of whose status only the addresses are kept, or nil.
func (inv *Inventory) Node(name string) *corev1.Node {
	node, _ := inv.Nodes.Lister().Get(name)
	return node
}

// AllClasses returns the storage classes, in no order.
func (inv *Inventory) AllClasses() []*storagev1.StorageClass {
	classes, _ := inv.Classes.Lister().List(labels.Everything())
	return classes
}

// AllNodes returns the nodes, in no order and trimmed as by Node.
func (inv *Inventory) AllNodes() []*corev1.Node {
	nodes, _ := inv.Nodes.Lister().List(labels.Everything())
	return nodes
}

// HasUnusedDisk reports whether a PV of the class waits for a claim.
func (inv *Inventory) HasUnusedDisk(class string) bool {
	disks, _ := inv.Volumes.TypedInformer().GetTypedIndexer().ByTypedIndex(byUnusedClass, class)
	return len(disks) > 0
}

// RetainedDisks returns the backend PVs that we retain for a server. It finds them without the backend claim.
func (inv *Inventory) RetainedDisks(server types.NamespacedName) []*corev1.PersistentVolume {
	marked, _ := inv.Volumes.TypedInformer().GetTypedIndexer().ByTypedIndex(byServer, server.String())
	var disks []*corev1.PersistentVolume
	for _, disk := range marked {
		if volume.IsRetainedFor(disk, server) {
			disks = append(disks, disk)
		}
	}
	return disks
}

// find returns nil for a missing object. A lister would take the factory's lock, and format an error.
func find[T cache.Object](store cache.Store, key string) T {
	stored, _, _ := store.GetByKey(key)
	object, _ := stored.(T)
	return object
}

func keyIf(indexed bool, key string) []string {
	if !indexed {
		return nil
	}
	return []string{key}
}
