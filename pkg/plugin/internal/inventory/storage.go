package inventory

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Storage is every claim and PV of the cluster.
type Storage struct {
	Claims map[types.NamespacedName]*corev1.PersistentVolumeClaim
	PVs    map[string]*corev1.PersistentVolume

	serverNamespaces sets.Set[string]
	// users has, by a PV's name, the claim that has it, has lost it, or is being provisioned with it.
	users map[string]*corev1.PersistentVolumeClaim
	// disks has the PVs by the name in their claimRef.
	disks map[types.NamespacedName][]*corev1.PersistentVolume
}

// Storage needs an administrator's rights. home is the daemon's server namespace, if that is known.
func (r *Reader) Storage(ctx context.Context, home string) (*Storage, error) {
	pvs, err := r.volumes(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	claims, err := r.claims(ctx, metav1.NamespaceAll, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	s := &Storage{
		Claims: map[types.NamespacedName]*corev1.PersistentVolumeClaim{}, PVs: pvs,
		serverNamespaces: sets.New(home), users: map[string]*corev1.PersistentVolumeClaim{}, disks: map[types.NamespacedName][]*corev1.PersistentVolume{},
	}
	for _, claim := range claims {
		s.Claims[volume.NameOf(claim)] = claim
		if claim.Spec.VolumeName == "" {
			s.users[naming.VolumeOfClaim(claim.UID)] = claim
		} else if claim.Status.Phase != corev1.ClaimPending {
			s.users[claim.Spec.VolumeName] = claim
		}
	}
	for _, pv := range pvs {
		holder := volume.HolderOf(pv)
		s.disks[holder] = append(s.disks[holder], pv)
		if volume.Holds(s.Claims[holder], pv) {
			s.users[pv.Name] = s.Claims[holder]
		}
		if volume.IsOurs(pv) {
			s.serverNamespaces.Insert(volume.ServerOf(pv, home).Namespace)
		} else if volume.IsMarked(pv) {
			s.serverNamespaces.Insert(holder.Namespace)
		}
	}
	return s, nil
}

// UserOf returns the claim that has a PV, has lost it, or is about to get it, or nil.
func (s *Storage) UserOf(pv string) *corev1.PersistentVolumeClaim { return s.users[pv] }

// IsBackend goes by the namespace too, as a tenant can put any label on a claim.
func (s *Storage) IsBackend(claim *corev1.PersistentVolumeClaim) bool {
	return volume.IsBackend(claim) && s.serverNamespaces.Has(claim.Namespace)
}

// ObjectsOf returns the PV, the backend claim and the disks of a server, as far as they are nfsrwx's.
func (s *Storage) ObjectsOf(server types.NamespacedName) volume.Objects {
	o := volume.Objects{Server: server, Disks: s.disks[server]}
	if pv := s.PVs[naming.Volume(server)]; pv != nil && volume.IsOurs(pv) && volume.ServerOf(pv, server.Namespace) == server {
		o.PV = pv
	}
	if claim := s.Claims[server]; claim != nil && s.IsBackend(claim) {
		o.Backend = claim
	}
	return o
}
