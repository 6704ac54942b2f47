package volume

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// Source is the daemon's caches, or the lists that the plugin has read. What it lacks is nil, and a slice is the caller's to change.
type Source interface {
	Claim(name types.NamespacedName) *corev1.PersistentVolumeClaim
	Volume(name string) *corev1.PersistentVolume
	// IsServerOf also knows the server of a PV that has no record.
	IsServerOf(server types.NamespacedName, pv *corev1.PersistentVolume) bool
	// DisksOf returns the PVs whose claimRef has a server's name, and GuestsOf those whose handle is a volume's.
	DisksOf(server types.NamespacedName) []*corev1.PersistentVolume
	GuestsOf(volume string) []*corev1.PersistentVolume
	// VolumesIn returns the PVs of a pool's volumes.
	VolumesIn(pool types.NamespacedName) []*corev1.PersistentVolume
	// ClaimsNaming returns the users' claims that have a volume as their volumeName.
	ClaimsNaming(volume string) []*corev1.PersistentVolumeClaim
	Running(server types.NamespacedName) (*appsv1.Deployment, *corev1.Service, []*corev1.Pod)
	WarningsOf(namespace string, object types.UID) []*corev1.Event
}

// Gather returns what exists of a server, and of the one volume that it holds.
func Gather(from Source, server types.NamespacedName) Objects {
	o := Objects{Volume: naming.Volume(server)}
	pv := from.Volume(o.Volume)
	if pv != nil && IsOurs(pv) && from.IsServerOf(server, pv) {
		o.PV = pv
	}
	o.ServerObjects = gatherServer(from, server, PromiseOf(o.PV))
	// The claims of a guest, and of a pooled volume, have no server under their own PV's name.
	if !IsPooled(pv) {
		o.Guests = guestsOf(from, o.Volume)
	}
	if HostOf(pv) == "" && !IsPooled(pv) {
		o.Claim, o.Others = o.findClaims(from)
	}
	return o
}

func gatherServer(from Source, server types.NamespacedName, promise Promise) ServerObjects {
	o := ServerObjects{Server: server, Backend: from.Claim(server), Disks: from.DisksOf(server), Promise: promise}
	slices.SortFunc(o.Disks, func(a, b *corev1.PersistentVolume) int { return strings.Compare(a.Name, b.Name) })
	o.Deployment, o.Service, o.Pods = from.Running(server)
	if o.Backend != nil {
		o.Warnings = from.WarningsOf(server.Namespace, o.Backend.UID)
	}
	for _, pod := range o.Pods {
		o.Warnings = append(o.Warnings, from.WarningsOf(server.Namespace, pod.UID)...)
	}
	return o.WithoutStrangers()
}

func guestsOf(from Source, volume string) (guests []*corev1.PersistentVolumeClaim) {
	for _, guest := range from.GuestsOf(volume) {
		if claim := from.Claim(HolderOf(guest)); Holds(claim, guest) {
			guests = append(guests, claim)
		}
	}
	slices.SortFunc(guests, func(a, b *corev1.PersistentVolumeClaim) int { return cmp.Compare(a.UID, b.UID) })
	return guests
}

func (o Objects) findClaims(from Source) (own *corev1.PersistentVolumeClaim, others []*corev1.PersistentVolumeClaim) {
	claims := from.ClaimsNaming(o.Volume)
	var owner types.UID
	if o.Backend != nil {
		owner = ClaimOf(o.Backend).UID
	}
	for _, named := range o.NamedClaims() {
		claims = append(claims, from.Claim(named))
	}
	if o.PV != nil {
		claims = append(claims, from.Claim(HolderOf(o.PV)))
	}
	for i, claim := range claims {
		switch {
		case claim == nil || slices.ContainsFunc(claims[:i], func(seen *corev1.PersistentVolumeClaim) bool { return seen != nil && seen.UID == claim.UID }):
		case claim.Spec.VolumeName != "" && claim.Spec.VolumeName != o.Volume:
		case Holds(claim, o.PV), o.PV == nil && claim.UID == owner:
			own = claim
		default:
			others = append(others, claim)
		}
	}
	return own, others
}
