// Package gate knows which addresses may mount a volume, and which were turned away.
package gate

import (
	"maps"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
)

const (
	maxRefusals = 8
	// refusalLife outlasts the daemon's interval between two looks.
	refusalLife = 2 * time.Minute
)

// Gate is safe for concurrent use.
type Gate struct {
	allowed   serverapi.Allowed
	nodesFile string
	connected func() []netip.Addr

	mutex    sync.Mutex
	networks []netip.Prefix
	refused  map[netip.Addr]time.Time
}

// New reads the nodes' addresses, if they count.
func New(allowed serverapi.Allowed, node netip.Addr, nodesFile string) (*Gate, error) {
	// The pod's own node may come from its bridge, which no Node object lists, and a move must not lock it out.
	if allowed.Nodes || serverapi.Contains(allowed.Networks, node) {
		for _, gateway := range peers.Gateways() {
			allowed = allowed.With(serverapi.SingleAddress(gateway))
		}
	}
	g := &Gate{allowed: allowed, nodesFile: nodesFile, networks: allowed.Networks, refused: map[netip.Addr]time.Time{}}
	g.connected = func() []netip.Addr { return peers.Connected(serverapi.NFSPort) }
	_, err := g.Reload()
	return g, err
}

// Reload reads the nodes' addresses again, and reports whether they have changed. After an error the old ones stand.
func (g *Gate) Reload() (bool, error) {
	if !g.allowed.Nodes {
		return false, nil
	}
	text, err := os.ReadFile(g.nodesFile)
	if err != nil {
		return false, errors.Wrap(err, "read the nodes' addresses, which the pod must mount from their ConfigMap")
	}
	networks := slices.Clone(g.allowed.Networks)
	for _, word := range serverapi.Words(string(text)) {
		network, err := serverapi.ParseNetwork(word)
		if err != nil {
			return false, errors.Wrapf(err, "read %s", g.nodesFile)
		}
		networks = append(networks, network)
	}
	networks = serverapi.SortedNetworks(networks)

	g.mutex.Lock()
	defer g.mutex.Unlock()
	// A Node is off the list for a while when its kubelet registers again, and its mounts would get errors.
	if !slices.Equal(g.networks, networks) {
		for _, client := range g.connected() {
			if g.admits(client) && !serverapi.Contains(networks, client) {
				networks = serverapi.SortedNetworks(append(networks, serverapi.SingleAddress(client)))
			}
		}
	}
	changed := !slices.Equal(g.networks, networks)
	g.networks = networks
	return changed, nil
}

// Networks returns who may mount, unless everyone may.
func (g *Gate) Networks() (networks []netip.Prefix, restricted bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.networks, g.allowed.Restricted()
}

// Admit reports whether an address may mount, and remembers one that may not.
func (g *Gate) Admit(address netip.Addr) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.admits(address) {
		return true
	}
	g.expire()
	if _, known := g.refused[address]; known || len(g.refused) < maxRefusals {
		g.refused[address] = time.Now()
	}
	return false
}

// Refused returns the addresses that were turned away lately, and would be again.
func (g *Gate) Refused() []netip.Addr {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.expire()
	return slices.SortedFunc(maps.Keys(g.refused), netip.Addr.Compare)
}

func (g *Gate) admits(address netip.Addr) bool {
	return !g.allowed.Restricted() || serverapi.Contains(g.networks, address)
}

func (g *Gate) expire() {
	maps.DeleteFunc(g.refused, func(address netip.Addr, at time.Time) bool { return time.Since(at) > refusalLife || g.admits(address) })
}
