package provisioner

import (
	"context"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/version"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/claims"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/election"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs/hook"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/reconciler"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/replicas"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/snapshots"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/upgrade"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/usage"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/users"
)

// gcPercent replaces Go's 100. The heap is mostly caches that rarely change, so doubling it would only hold garbage.
const gcPercent = 30

const keyPatience = time.Second

type daemon struct {
	environment settings.Environment
	hooks       *hook.Hooks
	clients     clients
	events      events.Sender
	metrics     *metrics.Metrics
	status      *statusServer

	cache      *cache.Cache
	nodes      *nodes.Monitor
	identity   serverpod.Identity
	reconciler *reconciler.Reconciler
	claims     *claims.Provisioner
	usage      *usage.Collector
	snapshots  *snapshots.Loop
	upgrade    upgrade.Phase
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
	var gate *election.Gate
	if d.environment.LeaderElection {
		gate = &election.Gate{}
	}
	if d.clients, err = connect(d.environment, gate); err != nil {
		return err
	}
	d.events = events.Start(ctx, d.clients.work)
	d.wire(ctx)
	if d.status, err = serveStatus(ctx, f, d.metrics); err != nil {
		return err
	}
	defer d.status.close()
	klog.FromContext(ctx).Info("Starting", "version", version.Version, "serverNamespace", d.environment.ServerNamespace,
		"serverImage", d.environment.Image.Name, "leaderElection", d.environment.LeaderElection)

	d.nodes.Listen(ctx)
	if !d.environment.LeaderElection {
		return d.lead(ctx)
	}
	return election.Election{
		Client: d.clients.lock, Namespace: d.environment.LockNamespace, LegacyLock: d.environment.LegacyLock, Standby: d.status.setReady,
		Gate: gate, Node: d.environment.Node, Overdue: d.nodes.Overdue,
	}.Run(ctx, d.lead)
}

// lead is everything that writes: the pre-upgrade phase, and then the loops.
func (d *daemon) lead(ctx context.Context) error {
	d.metrics.Leader.Set(1)
	if err := d.upgrade.Run(ctx); err != nil {
		return unlessStopping(ctx, err)
	}
	var running sync.WaitGroup
	d.loadKey(ctx, &running)
	d.cache.Announce(d.reconciler.MemberChanged, d.reconciler.Changed, d.usage.Changed)
	d.status.setReady()
	publishNodes := func(ctx context.Context) { d.nodes.Publish(ctx, d.clients.custom, d.environment.PluginNamespace) }
	warnUsers := func(ctx context.Context) { users.Run(ctx, d.cache, d.events) }
	pulse := func(ctx context.Context) { election.Pulse(ctx, d.clients.lock, d.environment.LockNamespace) }
	for _, loop := range []func(context.Context){d.reconciler.Run, d.claims.Run, publishNodes, warnUsers, d.usage.Run, d.snapshots.Run, pulse, d.partReplicas} {
		running.Go(func() { loop(ctx) })
	}
	d.nodes.Run(ctx, d.reconciler.Changed)
	running.Wait()
	return nil
}

// loadKey waits only a moment, as failover must not rest on a Secret.
func (d *daemon) loadKey(ctx context.Context, running *sync.WaitGroup) {
	waiting, stopWaiting := context.WithTimeout(ctx, keyPatience)
	running.Go(func() {
		defer stopWaiting()
		d.identity.Load(ctx, d.clients.work.CoreV1(), d.environment.ServerNamespace, slices.Collect(maps.Keys(d.cache.Namespaces)))
		if waiting.Err() != nil {
			for _, server := range d.cache.Servers() {
				d.reconciler.Changed(server)
			}
		}
	})
	<-waiting.Done()
}

func (d *daemon) partReplicas(ctx context.Context) {
	if pod, err := os.Hostname(); err == nil && d.environment.LeaderElection && d.environment.Node != "" {
		replicas.Part(ctx, d.clients.work, d.cache, types.NamespacedName{Namespace: d.environment.LockNamespace, Name: pod}, d.environment.Node)
	}
}

// wire builds the parts without starting them. It must come before the first request: see claims.New.
func (d *daemon) wire(ctx context.Context) {
	client, env := d.clients.work, d.environment
	d.cache = cache.New(d.clients.watch, env.ServerNamespace)
	d.nodes = nodes.NewMonitor(client, d.cache)
	d.reconciler = reconciler.New(reconciler.Dependencies{
		Tools:       step.Tools{Client: client, Cache: d.cache, Nodes: d.nodes, Hooks: d.hooks, Events: d.events, Metrics: d.metrics, Clock: clock.RealClock{}, Identity: &d.identity, Library: func(object cache.Object) { d.claims.Wake(object) }},
		Environment: env, Former: openebs.Former{}, LastClient: func(server types.NamespacedName) time.Time { return d.usage.LastClient(server) },
	})
	d.usage = usage.New(d.cache, d.nodes, d.events, d.reconciler, &d.identity, d.reconciler.Ledger)
	d.claims = claims.New(ctx, claims.Dependencies{
		Client: client, Snapshots: d.clients.snapshots, Cache: d.cache, Reconciler: d.reconciler, Events: d.events, Hooks: d.hooks, Environment: env,
	})
	d.snapshots = &snapshots.Loop{Client: d.clients.snapshots, Watcher: d.clients.snapshotWatches, Cache: d.cache, Identity: &d.identity, Ledger: d.reconciler.Ledger, Home: env.ServerNamespace}
	d.upgrade = upgrade.Phase{Client: client, Cache: d.cache, Reconciler: d.reconciler, Home: env.ServerNamespace}
	d.metrics.Add(d.usage)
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
