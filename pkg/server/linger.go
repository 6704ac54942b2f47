package server

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
)

const lingerInterval = 250 * time.Millisecond

// linger goes on serving while the pod's own node has the volume mounted. In a drain or a shutdown its clients are
// ending too, and if the server has nowhere to go, an unmount that comes after the stop hangs the node.
func linger(engine engine, node netip.Addr, hurry <-chan struct{}) error {
	// Depending on the network plugin, a node reaches its own pods from its address or from their gateway's.
	own := append(peers.Gateways(), node)
	mounted := func() bool {
		return slices.ContainsFunc(peers.Connected(serverapi.NFSPort), func(peer netip.Addr) bool { return slices.Contains(own, peer) })
	}
	if !mounted() {
		return nil
	}
	klog.InfoS("Serving until this node has unmounted", "atMost", serverapi.MaxLinger)
	ctx, stop := context.WithTimeout(context.Background(), serverapi.MaxLinger)
	defer stop()
	go func() {
		defer stop()
		for ctx.Err() == nil && mounted() {
			select {
			case <-hurry:
				return
			case <-time.After(lingerInterval):
			}
		}
	}()
	return engine.Wait(ctx)
}
