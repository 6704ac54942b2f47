package inventory

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Storage is the claims and PVs that have been read, and the servers of some namespaces. It is the plugin's volume.Source.
type Storage struct {
	Claims map[types.NamespacedName]*corev1.PersistentVolumeClaim
	PVs    map[string]*corev1.PersistentVolume

	serverNamespaces sets.Set[string]
	// naming has the users' claims by their volumeName, disks the PVs by the name in their claimRef, and guests by their volume.
	naming  map[string][]*corev1.PersistentVolumeClaim
	disks   map[types.NamespacedName][]*corev1.PersistentVolume
	guests  map[string][]*corev1.PersistentVolume
	pooled  map[types.NamespacedName][]*corev1.PersistentVolume
	running map[string]*servers
}

// Storage reads every claim and PV, which needs an administrator's rights. home is the daemon's server namespace, if that is known.
func (r *Reader) Storage(ctx context.Context, home string) (*Storage, error) {
	pvs, err := r.volumes(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	claims, err := r.claims(ctx, metav1.NamespaceAll, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return newStorage(claims, pvs, home), nil
}

func newStorage(claims []*corev1.PersistentVolumeClaim, pvs map[string]*corev1.PersistentVolume, home string) *Storage {
	s := &Storage{
		Claims: map[types.NamespacedName]*corev1.PersistentVolumeClaim{}, PVs: pvs, serverNamespaces: sets.New(home), running: map[string]*servers{},
		pooled: map[types.NamespacedName][]*corev1.PersistentVolume{},
		naming: map[string][]*corev1.PersistentVolumeClaim{}, disks: map[types.NamespacedName][]*corev1.PersistentVolume{}, guests: map[string][]*corev1.PersistentVolume{},
	}
	for _, claim := range claims {
		if s.Claims[volume.NameOf(claim)] = claim; !volume.IsBackend(claim) {
			s.naming[claim.Spec.VolumeName] = append(s.naming[claim.Spec.VolumeName], claim)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pvs)) {
		pv := pvs[name]
		holder, host := volume.HolderOf(pv), volume.HostOf(pv)
		s.disks[holder], s.guests[host] = append(s.disks[holder], pv), append(s.guests[host], pv)
		if member, pooled := volume.MemberOf(pv); pooled {
			s.pooled[member.Pool] = append(s.pooled[member.Pool], pv)
		}
		if volume.IsOurs(pv) {
			s.serverNamespaces.Insert(volume.ServerOf(pv, home).Namespace)
		} else if volume.IsMarked(pv) {
			s.serverNamespaces.Insert(holder.Namespace)
		}
	}
	return s
}

// IsBackend goes by the namespace too, as a tenant can put any label on a claim.
func (s *Storage) IsBackend(claim *corev1.PersistentVolumeClaim) bool {
	return volume.IsBackend(claim) && s.serverNamespaces.Has(claim.Namespace)
}

// ObjectsOf returns what has been read of a server and its volume, as far as it is nfsrwx's. A pool comes with no volume.
func (s *Storage) ObjectsOf(server types.NamespacedName) volume.Objects {
	o := s.gather(server)
	if o.Backend != nil && !s.IsBackend(o.Backend) {
		o.Backend = nil
	}
	return o
}

func (s *Storage) gather(server types.NamespacedName) volume.Objects {
	if volume.IsPool(server) {
		return volume.Objects{ServerObjects: volume.GatherPool(s, server).ServerObjects, Volume: naming.Volume(server)}
	}
	return volume.Gather(s, server)
}

// UserOf returns the claim that has a volume, has lost it, or is being provisioned with it, or nil.
func UserOf(o volume.Objects) *corev1.PersistentVolumeClaim {
	if i := slices.IndexFunc(o.Others, func(other *corev1.PersistentVolumeClaim) bool { return other.Status.Phase != corev1.ClaimPending }); i >= 0 && o.Claim == nil {
		return o.Others[i]
	}
	return o.Claim
}

// Claim is part of volume.Source.
func (s *Storage) Claim(name types.NamespacedName) *corev1.PersistentVolumeClaim {
	return s.Claims[name]
}

// Volume is part of volume.Source.
func (s *Storage) Volume(name string) *corev1.PersistentVolume { return s.PVs[name] }

// IsServerOf is part of volume.Source.
func (*Storage) IsServerOf(server types.NamespacedName, pv *corev1.PersistentVolume) bool {
	return volume.ServerOf(pv, server.Namespace) == server
}

// DisksOf is part of volume.Source.
func (s *Storage) DisksOf(server types.NamespacedName) []*corev1.PersistentVolume {
	return slices.Clone(s.disks[server])
}

// VolumesIn is part of volume.Source.
func (s *Storage) VolumesIn(pool types.NamespacedName) []*corev1.PersistentVolume {
	return slices.Clone(s.pooled[pool])
}

// GuestsOf is part of volume.Source.
func (s *Storage) GuestsOf(name string) []*corev1.PersistentVolume {
	return slices.Clone(s.guests[name])
}

// ClaimsNaming is part of volume.Source.
func (s *Storage) ClaimsNaming(name string) []*corev1.PersistentVolumeClaim {
	return slices.Clone(s.naming[name])
}

// Running is part of volume.Source.
func (s *Storage) Running(server types.NamespacedName) (*appsv1.Deployment, *corev1.Service, []*corev1.Pod) {
	if found := s.running[server.Namespace]; found != nil {
		return found.deployments[server.Name], found.services[server.Name], found.pods[server.Name]
	}
	return nil, nil, nil
}

// WarningsOf is part of volume.Source.
func (s *Storage) WarningsOf(namespace string, object types.UID) []*corev1.Event {
	if found := s.running[namespace]; found != nil {
		return slices.Clone(found.warnings[object])
	}
	return nil
}
