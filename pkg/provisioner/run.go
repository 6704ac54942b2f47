package provisioner

import (
	"context"

	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/config"
	"github.com/nfsrwx/nfsrwx/pkg/internal/controller/orphans"
	"github.com/nfsrwx/nfsrwx/pkg/internal/election"
	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/internal/provision"
	"github.com/nfsrwx/nfsrwx/pkg/internal/teardown"
	"github.com/nfsrwx/nfsrwx/pkg/internal/upgrade"
	"github.com/nfsrwx/nfsrwx/pkg/internal/version"
)

type daemon struct {
	environment config.Environment
	clients     clients
	metrics     *metrics.Metrics
	status      *statusServer
}

// run is the start-up order: settings, client, metrics and health, election; then lead.
func run(ctx context.Context, f flags) error {
	d := daemon{metrics: metrics.New()}
	var err error
	if d.environment, err = readEnvironment(); err != nil {
		return err
	}
	if d.clients, err = connect(d.environment); err != nil {
		return err
	}
	if d.status, err = serveStatus(ctx, f, d.metrics); err != nil {
		return err
	}
	defer d.status.close()
	klog.FromContext(ctx).Info("Starting", "version", version.Version, "serverNamespace", d.environment.ServerNamespace,
		"serverImage", d.environment.Image.Name, "leaderElection", d.environment.LeaderElection)

	if !d.environment.LeaderElection {
		return d.lead(ctx)
	}
	return election.Election{Client: d.clients.lock, Namespace: d.environment.LockNamespace, Standby: d.status.setReady}.Run(ctx, d.lead)
}

// lead is everything that writes: pre-upgrade tasks, caches, controllers.
func (d daemon) lead(ctx context.Context) error {
	d.metrics.Leader.Set(1)
	err := upgrade.Phase{Client: d.clients.work, ServerNamespace: d.environment.ServerNamespace}.Run(ctx)
	if err != nil {
		return unlessStopping(ctx, err)
	}
	inv, err := inventory.Start(ctx, d.clients.watch, d.environment.ServerNamespace)
	if err != nil {
		return unlessStopping(ctx, err)
	}
	d.status.setReady()
	return unlessStopping(ctx, d.runControllers(ctx, inv))
}

func (d daemon) runControllers(ctx context.Context, inv *inventory.Inventory) error {
	group, ctx := errgroup.WithContext(ctx)
	client := d.clients.work
	recorder := events.Start(ctx, client)
	remover := teardown.Remover{Client: client, Inventory: inv}
	provisioner := provision.New(provision.Dependencies{
		Client: client, Inventory: inv, Remover: remover, Events: recorder, Metrics: d.metrics, Environment: d.environment,
	})
	orphanLoop := &orphans.Controller{
		Claims: client.CoreV1(), Inventory: inv, Events: recorder, Gauge: d.metrics.Orphans,
		Collect: d.environment.GarbageCollection, Busy: provisioner.Busy, Discard: remover.Discard,
	}
	group.Go(func() error { return provisioner.Run(ctx) })
	group.Go(func() error { return orphanLoop.Run(ctx, d.environment.ServerNamespace) })
	return group.Wait()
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
