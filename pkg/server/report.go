package server

import (
	"net/netip"
	"slices"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/export"
	"github.com/nfsrwx/nfsrwx/pkg/internal/nfsd/gate"
	"github.com/nfsrwx/nfsrwx/pkg/internal/nfsd/peers"
	"github.com/nfsrwx/nfsrwx/pkg/internal/nfsd/probe"
)

// report describes a volume that is being served.
func report(engine engine, gate *gate.Gate) (export.Status, error) {
	var usage unix.Statfs_t
	if err := unix.Statfs(export.DiskPath, &usage); err != nil {
		return export.Status{}, errors.Wrap(err, "examine the disk")
	}
	clients := slices.DeleteFunc(peers.Connected(export.NFSPort), func(peer netip.Addr) bool { return peer == probe.Address })
	slices.SortFunc(clients, netip.Addr.Compare)
	status := export.Status{
		BytesUsed: (usage.Blocks - usage.Bfree) * uint64(usage.Bsize), BytesFree: usage.Bavail * uint64(usage.Bsize),
		InodesUsed: usage.Files - usage.Ffree, InodesFree: usage.Ffree,
		Clients: len(slices.Compact(clients)), InGrace: engine.InGrace(), Refused: gate.Refused(),
	}
	status.BytesWritten, status.BytesRead = peers.Traffic()
	return status, nil
}
