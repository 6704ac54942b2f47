package server

import (
	"net/netip"
	"slices"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/probe"
)

// report describes a volume that is being served.
func report(engine engine, gate *gate.Gate) (serverapi.Status, error) {
	var usage unix.Statfs_t
	if err := unix.Statfs(serverapi.DiskPath, &usage); err != nil {
		return serverapi.Status{}, errors.Wrap(err, "examine the disk")
	}
	clients := slices.DeleteFunc(peers.Connected(serverapi.NFSPort), func(peer netip.Addr) bool { return peer == probe.Address })
	slices.SortFunc(clients, netip.Addr.Compare)
	status := serverapi.Status{
		BytesUsed: (usage.Blocks - usage.Bfree) * uint64(usage.Bsize), BytesFree: usage.Bavail * uint64(usage.Bsize),
		InodesUsed: usage.Files - usage.Ffree, InodesFree: usage.Ffree,
		Clients: len(slices.Compact(clients)), InGrace: engine.InGrace(), Refused: gate.Refused(),
	}
	status.BytesWritten, status.BytesRead = peers.Traffic()
	return status, nil
}
