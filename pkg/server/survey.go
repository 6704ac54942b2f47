package server

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/openebs"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
)

// survey returns who is connected to the server in this pod, after a wait.
func survey(ctx context.Context, wait time.Duration, untilUnlocked bool, node netip.Addr) ([]netip.Addr, error) {
	if untilUnlocked {
		if err := openebs.AwaitUnlocked(ctx, wait); err != nil {
			return nil, err
		}
	} else {
		select {
		case <-ctx.Done():
			return nil, errors.New("stopped before the survey")
		case <-time.After(wait):
		}
	}
	if !peers.Listening(serverapi.NFSPort) {
		return nil, errors.New("the server is not listening, so its clients are not connected")
	}
	return named(peers.Connected(serverapi.NFSPort), node), nil
}

// named returns each client once, and the pod's own node by its own address, though it may come from the pod's gateway.
func named(connected []netip.Addr, node netip.Addr) []netip.Addr {
	clients, gateways := slices.DeleteFunc(connected, netip.Addr.IsLoopback), peers.Gateways()
	for i, client := range clients {
		if node.IsValid() && slices.Contains(gateways, client) {
			clients[i] = node
		}
	}
	slices.SortFunc(clients, netip.Addr.Compare)
	return slices.Compact(clients)
}
