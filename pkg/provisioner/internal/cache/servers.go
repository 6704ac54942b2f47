package cache

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Place notes in which namespace a PV with no record has its server. It must come before WatchServers.
func (c *Cache) Place(pv, namespace string) { c.placed[pv] = namespace }

// ServerOf returns the name of a PV's server.
func (c *Cache) ServerOf(pv *corev1.PersistentVolume) types.NamespacedName {
	server := volume.ServerOf(pv, c.placed[pv.Name])
	if server.Namespace != "" {
		return server
	}
	for _, server.Namespace = range append([]string{c.home}, slices.Sorted(maps.Keys(c.Namespaces))...) {
		if c.Claim(server) != nil {
			return server
		}
	}
	return naming.Server(c.home, pv.Name)
}

// Objects returns what exists of a server and its volume. Outside the namespaces that are watched, that is only claims and PVs.
func (c *Cache) Objects(server types.NamespacedName) volume.Objects { return volume.Gather(c, server) }

// ServersNaming returns the servers whose backend claim names a user's claim. Only the namespaces
// that are watched count, as a tenant can make anything in its own.
func (c *Cache) ServersNaming(claim types.NamespacedName) []types.NamespacedName {
	var servers []types.NamespacedName
	for _, backend := range c.Claims.indexed(byNamedClaim, claim.String()) {
		if c.Namespaces[backend.Namespace] != nil {
			servers = append(servers, volume.NameOf(backend))
		}
	}
	return servers
}

// VolumesAt returns our PVs whose clients mount an address.
func (c *Cache) VolumesAt(address string) []*corev1.PersistentVolume {
	return append(c.Volumes.indexed(byAddress, address), c.Volumes.indexed(byAddress, byPool+address)...)
}

// nfsServerKey is an address, or the first part of a Service's name.
func nfsServerKey(server string) string {
	if name, _, _ := strings.Cut(server, "."); naming.IsServerName(name) {
		return name
	}
	return strings.Trim(server, "[]")
}

// HandMadeFor returns the nfs PVs of others that lead to a Service.
func (c *Cache) HandMadeFor(service *corev1.Service) []*corev1.PersistentVolume {
	found := append(c.Volumes.indexed(byNFSServer, service.Name), c.Volumes.indexed(byNFSServer, service.Spec.ClusterIP)...)
	slices.SortFunc(found, func(a, b *corev1.PersistentVolume) int { return strings.Compare(a.Name, b.Name) })
	return found
}

// Kept returns the PVs of the deleted volumes that still have their disks.
func (c *Cache) Kept() []*corev1.PersistentVolume { return c.Volumes.indexed(byKept, byKept) }

// PodsOf returns a server's pods.
func (c *Cache) PodsOf(server types.NamespacedName) []*corev1.Pod {
	if n := c.Namespaces[server.Namespace]; n != nil {
		return n.pods.indexed(byServer, server.Name)
	}
	return nil
}

// UnmountWatcherOf returns the pod that holds a server back, or nil.
func (c *Cache) UnmountWatcherOf(server types.NamespacedName) *corev1.Pod {
	if n := c.Namespaces[server.Namespace]; n != nil {
		if pod := n.pods.Get(server.Namespace, naming.UnmountWatcher(server)); pod != nil && pod.Labels[naming.LabelUnmountOf] == server.Name {
			return pod
		}
	}
	return nil
}

// ServersOn returns the servers that have a pod on a node.
func (c *Cache) ServersOn(node string) []types.NamespacedName {
	var servers []types.NamespacedName
	for _, n := range c.Namespaces {
		for _, pod := range n.pods.indexed(byNode, node) {
			servers = append(servers, types.NamespacedName{Namespace: pod.Namespace, Name: volume.ServerOfPod(pod)})
		}
	}
	return servers
}

// Servers returns every server that has a PV, or a backend claim in a namespace that is watched, in order.
func (c *Cache) Servers() []types.NamespacedName {
	found := sets.New[types.NamespacedName]()
	for _, pv := range c.Volumes.List() {
		if volume.IsOurs(pv) {
			found.Insert(c.ServerOf(pv))
		}
	}
	for _, claim := range c.Claims.List() {
		if c.couldBeServer(volume.NameOf(claim)) {
			found.Insert(volume.NameOf(claim))
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) })
}

func (c *Cache) couldBeServer(name types.NamespacedName) bool {
	return naming.IsServerName(name.Name) && c.Namespaces[name.Namespace] != nil
}
