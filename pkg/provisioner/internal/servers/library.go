package servers

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs/hook"
)

// Request asks for a claim's volume.
type Request struct {
	Record volume.Record
	// Size and Source are what the backend is asked for.
	Size   resource.Quantity
	Source *corev1.TypedLocalObjectReference
	// BackendClass is nil for disks that were made by hand, whose class need not exist.
	BackendClass *storagev1.StorageClass
	// PlannedFor is the backend claim that existed then, if any. Such a plan lacks what it takes to make another.
	PlannedFor types.UID
	// ClassVersion is the resourceVersion of the claim's class.
	ClassVersion string
	// Obstacle says why nothing can be made yet. Only the record's names are set then.
	Obstacle volume.State
	// Ignored describes settings that have no effect.
	Ignored []string
}

// provisionMemory is what is remembered from the library's first call until the PV is seen bound.
type provisionMemory struct {
	request *Request
	askedAt time.Time
	// delays counts the reports of a delay, and placements the nodes at which the backend could not put the disk.
	delays, placements    int
	restartedAt, recalled time.Time
	// returnedAt is when the library got the PV.
	returnedAt     time.Time
	handedOverByUs bool
	saveErr        error
	// saved is the PV that the library has made for a disk that this process handed over, and so no copy from a backup.
	saved types.UID
}

func (m *memory) forgetRequest(pv *corev1.PersistentVolume) {
	if pv != nil && volume.WasSeenBound(pv) {
		m.provisionMemory = provisionMemory{}
	}
	m.request, m.returnedAt, m.saveErr = nil, time.Time{}, nil
}

// Ask returns the PV of a volume that serves and has been handed over. Until then it returns nil, and has the library ask again when that has changed.
func (r *Reconciler) Ask(request *Request) *corev1.PersistentVolume {
	server := request.Record.Server
	r.mutex.Lock()
	ready := r.entry(server).outcome.ready
	r.mutex.Unlock()
	r.tell(server, func(m *memory) {
		if m.request, m.askedAt = request, cmp.Or(m.askedAt, r.Clock.Now()); ready != nil {
			m.returnedAt = r.Clock.Now()
		}
	})
	if ready == nil {
		return nil
	}
	return hook.Born(r.Hooks, hook.NFSPV, ready.DeepCopy())
}

// Saved takes the outcome of the library's try to save a PV.
func (r *Reconciler) Saved(wanted, saved *corev1.PersistentVolume, err error) {
	if apierrors.IsAlreadyExists(err) {
		return
	}
	if err != nil {
		r.accepted.Delete(acceptanceOf(wanted))
	}
	r.tell(volume.ServerOf(wanted, ""), func(m *memory) {
		if m.saveErr = err; err == nil && m.handedOverByUs {
			m.saved, m.handedOverByUs = saved.UID, false
		}
	})
}

// Removed reports whether a PV's server and disk have been deleted, so that the PV may go. If not, the library is told when they have.
func (r *Reconciler) Removed(pv *corev1.PersistentVolume) bool {
	server := r.Cache.ServerOf(pv)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	e := r.entries[server]
	return e != nil && e.outcome.removed == pv.UID
}
