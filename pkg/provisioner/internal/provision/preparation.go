package provision

import (
	"context"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// readyServer is a server that serves, and all that its hand-over needs.
type readyServer struct {
	began   time.Time
	plan    plan
	objects volume.Objects
	grants  map[types.UID]grant
}

// preparation brings one claim's server up. It ends when a worker takes the ready server, or the claim stops waiting.
type preparation struct {
	*Provisioner
	server types.NamespacedName
	claim  *corev1.PersistentVolumeClaim
	class  *storagev1.StorageClass
	began  time.Time

	// outcomes gives a waiting worker the ready server, or nil if it should stop waiting.
	outcomes chan *readyServer
	serving  atomic.Bool

	report      reporter
	resolved    resolved
	backend     justMade[*corev1.PersistentVolumeClaim]
	deployment  justMade[*appsv1.Deployment]
	service     justMade[*corev1.Service]
	grants      map[types.UID]grant
	failures    int
	lastRestart time.Time
	// placements counts the nodes at which the backend could not put the disk.
	placements int
}

func newPreparation(p *Provisioner, server types.NamespacedName, options controller.ProvisionOptions) *preparation {
	return &preparation{
		Provisioner: p,
		server:      server,
		claim:       options.PVC,
		class:       options.StorageClass,
		outcomes:    make(chan *readyServer),
		report:      newReporter(p, server),
		lastRestart: time.Now(),
		began:       time.Now(),
	}
}

func (p *preparation) run(ctx context.Context) {
	changed, unsubscribe := p.Inventory.Subscribe(p.server)
	defer unsubscribe()
	for ctx.Err() == nil && p.claimWaits() {
		stepCtx, cancel := context.WithTimeout(ctx, writeTimeout)
		ready, state := p.step(stepCtx)
		cancel()
		if ctx.Err() != nil {
			break
		}
		next := p.report.observe(p.claim, state, p.Inventory.Claim(p.server))
		if p.offer(ctx, ready, changed, min(next, p.nextRetry(state))) {
			return
		}
	}
	p.preparations.remove(p.server)
	close(p.outcomes)
}

// claimWaits refreshes the claim and its class, and reports whether the claim still needs a volume.
func (p *preparation) claimWaits() bool {
	claim := p.Inventory.Claim(types.NamespacedName{Namespace: p.claim.Namespace, Name: p.claim.Name})
	if claim == nil || claim.UID != p.claim.UID || claim.DeletionTimestamp != nil || claim.Spec.VolumeName != "" {
		return false
	}
	p.claim = claim
	if class := p.Inventory.Class(p.class.Name); class != nil && class.Provisioner == p.class.Provisioner {
		p.class = class
	}
	return true
}

// offer waits until there is reason to look again. It reports whether a worker took the ready server meanwhile.
func (p *preparation) offer(ctx context.Context, ready *readyServer, changed <-chan struct{}, patience time.Duration) bool {
	p.serving.Store(ready != nil)
	var outcomes chan *readyServer
	if ready != nil {
		select {
		case p.outcomes <- ready:
			return true
		default:
			p.claims.wake(p.claim)
		}
	}
	if ready != nil || p.report.stalled {
		outcomes = p.outcomes
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for {
		select {
		case outcomes <- ready:
			if ready != nil {
				return true
			}
		case <-changed:
			return false
		case <-timer.C:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// nextRetry returns how soon to look again if no informer says anything. None tells us that a quota was raised.
func (p *preparation) nextRetry(state volume.State) time.Duration {
	if state.Reason == volume.CreateFailed || state.Reason == volume.NoSource {
		p.failures = min(p.failures+1, 6)
		return 100 * time.Millisecond << p.failures
	}
	p.failures = 0
	if interval, backsOff := restartIntervals[state.Reason]; backsOff {
		return max(time.Second, interval-time.Since(p.lastRestart))
	}
	if state.Fault() && p.report.faultAge() < placementPatience {
		return placementPatience - p.report.faultAge()
	}
	if p.backend.pending() || p.deployment.pending() || p.service.pending() {
		return cacheLag
	}
	return p.Environment.AttemptTimeout
}
