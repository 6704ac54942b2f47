package cache

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Volume is part of volume.Source.
func (c *Cache) Volume(name string) *corev1.PersistentVolume { return c.Volumes.Get("", name) }

// IsServerOf is part of volume.Source.
func (c *Cache) IsServerOf(server types.NamespacedName, pv *corev1.PersistentVolume) bool {
	return c.ServerOf(pv) == server
}

// DisksOf is part of volume.Source.
func (c *Cache) DisksOf(server types.NamespacedName) []*corev1.PersistentVolume {
	return c.Volumes.indexed(byServer, server.String())
}

// GuestsOf is part of volume.Source.
func (c *Cache) GuestsOf(volume string) []*corev1.PersistentVolume {
	return c.Volumes.indexed(byHost, volume)
}

// ClaimsNaming is part of volume.Source.
func (c *Cache) ClaimsNaming(volume string) []*corev1.PersistentVolumeClaim {
	return c.Claims.indexed(byVolume, volume)
}

// Running is part of volume.Source.
func (c *Cache) Running(server types.NamespacedName) (*appsv1.Deployment, *corev1.Service, []*corev1.Pod) {
	if n := c.Namespaces[server.Namespace]; n != nil {
		return n.Deployments.Get(server.Namespace, server.Name), n.services.Get(server.Namespace, server.Name), c.PodsOf(server)
	}
	return nil, nil, nil
}

// WarningsOf is part of volume.Source.
func (c *Cache) WarningsOf(namespace string, object types.UID) []*corev1.Event {
	if n := c.Namespaces[namespace]; n != nil {
		return n.warnings.indexed(byObject, string(object))
	}
	return nil
}
