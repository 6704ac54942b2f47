package cache

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

func (c *Cache) indexPooled() {
	index := func(name string, keys func(*corev1.PersistentVolume, volume.Member) []string) {
		c.Volumes.index(name, func(pv *corev1.PersistentVolume) []string {
			if member, pooled := volume.MemberOf(pv); pooled {
				return keys(pv, member)
			}
			return nil
		})
	}
	index(byPool, func(_ *corev1.PersistentVolume, member volume.Member) []string { return []string{member.Pool.String()} })
	index(byMember, func(_ *corev1.PersistentVolume, member volume.Member) []string { return []string{member.String()} })
	index(byNamedClaim, func(pv *corev1.PersistentVolume, _ volume.Member) (keys []string) {
		for _, name := range volume.ClaimsNamedBy(pv) {
			keys = append(keys, name.String())
		}
		return keys
	})
}

// VolumesIn is part of volume.Source.
func (c *Cache) VolumesIn(pool types.NamespacedName) []*corev1.PersistentVolume {
	return c.Volumes.indexed(byPool, pool.String())
}

// VolumesOf returns the PVs that stand for a directory. Only a restore can make them more than one.
func (c *Cache) VolumesOf(member volume.Member) []*corev1.PersistentVolume {
	return c.Volumes.indexed(byMember, member.String())
}

// PooledNaming returns the PVs of pooled volumes that name a user's claim.
func (c *Cache) PooledNaming(claim types.NamespacedName) []*corev1.PersistentVolume {
	return c.Volumes.indexed(byNamedClaim, claim.String())
}

// ObjectsOf returns what exists of the volume of a PV of ours.
func (c *Cache) ObjectsOf(pv *corev1.PersistentVolume) volume.Objects {
	return volume.GatherFor(c, pv, c.ServerOf(pv))
}
