package server

import (
	"context"
	"os"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/kernel"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/pool"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/xfs"
)

// mountPool puts a pool's own filesystem where any other server finds its disk.
func mountPool(ctx context.Context, config serverapi.Config, grant store.Grant) (*xfs.Disk, error) {
	// Its threads would keep an image locked.
	if err := kernel.StopPredecessor(); err != nil {
		return nil, err
	}
	source := xfs.Source{
		Device: serverapi.DevicePath, Path: serverapi.DiskPath, Identity: config.Identity, Size: config.PoolSize,
		MayFormat: func(ctx context.Context) error { return grant.Await(ctx, config.Identity) },
	}
	if _, err := os.Stat(source.Device); errors.Is(err, os.ErrNotExist) {
		if err := store.RequireMount(source.Path); err != nil {
			return nil, err
		}
		// Only the whole of a device is sure to be the pool's own. An NFS export looks whole, whatever else its filer holds.
		source.Device, source.Shared = "", backendMount().Root != "/" || !strings.HasPrefix(backendMount().Source, "/dev/")
	}
	return xfs.Mount(ctx, source)
}

// openPool has the engine export a pool's volumes from its start on. It returns nil for any other server.
func openPool(disk *xfs.Disk, engine engine) (volumes *pool.Pool, err error) {
	if nfsd, isKernel := engine.(*kernel.Engine); isKernel && disk != nil {
		if volumes, err = pool.Open(disk.Path, disk, nfsd); err == nil {
			nfsd.Volumes = volumes.Exports
		}
	}
	return volumes, err
}
