package snapshots

import (
	"cmp"
	"context"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/pools"
)

// A pooled volume's snapshot is a directory of the same pool, whose identity is the UID of the content that took it.

// poolInterval is how soon a pool is asked again that is starting, growing or copying.
const poolInterval = 500 * time.Millisecond

var errPoolStarts = errors.New("the pool is starting")

// awaitPool wakes one that is parked.
func (l *Loop) awaitPool(member volume.Member, view pools.View) (progress, error) {
	l.Ledger.Wish(member, 0)
	switch {
	case view.State.Reason != "" && view.State.Fault():
		return progress{}, obstaclef("the volume's pool, %s, does not serve: %s", member.Pool, view.State.Message)
	case view.ListErr != nil && view.Serving != "":
		return progress{}, obstaclef("the daemon cannot give orders to pool %s: %v", member.Pool, view.ListErr)
	}
	return progress{underWay: true}, nil
}

func (l *Loop) takeInPool(ctx context.Context, content *snapshot.Content, o volume.Objects) (progress, error) {
	member, source := volume.Member{Pool: o.Server, Identity: string(content.UID)}, l.Ledger.View(o.Member())
	switch {
	case !source.Ready:
		return l.awaitPool(member, source)
	case source.Directory == nil:
		return progress{}, obstaclef("claim %s has lost its directory; see its events", o.Claim.Name)
	}
	wanted := serverapi.Directory{Identity: member.Identity, Source: o.Identity, Snapshot: true, Size: source.Directory.Size}
	switch err := (pools.Orders{Ledger: l.Ledger, Identity: l.Identity, Server: o.ServerObjects}).Create(ctx, wanted); {
	case errors.Is(err, serverapi.ErrCopying):
		l.Ledger.Wish(member, 0)
		return progress{underWay: true}, nil
	case errors.Is(err, serverapi.ErrNoRoom):
		if l.Ledger.Wish(member, serverapi.CostOfFiles(int64(source.Directory.BytesUsed), int64(source.Directory.InodesUsed))); source.GrowthObstacle != "" {
			return progress{}, obstaclef("pool %s has promised its room to other volumes and snapshots, and cannot grow: %s", o.Server, source.GrowthObstacle)
		}
		return progress{underWay: true}, nil
	case err != nil:
		return progress{}, obstaclef("pool %s cannot take the snapshot: %v", o.Server, err)
	}
	size := *resource.NewQuantity(wanted.Size, resource.BinarySI)
	found, err := l.findInPool(snapshot.Handle{
		Format: volume.Format, Namespace: o.Server.Namespace, Name: o.Server.Name, UID: content.UID, Driver: naming.Driver, ID: member.Identity,
		Source: snapshot.Source{Layout: serverapi.LayoutPool, Identity: member.Identity, Asked: size, Size: size},
	})
	found.taken = new(metav1.Now())
	return found, err
}

func (l *Loop) findInPool(handle snapshot.Handle) (progress, error) {
	pool, exists := l.Ledger.Named(handle.Original())
	member := volume.Member{Pool: pool, Identity: handle.Identity}
	switch view := l.Ledger.View(member); {
	case !exists:
		return progress{}, obstacle(pools.Missing(pool))
	case !view.Listed:
		return l.awaitPool(member, view)
	case view.Directory == nil || !view.Directory.Snapshot:
		return progress{}, obstaclef("pool %s does not have this snapshot: it was deleted, or the pool's disk came from a backup that is older", pool)
	}
	l.Ledger.Content(member)
	return progress{handle: &handle, ready: true}, nil
}

// deleteInPool also ends a copy that is under way. It finds nothing to delete in a cluster that lacks the pool, and leaves alone a disk that is another's.
func (l *Loop) deleteInPool(ctx context.Context, content *snapshot.Content) error {
	var member volume.Member
	if handle, _ := snapshot.ParseHandle(snapshot.HandleOf(content)); handle.Layout == serverapi.LayoutPool {
		member.Identity = handle.Identity
		member.Pool, _ = l.Ledger.Named(handle.Original())
	} else if snapshot.HandleOf(content) == "" {
		member = volume.Member{Pool: l.sourceOf(content).Server, Identity: string(content.UID)}
		if holders := l.Ledger.PoolsOf(member.Identity); len(holders) > 0 {
			member.Pool = holders[0]
		}
	}
	view := l.Ledger.View(member)
	if !view.Exists || !view.HandedOver {
		return nil
	}
	o := volume.GatherPooled(l.Cache, member, nil)
	switch disk := o.Disk(); {
	case len(o.Disks) == 0, disk != nil && volume.MayBeShared(disk, l.Cache.Cluster), view.Directory != nil && !view.Directory.Snapshot:
		l.Ledger.Content(member)
		return nil
	case !view.Ready:
		_, err := l.awaitPool(member, view)
		return cmp.Or(err, errPoolStarts)
	}
	defer l.Ledger.Content(member)
	return errors.Wrap(pools.Orders{Ledger: l.Ledger, Identity: l.Identity, Server: o.ServerObjects}.Remove(ctx, member.Identity), "remove the snapshot's directory")
}
