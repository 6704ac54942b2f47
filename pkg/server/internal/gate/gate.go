// Package gate knows which addresses may mount a volume, and which were turned away. The engines enforce that.
package gate

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
)

// Gate is safe for concurrent use.
type Gate struct {
	allowed serverapi.Allowed
	proofs  bool
	// directory holds the nodes' ConfigMap.
	directory string
	connected func(port uint16) []netip.Addr
	now       func() time.Time

	mutex sync.Mutex
	// networks may use port 2049, and passes the nodes' port.
	networks []netip.Prefix
	passes   map[netip.Addr]pass
	refused  map[refusal]time.Time
	refusals uint64
	knocks   map[refusal]knocks
}

// New reads the nodes' addresses, if they count. connected returns the living clients of a port.
func New(config serverapi.Config, directory string, connected func(port uint16) []netip.Addr) (*Gate, error) {
	g := &Gate{
		allowed: config.Allowed, proofs: config.Proofs, directory: directory, connected: connected, knocks: map[refusal]knocks{}, now: time.Now,
		passes: map[netip.Addr]pass{}, refused: map[refusal]time.Time{},
	}
	// The pod's own node may come from its bridge, which no Node object lists, and a move must not lock it out.
	if g.listsNodes() || serverapi.Contains(g.allowed.Networks, config.NodeAddress) {
		for _, gateway := range peers.Gateways() {
			g.allowed = g.allowed.With(serverapi.SingleAddress(gateway))
		}
	}
	g.networks = g.allowed.Networks
	_, err := g.Refresh()
	return g, err
}

// listsNodes reports whether nodes are known by their addresses. A csi volume's prove themselves instead.
func (g *Gate) listsNodes() bool { return g.allowed.Nodes && !g.proofs }

// Refresh follows the nodes' ConfigMap and the time, and reports whether the engine has something to follow. After an error nothing has changed.
func (g *Gate) Refresh() (bool, error) {
	if !g.listsNodes() {
		return g.expirePasses(), nil
	}
	file := filepath.Join(g.directory, serverapi.NodesFile)
	text, err := os.ReadFile(file)
	if err != nil {
		return false, errors.Wrap(err, "read the nodes' addresses, which the pod must mount from their ConfigMap")
	}
	networks := slices.Clone(g.allowed.Networks)
	for _, word := range serverapi.Words(string(text)) {
		network, err := serverapi.ParseNetwork(word)
		if err != nil {
			return false, errors.Wrapf(err, "read %s", file)
		}
		networks = append(networks, network)
	}
	networks = serverapi.SortedNetworks(networks)

	g.mutex.Lock()
	defer g.mutex.Unlock()
	// A Node is off the list for a while when its kubelet registers again, and its mounts would get errors.
	if !slices.Equal(g.networks, networks) {
		for _, client := range g.connected(serverapi.NFSPort) {
			if g.mayConnect(client, serverapi.NFSPort) && !serverapi.Contains(networks, client) {
				networks = serverapi.SortedNetworks(append(networks, serverapi.SingleAddress(client)))
			}
		}
	}
	changed := !slices.Equal(g.networks, networks)
	g.networks = networks
	return changed, nil
}

// Networks returns who may use port 2049, unless everyone may.
func (g *Gate) Networks() (networks []netip.Prefix, restricted bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.networks, g.allowed.Restricted()
}

// MayConnect reports whether an address may open a connection to a port.
func (g *Gate) MayConnect(address netip.Addr, port uint16) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.mayConnect(address, port)
}

func (g *Gate) mayConnect(address netip.Addr, port uint16) bool {
	if p := g.passes[address]; p.opens(port) && !p.invitedUntil.IsZero() {
		return true
	}
	return !g.allowed.Restricted() || (port == serverapi.NFSPort && serverapi.Contains(g.networks, address))
}

// MayStay reports whether an address's connections to a port may go on.
func (g *Gate) MayStay(address netip.Addr, port uint16) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	p, hasPass := g.passes[address]
	return (hasPass && p.opens(port)) || g.mayConnect(address, port)
}

// Clients returns the addresses that are connected, and may be.
func (g *Gate) Clients() (clients []netip.Addr) {
	for _, port := range (serverapi.Config{Proofs: g.proofs}).NFSPorts() {
		clients = append(clients, slices.DeleteFunc(g.connected(port), func(peer netip.Addr) bool { return !g.MayStay(peer, port) })...)
	}
	return clients
}
