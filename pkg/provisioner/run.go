package provisioner

import (
	"context"
	"os"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/version"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/adopt"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/eviction"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/failover"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/idle"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/nodelist"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/orphans"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/repair"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/resize"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/restore"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/rollout"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller/usage"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/election"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/provision"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/restart"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/teardown"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/upgrade"
)

// gcPercent replaces Go's 100. The heap is mostly caches that rarely change, so doubling it would only hold garbage.
const gcPercent = 30

type daemon struct {
	environment settings.Environment
	hooks       *hook.Hooks
	clients     clients
	events      *events.Recorder
	metrics     *metrics.Metrics
	status      *statusServer
	inventory   *inventory.Inventory
	failover    *failover.Controller
	controllers []func(context.Context) error
}

// run is the start-up order: settings, client, metrics and health, election; then lead.
func run(ctx context.Context, f flags) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	d := &daemon{metrics: metrics.New()}
	var err error
	if d.environment, err = settings.ReadEnvironment(os.Getenv, accountNamespace()); err != nil {
		return err
	}
	if d.hooks, err = hook.Load(f.hookFile); err != nil {
		return err
	}
	if d.clients, err = connect(d.environment); err != nil {
		return err
	}
	d.wire(ctx)
	if d.status, err = serveStatus(ctx, f, d.metrics); err != nil {
		return err
	}
	defer d.status.close()
	klog.FromContext(ctx).Info("Starting", "version", version.Version, "serverNamespace", d.environment.ServerNamespace,
		"serverImage", d.environment.Image.Name, "leaderElection", d.environment.LeaderElection)

	if err := d.failover.Listen(ctx); err != nil {
		return err
	}
	if !d.environment.LeaderElection {
		return d.lead(ctx)
	}
	return election.Election{
		Client: d.clients.lock, Namespace: d.environment.LockNamespace, LegacyLock: d.environment.LegacyLock, Standby: d.status.setReady,
	}.Run(ctx, d.lead)
}

// lead is everything that writes: pre-upgrade tasks, caches, controllers.
func (d *daemon) lead(ctx context.Context) error {
	d.metrics.Leader.Set(1)
	namespaces, err := upgrade.Phase{Client: d.clients.work, Environment: d.environment, Executor: upgrade.Unattended{Warn: d.events.Warn}}.Run(ctx)
	if err != nil {
		return unlessStopping(ctx, err)
	}
	if err := d.inventory.Start(ctx, namespaces...); err != nil {
		return unlessStopping(ctx, err)
	}
	d.status.setReady()
	group, working := errgroup.WithContext(ctx)
	for _, controller := range d.controllers {
		group.Go(func() error { return controller(working) })
	}
	return unlessStopping(ctx, group.Wait())
}

// wire builds the controllers without starting them. It must come before the first request: see provision.New.
func (d *daemon) wire(ctx context.Context) {
	d.inventory = inventory.New(d.clients.watch)
	client, inv, env := d.clients.work, d.inventory, d.environment
	d.events = events.Start(ctx, client)
	remover := teardown.Remover{Client: client, Hooks: d.hooks, RetainedDisks: inv.RetainedDisks, Warn: d.events.Warn}
	provisioner := provision.New(ctx, provision.Dependencies{
		Client: client, Inventory: inv, Remover: remover, Events: d.events, Metrics: d.metrics, Hooks: d.hooks, Environment: env,
	})
	orphanLoop := &orphans.Controller{
		Client: client.CoreV1(), Inventory: inv, Events: d.events, Gauge: d.metrics.Orphans, ServerNamespace: env.ServerNamespace,
		Collect: env.GarbageCollection, Busy: provisioner.Busy, Discard: remover.Discard,
	}
	restarter := restart.Restarter{Client: client, Inventory: inv, Image: env.Image}
	rolloutLoop := &rollout.Controller{Client: client, Inventory: inv, Restarter: restarter, Events: d.events, Metrics: d.metrics, Environment: env}
	repairLoop := &repair.Controller{
		Client: client, Inventory: inv, Restarter: restarter, Remover: remover, Hooks: d.hooks, Events: d.events, Image: env.Image, Spared: provisioner.Spares,
	}
	d.failover = &failover.Controller{Client: client, Inventory: inv, Restarter: restarter, Events: d.events, Metrics: d.metrics}
	evictionLoop := &eviction.Controller{Client: client, Inventory: inv}
	d.controllers = append(d.controllers, provisioner.Run, orphanLoop.Run, rolloutLoop.Run, repairLoop.Run, d.failover.Run, evictionLoop.Run)
	restoreLoop := &restore.Controller{Client: client, Inventory: inv, Hooks: d.hooks, Events: d.events, UseClusterIP: env.UseClusterIP}
	adoptLoop := &adopt.Controller{Client: client, Inventory: inv, Events: d.events, Environment: env}
	d.controllers = append(d.controllers, restoreLoop.Run, adoptLoop.Run)
	usageLoop := &usage.Controller{Inventory: inv, Events: d.events}
	d.metrics.Add(usageLoop)
	resizeLoop := &resize.Controller{Client: client, Inventory: inv, Restarter: restarter, Events: d.events}
	idleLoop := &idle.Controller{Client: client, Inventory: inv, Restarter: restarter, Events: d.events, Clients: usageLoop.Clients}
	nodeListLoop := &nodelist.Controller{Client: client, Inventory: inv}
	d.controllers = append(d.controllers, usageLoop.Run, resizeLoop.Run, idleLoop.Run, nodeListLoop.Run)
}

// unlessStopping drops an error that a signal caused, as that is a clean stop.
func unlessStopping(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}
