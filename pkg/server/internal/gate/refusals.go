package gate

import (
	"maps"
	"net/netip"
	"slices"
	"time"
)

const (
	maxRefusals = 8
	// refusalLife outlasts the daemon's interval between two looks.
	refusalLife = 2 * time.Minute
)

type refusal struct {
	address netip.Addr
	port    uint16
}

// Refuse counts a client that was turned away from a port, and remembers its address.
func (g *Gate) Refuse(address netip.Addr, port uint16) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.refusals++
	g.expireRefusals()
	if _, known := g.refused[refusal{address, port}]; known || len(g.refused) < maxRefusals {
		g.refused[refusal{address, port}] = g.now()
	}
}

// Refused returns some addresses that were turned away lately and would be again, and how many refusals there have been in all.
func (g *Gate) Refused() (addresses []netip.Addr, count uint64) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.expireRefusals()
	for r := range g.refused {
		addresses = append(addresses, r.address)
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses), g.refusals
}

func (g *Gate) expireRefusals() {
	maps.DeleteFunc(g.refused, func(r refusal, at time.Time) bool {
		return g.now().Sub(at) > refusalLife || g.mayConnect(r.address, r.port)
	})
}
