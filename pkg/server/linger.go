package server

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
)

const lingerInterval = 250 * time.Millisecond

// linger goes on serving after the signal to stop, for two reasons. The pod's own node has the volume mounted: in a drain or a shutdown
// its clients are ending too, and if the server has nowhere to go, an unmount that comes after the stop hangs the node.
// Or nothing yet keeps the next server from mounting the disk before this node has unmounted it.
func linger(engine engine, gate *gate.Gate, node netip.Addr, status *status) error {
	status.stopping.Store(true)
	// Depending on the network plugin, a node reaches its own pods from its address, from their gateway's, or from one that the daemon knows.
	own := append(peers.Gateways(), node)
	for _, word := range serverapi.Words(readNotice(serverapi.OwnNodeFile)) {
		address, _ := netip.ParseAddr(word)
		own = append(own, address)
	}
	unattached := readNotice(serverapi.UnattachedFile) != ""
	awaited := func() string {
		if unattached && !status.watched.Load() {
			return "the daemon watches for the disk's unmount"
		}
		if !status.hurried.Load() && slices.ContainsFunc(gate.Clients(), func(peer netip.Addr) bool { return slices.Contains(own, peer) }) {
			return "this node has unmounted the volume"
		}
		return ""
	}
	until := awaited()
	if until == "" {
		return nil
	}
	klog.InfoS("Serving a little longer", "until", until, "atMost", serverapi.MaxLinger)
	ctx, stop := context.WithTimeout(context.Background(), serverapi.MaxLinger)
	defer stop()
	go func() {
		defer stop()
		for ctx.Err() == nil && awaited() != "" {
			time.Sleep(lingerInterval)
		}
	}()
	return engine.Wait(ctx)
}
