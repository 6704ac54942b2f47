package gate

import (
	"cmp"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nfsrwx/nfsrwx/pkg/internal/proof"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// A proof lets a node connect for a short time only, and the node then stays admitted for as long as it stays connected.
// So whoever gets its address later, or shares it, finds the port closed.
const (
	invitation = 10 * time.Second
	// farewell lets a node that has unmounted close its connection.
	farewell = 3 * time.Second
)

// pass is what a proof has earned an address.
type pass struct {
	node string
	// invitedUntil is zero once it is over, and endsAt until the node withdraws.
	invitedUntil, endsAt time.Time
}

// readList returns the words of a file of the nodes' ConfigMap. Only a restore or an edit leaves one out, and the daemon puts it back.
func (g *Gate) readList(file string) []string {
	text, _ := os.ReadFile(filepath.Join(g.directory, file))
	return serverapi.Words(string(text))
}

// Trusts reads the files each time, so a new key counts as soon as the kubelet has brought it.
func (g *Gate) Trusts(node string, key proof.PublicKey) bool {
	return slices.Contains(g.readList(serverapi.KeysFile), string(key)) && !slices.Contains(g.readList(serverapi.DepartedFile), node)
}

// Invite lets a node that has proved itself connect from an address.
func (g *Gate) Invite(node string, address netip.Addr) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.passes[address] = pass{node: node, invitedUntil: g.now().Add(invitation)}
	// A node's client often tries to connect before its plugin has noticed.
	delete(g.refused, refusal{address, serverapi.ProvenPort})
}

// Dismiss ends a node's admission.
func (g *Gate) Dismiss(node string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for address, p := range g.passes {
		if p.node == node {
			g.passes[address] = pass{node: node, endsAt: g.now().Add(farewell)}
		}
	}
}

// expirePasses reports whether any has changed.
func (g *Gate) expirePasses() bool {
	if len(g.Nodes()) == 0 {
		return false
	}
	// A flood makes the table of connections long, and proofs must not wait for it.
	departed, connected := g.readList(serverapi.DepartedFile), g.connected(serverapi.ProvenPort)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	now, before := g.now(), maps.Clone(g.passes)
	for address, p := range g.passes {
		switch {
		case slices.Contains(departed, p.node), !p.endsAt.IsZero() && now.After(p.endsAt), p.invitedUntil.IsZero() && !slices.Contains(connected, address):
			delete(g.passes, address)
		case now.After(p.invitedUntil):
			g.passes[address] = pass{node: p.node, endsAt: p.endsAt}
		}
	}
	return !maps.Equal(before, g.passes)
}

// Passes returns who may connect to the nodes' port now, and whose connections there may go on.
func (g *Gate) Passes() (invited, admitted []netip.Addr) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for address, p := range g.passes {
		if admitted = append(admitted, address); !p.invitedUntil.IsZero() {
			invited = append(invited, address)
		}
	}
	return invited, admitted
}

// Nodes returns those that are admitted by a proof.
func (g *Gate) Nodes() (nodes []serverapi.Admission) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for address, p := range g.passes {
		nodes = append(nodes, serverapi.Admission{Node: p.node, Address: address})
	}
	slices.SortFunc(nodes, func(a, b serverapi.Admission) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), a.Address.Compare(b.Address))
	})
	return nodes
}
