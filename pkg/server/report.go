package server

import (
	"net/netip"
	"slices"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/kernel"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
)

// report describes a volume that is being served.
func report(engine engine, gate *gate.Gate, node netip.Addr) (serverapi.Status, error) {
	var usage unix.Statfs_t
	if err := unix.Statfs(serverapi.DiskPath, &usage); err != nil {
		return serverapi.Status{}, errors.Wrap(err, "examine the disk")
	}
	clients, nodes := named(liveClients(gate), node), gate.Nodes()
	status := serverapi.Status{
		BytesUsed: (usage.Blocks - usage.Bfree) * uint64(usage.Bsize), BytesFree: usage.Bavail * uint64(usage.Bsize),
		InodesUsed: usage.Files - usage.Ffree, InodesFree: usage.Ffree,
		Clients: len(clients), Addresses: clients[:min(len(clients), serverapi.MaxAddresses)], InGrace: engine.InGrace(),
		Device: diskDevice(), Admitted: nodes[:min(len(nodes), serverapi.MaxAddresses)], MoreAdmitted: max(0, len(nodes)-serverapi.MaxAddresses),
	}
	status.Refused, status.Refusals = gate.Refused()
	status.BytesWritten, status.BytesRead = peers.Traffic()
	return status, nil
}

// liveClients leaves out strangers, who could otherwise keep a volume from being deleted, and nodes that have died.
func liveClients(gate *gate.Gate) []netip.Addr {
	known, _ := kernel.Clients() // Ganesha has none, and its relay notices a dead connection by itself.
	lapsed := map[netip.Addr]bool{}
	for _, client := range known {
		others, seen := lapsed[client.Address]
		lapsed[client.Address] = client.Lapsed && (others || !seen)
	}
	return slices.DeleteFunc(gate.Clients(), func(peer netip.Addr) bool { return lapsed[peer] })
}
