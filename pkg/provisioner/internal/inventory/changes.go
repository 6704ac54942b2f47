package inventory

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// listeners share one handler on each informer, as a handler costs two goroutines that every change wakes.
type listeners struct {
	mutex sync.Mutex
	calls []func(types.NamespacedName)
}

func (l *listeners) add(changed func(types.NamespacedName)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.calls = append(slices.Clip(l.calls), changed)
}

func (l *listeners) tell(server types.NamespacedName) {
	l.mutex.Lock()
	calls := l.calls
	l.mutex.Unlock()
	for _, changed := range calls {
		changed(server)
	}
}

// OnServerChange calls changed with a server's name when its PV, its disk, its user's claim or one of its own objects changes.
// It does so at once for every server that has a PV. changed must not block.
func (inv *Inventory) OnServerChange(changed func(types.NamespacedName)) {
	inv.listen(&inv.ofServers, changed)
}

// OnVolumeChange is OnServerChange from when the PV comes until it goes. Most changes are outside that time.
func (inv *Inventory) OnVolumeChange(changed func(types.NamespacedName)) {
	inv.listen(&inv.ofVolumes, changed)
}

func (inv *Inventory) listen(l *listeners, changed func(types.NamespacedName)) {
	l.add(changed)
	for _, pv := range inv.AllVolumes() {
		if volume.IsRecorded(pv) {
			changed(volume.ServerOf(pv, ""))
		}
	}
}

func (inv *Inventory) serverChanged(server types.NamespacedName) {
	inv.notify(server.Name)
	inv.ofServers.tell(server)
	if inv.Volume(naming.Volume(server)) != nil {
		inv.ofVolumes.tell(server)
	}
}

func (inv *Inventory) volumeChanged(pv *corev1.PersistentVolume) {
	holder := pv.Spec.ClaimRef
	if holder == nil {
		inv.notifyAll()
	}
	if volume.IsOurs(pv) && volume.IsRecorded(pv) {
		server := volume.ServerOf(pv, "")
		inv.ofServers.tell(server)
		inv.ofVolumes.tell(server)
	} else if holder != nil && inv.Watches(holder.Namespace) {
		inv.serverChanged(types.NamespacedName{Namespace: holder.Namespace, Name: holder.Name})
	}
}

func (inv *Inventory) claimChanged(claim *corev1.PersistentVolumeClaim) {
	inv.notify(claim.Name)
	inv.notify(naming.Server("", naming.VolumeOfClaim(claim.UID)).Name)
	if volume.IsBackend(claim) && inv.Watches(claim.Namespace) {
		inv.serverChanged(nameOf(claim))
	} else if pv := inv.Volume(claim.Spec.VolumeName); pv != nil {
		inv.volumeChanged(pv)
	}
}

func nameOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
