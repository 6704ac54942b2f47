// Package kernel serves a volume with Linux's own nfsd, in the pod's network namespace.
package kernel

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/child"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/firewall"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/wait"
)

const daemonPatience = time.Minute

// Engine is nfsd and the two daemons that answer its questions.
type Engine struct {
	// Volumes gives the paths of a pool's, by their identities. Set it before Start.
	Volumes  func() map[string]string
	exported exported

	config serverapi.Config
	gate   *gate.Gate
	// firewall is nil unless this is a csi volume that keeps someone out.
	firewall        *firewall.Firewall
	mountd, nfsdcld *child.Process
	guard           sync.WaitGroup
	stopGuard       func()
}

// StopPredecessor checks that the node has nfsd, and stops the threads of an earlier server in this pod: before Linux 5.13 they outlive a killed container.
var StopPredecessor = sync.OnceValue(func() error {
	if err := MountControl(); err != nil {
		return err
	}
	return stopThreads(controlDirectory)
})

// Attach returns an engine that has yet to start.
func Attach(config serverapi.Config, gate *gate.Gate) (*Engine, error) {
	if err := StopPredecessor(); err != nil {
		return nil, err
	}
	e := &Engine{config: config, gate: gate, stopGuard: func() {}, Volumes: func() map[string]string { return nil }, exported: exported{bound: map[string]bool{}}}
	return e, e.raiseFirewall()
}

// Start opens the ports last. A request that arrived before mountd could answer
// for the export would fail with a stale handle, and without nfsdcld no lock
// could be reclaimed. Call Stop even if it fails.
func (e *Engine) Start(ctx context.Context, records *store.Records) error {
	if err := awaitInotify(ctx); err != nil {
		return err
	}
	if err := mountRuntime(e.config); err != nil {
		return err
	}
	if err := resetConfiguration(); err != nil {
		return err
	}
	if err := e.Export(ctx); err != nil {
		return err
	}

	forbidDelegations()

	var err error
	// mountd opens this channel last. NFSv4 needs none of its own ports.
	e.mountd, err = startDaemon(ctx, "/nfsd.fh/channel", e.watchMountd, "rpc.mountd", "--foreground", "--log-auth", "--no-nfs-version", "2", "--no-nfs-version", "3")
	if err != nil {
		return err
	}
	e.config.Grace = records.Grace(e.config.Grace, serverapi.MaxGrace)
	if err := e.startTracked(ctx, records); err != nil {
		return err
	}
	guarding, stop := context.WithCancel(context.WithoutCancel(ctx))
	e.stopGuard = stop
	e.guard.Go(func() { guardSlots(guarding) })
	e.guard.Go(func() { e.reportRefusals(guarding) })
	return openPorts(e.config.NFSPorts())
}

// Grace returns the length of the grace period, once the engine has started.
func (e *Engine) Grace() time.Duration { return e.config.Grace }

// Restart keeps the export and the firewall.
func (e *Engine) Restart(ctx context.Context, records *store.Records) error {
	if err := stopNfsd(e.nfsdcld); err != nil {
		return err
	}
	if err := e.startTracked(ctx, records); err != nil {
		return err
	}
	return openPorts(e.config.NFSPorts())
}

func startDaemon(ctx context.Context, readyWhenOpen string, watch func(string) bool, name string, arguments ...string) (*child.Process, error) {
	daemon, err := child.StartWatched(watch, name, arguments...)
	if err != nil {
		return nil, err
	}
	err = wait.Until(ctx, daemonPatience, func() (bool, error) { return daemon.HasOpen(readyWhenOpen), daemon.Exit() })
	if err != nil {
		daemon.Kill()
		return nil, errors.Wrapf(err, "wait for %s to start", name)
	}
	return daemon, nil
}

// Wait returns nil when ctx ends, or an error if a daemon ends first.
func (e *Engine) Wait(ctx context.Context) error {
	const advice = "the server restarts by itself; if this repeats, check its memory limit"
	select {
	case <-ctx.Done():
		return nil
	case <-e.mountd.Done():
		return errors.Wrap(e.mountd.Exit(), advice)
	case <-e.nfsdcld.Done():
		return errors.Wrap(e.nfsdcld.Exit(), advice)
	}
}

// Stop closes the port first and never withdraws the export, so that clients
// see a server that is away, which they wait for, and not one that refuses them.
func (e *Engine) Stop() error {
	recallBeforeStop()
	if err := stopNfsd(e.nfsdcld, e.mountd); err != nil {
		return err
	}
	e.stopGuard()
	e.guard.Wait()
	return nil
}

func stopNfsd(daemons ...*child.Process) error {
	stopped := make(chan error, 1)
	go func() { stopped <- stopThreads(controlDirectory) }()
	// nfsd removes the pipe once its threads have ended. nfsdcld then spins on
	// it, which on a small node slows the rest of the stop and so the restart.
	err := wait.Until(context.Background(), daemonPatience, func() (bool, error) {
		_, err := os.Stat(pipeDirectory + pipeSuffix)
		return os.IsNotExist(err) || len(stopped) > 0, nil
	})
	if err != nil {
		return errors.Wrap(err, "stop nfsd; check the backend's health")
	}
	// They are idle by now, and have nothing to save.
	for _, daemon := range daemons {
		if daemon != nil {
			daemon.Kill()
		}
	}
	return <-stopped
}
