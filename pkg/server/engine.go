package server

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/export"
	"github.com/nfsrwx/nfsrwx/pkg/internal/nfsd/disk"
	"github.com/nfsrwx/nfsrwx/pkg/internal/nfsd/ganesha"
	"github.com/nfsrwx/nfsrwx/pkg/internal/nfsd/gate"
	"github.com/nfsrwx/nfsrwx/pkg/internal/nfsd/kernel"
)

// engine is an NFS server.
type engine interface {
	OpenRecords(volume *disk.Disk, memory string) (*disk.Records, error)
	Forget(ctx context.Context, records *disk.Records, dead export.DeadClient) error
	Start(ctx context.Context, records *disk.Records) error
	// Readmit follows a change at the gate.
	Readmit(ctx context.Context) error
	InGrace() bool
	Wait(ctx context.Context) error
	Stop() error
}

func attach(config export.Config, gate *gate.Gate) (engine, error) {
	if config.Ganesha {
		return ganesha.Attach(config, gate)
	}
	return kernel.Attach(config, gate)
}

// forgetDeadClient never fails the start: at worst the other clients sit out the grace period.
func forgetDeadClient(ctx context.Context, engine engine, volume *disk.Disk, records *disk.Records) {
	notice, _ := os.ReadFile(filepath.Join(export.GrantDirectory, export.DeadClientFile))
	dead, told := export.ParseDeadClient(string(notice))
	if !told || !volume.IsNews(dead) {
		return
	}
	klog.InfoS("Not waiting for the client that died with the last server", "host", dead.Host)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := engine.Forget(ctx, records, dead); err != nil {
		klog.ErrorS(nil, "Cannot forget the client", "cause", err.Error())
	}
}

// followNodes runs until ctx ends. The kubelet replaces the file, and tells no one.
func followNodes(ctx context.Context, engine engine, gate *gate.Gate) {
	const interval = 5 * time.Second
	for owed := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		changed, err := gate.Reload()
		if owed = owed || changed; owed {
			err = engine.Readmit(ctx)
			owed = err != nil
		}
		if err != nil {
			klog.ErrorS(nil, "Cannot follow the nodes", "cause", err.Error())
		}
	}
}
