// Package ganesha serves a volume with NFS-Ganesha, which needs no privileged container and no nfsd.
package ganesha

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/child"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/probe"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/wait"
)

const (
	startPatience     = time.Minute
	configurationFile = "/run/ganesha.conf"
)

// inner is where Ganesha itself listens. Clients reach it through the relay.
var inner = netip.MustParseAddrPort("127.0.0.1:2050")

// Engine is Ganesha and the relay in front of it.
type Engine struct {
	config     serverapi.Config
	process    *child.Process
	graceEnded atomic.Bool
	relay      *relay
	stopRelay  func()
}

// Attach checks that the container may use file handles, which is all that Ganesha asks of the node.
func Attach(config serverapi.Config, gate *gate.Gate) (*Engine, error) {
	clients, err := config.Clients()
	if err != nil {
		return nil, err
	}
	r := &relay{target: inner, clients: serverapi.MostSpecificFirst(clients), gate: gate, proofs: config.Proofs, routes: map[net.Conn]route{}}
	return &Engine{config: config, relay: r, stopRelay: func() {}}, checkHandles(serverapi.DiskPath)
}

// Start opens the port last, because Ganesha answers even when its export has failed. Call Stop even if it fails.
func (e *Engine) Start(ctx context.Context, records *store.Records) error {
	e.config.Grace = records.Grace(e.config.Grace, serverapi.MaxGaneshaGrace)
	return e.start(ctx, records)
}

// Grace returns the length of the grace period, once the engine has started.
func (e *Engine) Grace() time.Duration { return e.config.Grace }

// Restart is for a grace period that has not ended.
func (e *Engine) Restart(ctx context.Context, records *store.Records) error {
	_ = e.Stop() // It never fails.
	e.graceEnded.Store(false)
	return e.start(ctx, records)
}

func (e *Engine) start(ctx context.Context, records *store.Records) error {
	if err := tidyRecords(records.Directory()); err != nil {
		klog.ErrorS(nil, "Discarding unreadable client records; clients cannot reclaim their locks", "cause", err.Error())
		if err := records.Discard(); err != nil {
			return err
		}
	}
	if err := e.configure(records.Directory()); err != nil {
		return errors.Wrap(err, "configure Ganesha, which needs a writable root filesystem")
	}
	check, err := probe.New(inner, e.config.Path(), e.config.Directory())
	if err != nil {
		return err
	}
	if e.process, err = child.StartWatched(e.watchLog, "ganesha.nfsd", "-F", "-x", "-L", "STDOUT", "-f", configurationFile, "-p", "/run/ganesha.pid"); err != nil {
		return err
	}
	starting, cancel := context.WithTimeout(ctx, 2*startPatience)
	defer cancel()
	var answer error
	err = wait.Until(ctx, startPatience, func() (bool, error) {
		answer = check.Run(starting)
		return answer == nil, e.process.Exit()
	})
	if errors.Is(err, wait.ErrTimeout) {
		err = answer
	}
	if err != nil {
		return errors.Wrapf(err, "export %s with Ganesha; see the pod's log", e.config.Directory())
	}
	return e.openPorts(ctx)
}

// openPorts listens on IPv4 and, where the pod has it, IPv6.
func (e *Engine) openPorts(ctx context.Context) error {
	ctx, e.stopRelay = context.WithCancel(context.WithoutCancel(ctx))
	for _, port := range e.config.NFSPorts() {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint(":", port))
		if err != nil {
			return errors.Wrapf(err, "open the NFS port %d", port)
		}
		e.relay.serve(ctx, listener, port)
	}
	return nil
}

func (e *Engine) configure(records string) error {
	// The image's is a link to the full table, in which Ganesha may take the disk for a duplicate of the container's root.
	const mountTable = "/etc/mtab"
	if err := os.RemoveAll(mountTable); err != nil {
		return err
	}
	if err := os.WriteFile(mountTable, []byte("disk "+serverapi.DiskPath+" disk rw 0 0\n"), 0o600); err != nil {
		return err
	}
	// By default each thread gets a heap of its own, and none shrinks.
	if err := os.Setenv("MALLOC_ARENA_MAX", "2"); err != nil {
		return err
	}
	// See deploy/ganesha/durable-metadata.patch.
	if e.config.Async {
		if err := os.Setenv("GANESHA_ASYNC_METADATA", "true"); err != nil {
			return err
		}
	}
	return os.WriteFile(configurationFile, []byte(configuration(e.config, e.relay.clients, records)), 0o600)
}

func (e *Engine) watchLog(line string) bool {
	if strings.HasSuffix(line, "NFS Server Now NOT IN GRACE") {
		e.graceEnded.Store(true)
	}
	return true
}

// InGrace reports whether Ganesha still waits for clients to reclaim.
func (e *Engine) InGrace() bool { return !e.graceEnded.Load() }

// Readmit hangs up on each client that the gate would now treat otherwise.
func (e *Engine) Readmit(context.Context) error {
	e.relay.review()
	return nil
}

// Wait returns nil when ctx ends, or an error if Ganesha ends first.
func (e *Engine) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-e.process.Done():
		return errors.Wrap(e.process.Exit(), "the server restarts by itself; if this repeats, check its memory limit")
	}
}

// Stop closes the port first. Ganesha holds nothing that is not in the page cache already, and its own way of stopping takes seconds.
func (e *Engine) Stop() error {
	e.stopRelay()
	e.relay.running.Wait()
	if e.process != nil {
		e.process.Kill()
	}
	return nil
}
