package server

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/kernel"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/openebs"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
)

// survey returns who is connected to the server in this pod, after a wait. successor is empty, or the name and identity of a volume whose server is OpenEBS's.
func survey(ctx context.Context, wait time.Duration, successor string, node netip.Addr) ([]netip.Addr, error) {
	select {
	case <-ctx.Done():
		return nil, errors.New("stopped before the survey")
	case <-time.After(wait):
	}
	// Beside Ganesha there is neither the privilege nor a need.
	err := kernel.MountControl()
	if name, identity, handsOver := strings.Cut(successor, "/"); handsOver {
		if err = cmp.Or(err, openebs.HandOver(ctx, name, identity)); err != nil {
			return nil, err
		}
	}
	if !peers.Listening(serverapi.NFSPort) {
		return nil, errors.New("the server is not listening, so its clients are not connected")
	}
	return named(kernel.Living(serverapi.NFSPort), node), nil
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
