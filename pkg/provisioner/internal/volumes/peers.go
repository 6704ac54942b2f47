package volumes

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// acceptanceLifetime is how long the API server's word holds that it would accept a PV.
const acceptanceLifetime = 10 * time.Minute

// Peers is the little that a new volume needs to know of the others.
type Peers struct {
	// accepted holds the classes and namespaces for which a dry run of a PV lately succeeded.
	accepted *utilcache.Expiring

	mutex    sync.Mutex
	advances map[queuePosition]Advance
}

// queuePosition is where new volumes wait for Kubernetes or their backend.
type queuePosition struct {
	backendClass string
	stage        int
}

// Advance is a new volume's leaving a queuePosition.
type Advance struct{ At, AskedAt time.Time }

// NewPeers returns Peers that know of none.
func NewPeers() *Peers {
	return &Peers{accepted: utilcache.NewExpiring(), advances: map[queuePosition]Advance{}}
}

func (p *Peers) last(request *Request, stage int) Advance {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.advances[queuePosition{request.Record.Settings.BackendClass, stage}]
}

// Follow notes the stages that a new volume has got past.
func (p *Peers) Follow(m *Memory, from, to int, now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for stage := from; m.Request != nil && stage < to; stage++ {
		p.advances[queuePosition{m.Request.Record.Settings.BackendClass, stage}] = Advance{now, m.AskedAt}
	}
}

// acceptanceOf returns what an admission policy is likely to tell PVs apart by.
func acceptanceOf(pv *corev1.PersistentVolume) string {
	return pv.Spec.StorageClassName + "/" + pv.Spec.ClaimRef.Namespace
}

// Rejected has the next PV of that kind tried again.
func (p *Peers) Rejected(pv *corev1.PersistentVolume) { p.accepted.Delete(acceptanceOf(pv)) }

// try asks whether the PV would be accepted. After the hand-over a refusal would leave
// a disk that is never collected, though no user has had it. One answer serves a burst of claims.
func (p *Peers) try(pv *corev1.PersistentVolume, classVersion string) step.Action {
	return step.Check("try "+step.Describe(pv), func(ctx context.Context, a *step.Actor) error {
		if version, _ := p.accepted.Get(acceptanceOf(pv)); version == classVersion {
			return nil
		}
		if err := tryCreating(ctx, a, pv); err != nil {
			return step.Refuse("%s", cannotSave(pv.Name, err))
		}
		p.accepted.Set(acceptanceOf(pv), classVersion, acceptanceLifetime)
		return nil
	})
}

func tryCreating(ctx context.Context, a *step.Actor, pv *corev1.PersistentVolume) error {
	pv = pv.DeepCopy()
	a.Hooks.BeforeCreate(pv)
	return a.TryCreating(ctx, pv)
}

func cannotSave(pv string, err error) string {
	return fmt.Sprintf("the server is ready, but PV %s cannot be saved: %v", pv, err)
}
