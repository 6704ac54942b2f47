package gate

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
)

const (
	// knockLife outlasts the pauses of a client that keeps trying to connect.
	knockLife = 45 * time.Second
	// returnTime is how long such a client may take to connect once it can. A plugin that runs has proved its node long before.
	returnTime = 10 * time.Second
)

// knocks are the tries of one node to connect without a proof.
type knocks struct{ first, last time.Time }

// Knock notes that an address has tried a port in vain. Only a node counts, or any pod could hold a grace period up.
func (g *Gate) Knock(address netip.Addr, port uint16) {
	if !g.proofs || g.MayConnect(address, port) || (!slices.Contains(g.readList(serverapi.NodesFile), address.String()) && !slices.Contains(peers.Gateways(), address)) {
		return
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	now := g.now()
	maps.DeleteFunc(g.knocks, func(_ refusal, k knocks) bool { return now.Sub(k.last) > knockLife })
	g.knocks[refusal{address, port}] = knocks{first: cmp.Or(g.knocks[refusal{address, port}].first, now), last: now}
}

// HasKeptNodeOut reports whether a node waits for its admission, or has had no time to use that.
func (g *Gate) HasKeptNodeOut() bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for r, k := range g.knocks {
		if g.now().Sub(k.last) < returnTime || g.waits(r, k) {
			return true
		}
	}
	return false
}

// Waiting returns the nodes that have been trying for longer than a proof takes.
func (g *Gate) Waiting() (addresses []netip.Addr) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for r, k := range g.knocks {
		if g.waits(r, k) && !k.first.IsZero() && k.last.Sub(k.first) >= returnTime {
			addresses = append(addresses, r.address)
		}
	}
	return addresses
}

func (g *Gate) waits(r refusal, k knocks) bool {
	_, hasPass := g.passes[r.address]
	return !hasPass && g.now().Sub(k.last) <= knockLife
}
