// Package claims is the library's Provisioner. It checks a claim and asks the reconciler for its volume,
// and tells a restored claim that has proved no right to a disk why it waits.
package claims

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/reconciler"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const (
	// workers only plan, and save or remove a PV. A claim that waits for its server holds none.
	workers = 32
	// callTimeout bounds the requests of one call.
	callTimeout = time.Minute
	// retryInterval applies because no cache shows a snapshot, or tells a clone of its source.
	retryInterval = 3 * time.Second
)

// Provisioner implements the library's interface of that name.
type Provisioner struct {
	Dependencies

	library         *controller.ProvisionController
	claims, volumes *libraryInformer
	running         sync.WaitGroup
}

// Dependencies are what a Provisioner works with.
type Dependencies struct {
	Client      kubernetes.Interface
	Snapshots   snapshot.Client
	Cache       *cache.Cache
	Reconciler  *reconciler.Reconciler
	Events      events.Sender
	Hooks       step.Hooks
	Environment settings.Environment
}

// New returns a Provisioner that does nothing until Run. The library's constructor writes to client-go's
// global scheme without a lock, so no request may be under way in the process.
func New(ctx context.Context, dependencies Dependencies) *Provisioner {
	p := &Provisioner{
		Dependencies: dependencies,
		claims:       &libraryInformer{SharedIndexInformer: dependencies.Cache.Claims.Informer},
		volumes:      &libraryInformer{SharedIndexInformer: dependencies.Cache.Volumes.Informer},
	}
	p.library = controller.NewProvisionController(ctx, libraryClient{p.Client, p}, naming.Provisioner, p,
		controller.AdditionalProvisionerNames([]string{naming.Driver}),
		// Our own election covers every loop, and lets go on SIGTERM.
		controller.LeaderElection(false),
		controller.ClaimsInformer(p.claims),
		controller.VolumesInformer(p.volumes),
		controller.ClassesInformer(p.Cache.Classes.Informer),
		controller.ResyncPeriod(0),
		controller.Threadiness(workers),
		controller.RateLimiter(loop.ShortBackoff[string]()),
		controller.FailedProvisionThreshold(0),
		controller.FailedDeleteThreshold(0),
		controller.ProvisionTimeout(callTimeout),
		controller.DeletionTimeout(callTimeout),
		// Without a limiter, the library deletes a volume whose PV it fails to save, whatever the policy.
		controller.CreateProvisionedPVLimiter(loop.ShortBackoff[string]()),
		// Without the finalizer, a PV that is deleted before its claim never reaches Delete.
		controller.AddFinalizer(true),
	)
	p.library.ControllerWaitGroup(&p.running)
	return p
}

// Run runs the library's ProvisionController. It returns once ctx has ended and nothing more will be written.
func (p *Provisioner) Run(ctx context.Context) {
	// A plan depends on the classes, and on whether a disk made by hand is free.
	replans := loop.New[struct{}](nil)
	p.Cache.Classes.Watch(func(_, _ *storagev1.StorageClass) { replans.Add(struct{}{}) })
	p.Cache.Volumes.Watch(func(_, pv *corev1.PersistentVolume) {
		if pv != nil && pv.Spec.ClaimRef == nil {
			replans.Add(struct{}{})
		}
	})
	p.running.Go(func() { replans.Run(ctx, "plans", 1, p.replan) })
	p.running.Go(func() { p.watchRestored(ctx) })
	p.library.Run(ctx)
	p.running.Wait()
}

func (p *Provisioner) replan(context.Context, struct{}) (time.Duration, error) {
	for _, claim := range p.Cache.Claims.List() {
		if claim.Spec.VolumeName == "" {
			p.Wake(claim)
		}
	}
	return 0, nil
}

// Wake has the library look at a claim or a PV again.
func (p *Provisioner) Wake(object cache.Object) {
	if _, isVolume := object.(*corev1.PersistentVolume); isVolume {
		p.volumes.wake(object)
	} else {
		p.claims.wake(object)
	}
}

// SupportsBlock lets a block claim through to Provision, whose refusal, unlike the library's, gives the fix.
func (*Provisioner) SupportsBlock(context.Context) bool { return true }

// ShouldProvision passes over claims that are being deleted, and over those whose disk or volume may be on its way from elsewhere.
func (*Provisioner) ShouldProvision(_ context.Context, claim *corev1.PersistentVolumeClaim) bool {
	return claim.DeletionTimestamp == nil && !volume.AwaitsRestore(claim) && !volume.AwaitsDataMover(claim) && volume.AwaitedPopulator(claim) == ""
}

// Provision asks for a claim's volume, and returns its PV if it serves. If not, the claim waits outside
// the library's queue and is told why, and Provision is called again when there is an answer.
func (p *Provisioner) Provision(ctx context.Context, options controller.ProvisionOptions) (*corev1.PersistentVolume, controller.ProvisioningState, error) {
	request := p.plan(ctx, options.PVC, options.StorageClass)
	if reason := request.Obstacle.Reason; reason == volume.NoSource || reason == volume.CreateFailed {
		time.AfterFunc(retryInterval, func() { p.Wake(options.PVC) })
	}
	if pv := p.Reconciler.Ask(request); pv != nil {
		return pv, controller.ProvisioningFinished, nil
	}
	return nil, controller.ProvisioningFinished, later("the server does not serve yet")
}

// Delete lets the library remove a PV once its server and disk have been deleted. It is called again when they have.
func (p *Provisioner) Delete(_ context.Context, pv *corev1.PersistentVolume) error {
	if !p.mayRemove(pv) {
		return later("the volume is kept for now")
	}
	return nil
}

// mayRemove is true of any guest, which has nothing but its PV.
func (p *Provisioner) mayRemove(pv *corev1.PersistentVolume) bool {
	return volume.HostOf(pv) != "" || p.Reconciler.Removed(pv)
}

// later ends a call with no event and no retry. The library matches this error by type, so it is never wrapped.
func later(reason string) error { return &controller.IgnoredError{Reason: reason} }
