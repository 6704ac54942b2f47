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
	k := key{Pool: request.Record.Server}
	if volume.IsPool(k.Pool) {
		k.Identity = request.Record.Identity
	}
	r.mutex.Lock()
	ready := r.entry(k).outcome.Ready
	former, moves := r.asked[request.Record.Volume]
	r.asked[request.Record.Volume] = k
	r.mutex.Unlock()
	if moves && former != k {
		r.tell(former, func(m *memory) { m.volume.Request = nil })
	}
	r.tell(k, func(m *memory) {
		if m.volume.Request, m.volume.AskedAt = request, cmp.Or(m.volume.AskedAt, r.Clock.Now()); ready != nil {
			m.volume.ReturnedAt, m.volume.Returned = r.Clock.Now(), true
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
	r.tell(r.keyOf(wanted), func(m *memory) {
		if m.volume.SaveErr = err; err == nil && m.volume.HandedOverByUs {
			m.volume.Saved, m.volume.HandedOverByUs = saved.UID, false
		}
	})
}

// Removed reports whether a PV's server and disk have been deleted, so that the PV may go. If not, the library is told when they have.
func (r *Reconciler) Removed(pv *corev1.PersistentVolume) bool {
	k := r.keyOf(pv)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	e := r.entries[k]
	return e != nil && e.outcome.Removed == pv.UID
}

func (r *Reconciler) keyOf(pv *corev1.PersistentVolume) key {
	if member, pooled := volume.MemberOf(pv); pooled {
		return member
	}
	return key{Pool: r.Cache.ServerOf(pv)}
}
