package kernel

import (
	"context"
	"net/netip"
	"time"

	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/firewall"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/probe"
)

// A csi volume is closed by a firewall, and not by its exports. Those cannot tell one port from another, and refuse with an error.

const refusalInterval = 3 * time.Second

func (e *Engine) raiseFirewall() (err error) {
	if networks, restricted := e.gate.Networks(); restricted && e.config.Proofs {
		e.firewall, err = firewall.Raise(append([]netip.Prefix{serverapi.SingleAddress(probe.Address)}, networks...))
	}
	return err
}

// Readmit follows a change at the gate. Mounted clients that are still admitted notice nothing.
func (e *Engine) Readmit(ctx context.Context) error {
	switch {
	case !e.config.Proofs:
		return e.Export(ctx)
	case e.firewall == nil:
		return nil
	}
	return e.firewall.Set(e.gate.Passes())
}

// reportRefusals tells the gate whom the firewall has dropped, until ctx ends.
func (e *Engine) reportRefusals(ctx context.Context) {
	take := func(port uint16) []netip.Addr {
		addresses, err := e.firewall.TakeRefused(port)
		for _, address := range addresses {
			e.gate.Knock(address, port)
		}
		if err != nil {
			klog.ErrorS(nil, "Cannot count refusals", "cause", err.Error())
		}
		return addresses
	}
	// A node that has tried too early gets one more interval for its proof.
	early := map[uint16][]netip.Addr{}
	for e.firewall != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(refusalInterval):
		}
		for _, port := range e.config.NFSPorts() {
			for _, address := range early[port] {
				if !e.gate.MayConnect(address, port) {
					e.gate.Refuse(address, port)
				}
			}
			early[port] = take(port)
		}
	}
}
