// Package provision is the library's Provisioner: it makes a volume for a claim, and deletes it after its release.
package provision

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/teardown"
)

const (
	workers = 160
	// waitingWorkers may wait for a server at once. The rest are always free for new and finished claims.
	waitingWorkers = 128
	// writeTimeout bounds the API calls of one step.
	writeTimeout = time.Minute
)

// Dependencies are what a Provisioner works with.
type Dependencies struct {
	Client      kubernetes.Interface
	Inventory   *inventory.Inventory
	Remover     teardown.Remover
	Events      *events.Recorder
	Metrics     *metrics.Metrics
	Hooks       *hook.Hooks
	Environment config.Environment
}

// Provisioner implements the library's interface of that name.
type Provisioner struct {
	Dependencies

	library         *controller.ProvisionController
	claims, volumes *waker
	waiting         chan struct{}
	running         sync.WaitGroup
	// start runs a task that outlives the call that started it, but not Run.
	start func(func(context.Context))

	preparations syncMap[types.NamespacedName, *preparation]
	unsaved      syncMap[string, unsavedVolume]
	deletions    syncMap[types.UID, deletion]
	// accepted holds, for each acceptanceKey, the version of the class under which a dry run of a PV lately succeeded.
	accepted *utilcache.Expiring
	mounts   mountSurveys
}

// New returns a Provisioner that does nothing until Run. The library's constructor writes to client-go's
// global scheme without a lock, so no request may be under way in the process.
func New(ctx context.Context, dependencies Dependencies) *Provisioner {
	p := &Provisioner{
		Dependencies: dependencies,
		claims:       &waker{SharedIndexInformer: dependencies.Inventory.Claims.Informer()},
		volumes:      &waker{SharedIndexInformer: dependencies.Inventory.Volumes.Informer()},
		waiting:      make(chan struct{}, waitingWorkers),
		accepted:     utilcache.NewExpiring(),
	}
	p.library = controller.NewProvisionController(ctx, quietClient{p.Client}, naming.Provisioner, p,
		// Our own election covers every loop, and lets go on SIGTERM.
		controller.LeaderElection(false),
		controller.ClaimsInformer(ourClaims{p.claims}),
		controller.VolumesInformer(p.volumes),
		controller.ClassesInformer(p.Inventory.Classes.Informer()),
		controller.ResyncPeriod(0),
		controller.Threadiness(workers),
		controller.RateLimiter(shortBackoff()),
		controller.FailedProvisionThreshold(0),
		controller.FailedDeleteThreshold(0),
		controller.ProvisionTimeout(p.Environment.AttemptTimeout+2*writeTimeout),
		controller.DeletionTimeout(writeTimeout),
		// Without a limiter, the library deletes a volume whose PV it fails to save, whatever the policy.
		controller.CreateProvisionedPVLimiter(reportingLimiter{shortBackoff(), func(name string) { p.reportUnsaved(ctx, name) }}),
		// Without the finalizer, a PV that is deleted before its claim never reaches Delete.
		controller.AddFinalizer(true),
	)
	p.library.ControllerWaitGroup(&p.running)
	return p
}

// Run runs the library's ProvisionController. It returns once ctx has ended and nothing more will be written.
func (p *Provisioner) Run(ctx context.Context) error {
	p.start = func(task func(context.Context)) { p.running.Go(func() { task(ctx) }) }
	_, err := p.Inventory.Volumes.TypedInformer().AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*corev1.PersistentVolume]{
		AddFunc: func(pv *corev1.PersistentVolume) { p.unsaved.remove(pv.Name) },
		DeleteFunc: func(deleted cache.DeletedObject[*corev1.PersistentVolume]) {
			p.unsaved.remove(deleted.GetName())
			if deleted.OptionalObj != nil {
				p.deletions.remove(deleted.OptionalObj.UID)
			}
		},
	})
	if err != nil {
		return errors.Wrap(err, "watch PVs")
	}
	p.library.Run(ctx)
	p.running.Wait()
	return nil
}

// SupportsBlock lets a block claim through to Provision, whose refusal, unlike the library's, gives the fix.
func (*Provisioner) SupportsBlock(context.Context) bool { return true }

// ShouldProvision passes over claims that are being deleted, and over restored ones, whose disk may be on its way.
func (*Provisioner) ShouldProvision(_ context.Context, claim *corev1.PersistentVolumeClaim) bool {
	return claim.DeletionTimestamp == nil && !volume.AwaitsRestore(claim)
}

// Busy reports whether a server's objects may be being made at this moment.
func (p *Provisioner) Busy(server types.NamespacedName) bool {
	_, busy := p.preparations.get(server)
	return busy
}

func shortBackoff() workqueue.TypedRateLimiter[string] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[string](250*time.Millisecond, 10*time.Second)
}

// later ends a call with no event and no retry. The library matches this error by type, so it is never wrapped.
func later(reason string) error {
	return &controller.IgnoredError{Reason: reason}
}
