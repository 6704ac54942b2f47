package openebs

import (
	"context"
	"os"
	"slices"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/kernel"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
)

// HandOver leaves on the disk the records that the old server never kept, so that its clients can reclaim their locks from the next.
// A failure counts only if a client has some to lose.
func HandOver(ctx context.Context, name, identity string) error {
	if err := requireNeighbour(); err != nil {
		return err
	}
	clients, err := kernel.Clients()
	if clients = slices.DeleteFunc(clients, func(c kernel.Client) bool { return c.Lapsed }); len(clients) == 0 {
		return err
	}
	if err = record(ctx, name, identity, clients); err != nil && !slices.ContainsFunc(clients, kernel.Client.MayHoldLocks) {
		klog.ErrorS(nil, "Cannot record the clients, but none holds a lock", "cause", err.Error())
		return nil
	}
	return errors.Wrap(err, "a client holds locks, and they cannot be passed on; end its program")
}

func record(ctx context.Context, name, identity string, clients []kernel.Client) error {
	if err := kernel.RecallDelegations(ctx, serverRoot+serverapi.DiskPath, clients); err != nil {
		return err
	}
	directory, err := os.MkdirTemp("", "records")
	if err != nil {
		return errors.WithStack(err)
	}
	lease, err := kernel.RecordClients(ctx, directory, name, clients)
	if err != nil {
		return err
	}
	return store.LeaveRecords(serverRoot+serverapi.DiskPath, identity, lease, directory)
}
