package server

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/ganesha"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/kernel"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
)

// engine is an NFS server.
type engine interface {
	Forget(ctx context.Context, records *store.Records, dead serverapi.DeadClient) error
	Start(ctx context.Context, records *store.Records) error
	// Readmit follows a change at the gate.
	Readmit(ctx context.Context) error
	Grace() time.Duration
	InGrace() bool
	// Restart begins the grace period anew. Wait must not run meanwhile.
	Restart(ctx context.Context, records *store.Records) error
	Wait(ctx context.Context) error
	Stop() error
}

func attach(config serverapi.Config, gate *gate.Gate) (engine, error) {
	if config.Ganesha {
		return ganesha.Attach(config, gate)
	}
	return kernel.Attach(config, gate)
}

// readNotice returns what the daemon has put in one of the pod's annotations, or "".
func readNotice(file string) string {
	notice, _ := os.ReadFile(filepath.Join(serverapi.GrantDirectory, file))
	return string(notice)
}

// forgetDeadClient never fails the start: at worst the other clients sit out the grace period.
func forgetDeadClient(ctx context.Context, engine engine, volume *store.Disk, records *store.Records) {
	dead, told := serverapi.ParseDeadClient(readNotice(serverapi.DeadClientFile))
	if !told || !volume.IsFirstNoticeOf(dead) {
		return
	}
	klog.InfoS("Not waiting for the client that died with the last server", "host", dead.Host)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := engine.Forget(ctx, records, dead); err != nil {
		klog.ErrorS(nil, "Cannot forget the client", "cause", err.Error())
	}
}
