package reconciler

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

// Ask returns the PV of a volume that serves and has been handed over. Until then it returns nil, and has the library ask again when that has changed.
func (r *Reconciler) Ask(request *volumes.Request) *corev1.PersistentVolume {
	server := request.Record.Server
	r.mutex.Lock()
	ready := r.entry(server).outcome.Ready
	r.mutex.Unlock()
	r.tell(server, func(m *memory) {
		if m.volume.Request, m.volume.AskedAt = request, cmp.Or(m.volume.AskedAt, r.Clock.Now()); ready != nil {
			m.volume.ReturnedAt = r.Clock.Now()
		}
	})
	if ready == nil {
		return nil
	}
	pv := ready.DeepCopy()
	r.Hooks.BeforeCreate(pv)
	return pv
}

// Saved takes the outcome of the library's try to save a PV.
func (r *Reconciler) Saved(wanted, saved *corev1.PersistentVolume, err error) {
	if apierrors.IsAlreadyExists(err) {
		return
	}
	if err != nil {
		r.peers.Rejected(wanted)
	}
	r.tell(volume.ServerOf(wanted, ""), func(m *memory) {
		if m.volume.SaveErr = err; err == nil && m.volume.HandedOverByUs {
			m.volume.Saved, m.volume.HandedOverByUs = saved.UID, false
		}
	})
}

// Removed reports whether a PV's server and disk have been deleted, so that the PV may go. If not, the library is told when they have.
func (r *Reconciler) Removed(pv *corev1.PersistentVolume) bool {
	server := r.Cache.ServerOf(pv)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	e := r.entries[server]
	return e != nil && e.outcome.Removed == pv.UID
}
