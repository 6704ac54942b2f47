package cache

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Announce calls the listeners with every server's name, and again whenever something changes that Objects or InUse
// shows of it, or its class or its node. It must come after WatchServers, and a listener must not block.
// A change to a pooled volume goes to member instead, which gets no pool for a claim that has yet to bind.
func (c *Cache) Announce(member func(volume.Member), listeners ...func(types.NamespacedName)) {
	c.memberChanged, c.listeners = member, listeners
	c.Volumes.Watch(eachVersion(c.volumeChanged))
	c.Claims.Watch(eachVersion(c.claimChanged))
	c.Classes.Watch(func(before, after *storagev1.StorageClass) {
		for _, pv := range c.Volumes.List() {
			if pv.Spec.StorageClassName == cmp.Or(after, before).Name && volume.IsOurs(pv) {
				c.ourVolumeChanged(pv)
			}
		}
	})
	c.Nodes.Watch(func(before, after *corev1.Node) {
		if before == nil || after == nil || !equality.Semantic.DeepEqual(before.Spec, after.Spec) || !after.DeletionTimestamp.Equal(before.DeletionTimestamp) {
			c.changed(c.ServersOn(cmp.Or(after, before).Name)...)
		}
	})
	for namespace, n := range c.Namespaces {
		named := func(name string) { c.nameChanged(types.NamespacedName{Namespace: namespace, Name: name}) }
		n.Deployments.Watch(func(before, after *appsv1.Deployment) { named(cmp.Or(after, before).Name) })
		n.services.Watch(func(before, after *corev1.Service) { named(cmp.Or(after, before).Name) })
		n.pods.Watch(eachVersion(func(pod *corev1.Pod) { named(cmp.Or(volume.ServerOfPod(pod), pod.Labels[naming.LabelUnmountOf])) }))
		n.warnings.Watch(func(before, after *corev1.Event) {
			name := cmp.Or(after, before).InvolvedObject.Name
			if pod := n.pods.Get(namespace, name); pod != nil {
				name = volume.ServerOfPod(pod)
			}
			named(name)
		})
	}
}

// eachVersion is for objects that can pass from one server to another.
func eachVersion[T any](changed func(*T)) func(before, after *T) {
	return func(before, after *T) {
		for _, version := range []*T{before, after} {
			if version != nil {
				changed(version)
			}
		}
	}
}

func (c *Cache) changed(servers ...types.NamespacedName) {
	for _, server := range servers {
		for _, listener := range c.listeners {
			listener(server)
		}
	}
}

func (c *Cache) nameChanged(name types.NamespacedName) {
	if c.couldBeServer(name) {
		c.changed(name)
	}
}

func (c *Cache) ourVolumeChanged(pv *corev1.PersistentVolume) {
	if member, pooled := volume.MemberOf(pv); pooled {
		c.memberChanged(member)
	} else {
		c.changed(c.ServerOf(pv))
	}
}

func (c *Cache) volumeChanged(pv *corev1.PersistentVolume) {
	if volume.IsOurs(pv) {
		c.ourVolumeChanged(pv)
		// A pool's volumes share their address, and a change to one must not cost a look at all.
		rivals := c.Volumes.indexed(byAddress, volume.AddressOfVolume(pv))
		if !volume.IsPooled(pv) {
			rivals = c.VolumesAt(volume.AddressOfVolume(pv))
		}
		for _, rival := range rivals {
			c.changed(c.ServerOf(rival))
		}
	} else {
		c.nameChanged(volume.HolderOf(pv))
		c.hostChanged(pv)
	}
}

// hostChanged takes any PV, or nil.
func (c *Cache) hostChanged(guest *corev1.PersistentVolume) {
	if host := c.Volumes.Get("", volume.HostOf(guest)); host != nil && volume.IsOurs(host) {
		c.ourVolumeChanged(host)
	}
}

func (c *Cache) claimChanged(claim *corev1.PersistentVolumeClaim) {
	c.nameChanged(volume.NameOf(claim))
	pv := c.Volumes.Get("", claim.Spec.VolumeName)
	if pv != nil && volume.IsOurs(pv) {
		c.ourVolumeChanged(pv)
	} else {
		c.hostChanged(pv)
	}
	for _, pooled := range c.PooledNaming(volume.NameOf(claim)) {
		c.ourVolumeChanged(pooled)
	}
	c.changed(c.ServersNaming(volume.NameOf(claim))...)
	// Another disk may be marked for the same claim.
	if claim.Annotations[naming.AnnotationAttachTo] != "" {
		for _, named := range volume.ClaimsNamedBy(claim) {
			c.changed(c.ServersNaming(named)...)
		}
	}
	if !isTrimmed(claim) && !volume.IsBackend(claim) && !volume.IsPooled(pv) {
		c.memberChanged(volume.Member{Identity: string(claim.UID)})
		c.changed(naming.Server(c.home, cmp.Or(claim.Spec.VolumeName, naming.VolumeOfClaim(claim.UID))))
	}
}
