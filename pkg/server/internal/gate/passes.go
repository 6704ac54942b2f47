package gate

import (
	"cmp"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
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
	// oldWay is for a node that has a mount from before the volume's conversion.
	oldWay bool
}

func (p pass) opens(port uint16) bool { return port == serverapi.ProvenPort || p.oldWay }

// readList returns the words of a file of the nodes' ConfigMap. Only a restore or an edit leaves one out, and the daemon puts it back.
func (g *Gate) readList(file string) []string {
	text, _ := os.ReadFile(filepath.Join(g.directory, file))
	return serverapi.Words(string(text))
}

// Trusts reads the files each time, so a new key counts as soon as the kubelet has brought it.
func (g *Gate) Trusts(node string, key keys.Public) bool {
	return slices.Contains(g.readList(serverapi.KeysFile), string(key)) && !slices.Contains(g.readList(serverapi.DepartedFile), node)
}

// Invite lets a node that has proved itself connect from an address.
func (g *Gate) Invite(admission serverapi.Admission) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	p := pass{node: admission.Node, invitedUntil: g.now().Add(invitation), oldWay: admission.OldWay}
	g.passes[admission.Address] = p
	// A node's client often tries to connect before its plugin has noticed.
	maps.DeleteFunc(g.refused, func(r refusal, _ time.Time) bool { return r.address == admission.Address && p.opens(r.port) })
	for r, k := range g.knocks {
		if r.address == admission.Address {
			g.knocks[r] = knocks{last: k.last}
		}
	}
}

// Dismiss ends a node's admission.
func (g *Gate) Dismiss(node string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for address, p := range g.passes {
		if p.node == node {
			g.passes[address] = pass{node: node, endsAt: g.now().Add(farewell), oldWay: p.oldWay}
		}
	}
}

// expirePasses reports whether any has changed.
func (g *Gate) expirePasses() bool {
	nodes := g.Nodes()
	if len(nodes) == 0 {
		return false
	}
	// A flood makes the table of connections long, and proofs must not wait for it.
	departed, connected := g.readList(serverapi.DepartedFile), g.connected(serverapi.ProvenPort)
	var onOldWay []netip.Addr
	if slices.ContainsFunc(nodes, func(a serverapi.Admission) bool { return a.OldWay }) {
		onOldWay = g.connected(serverapi.NFSPort)
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	now, before := g.now(), maps.Clone(g.passes)
	for address, p := range g.passes {
		p.oldWay = p.oldWay && (!p.invitedUntil.IsZero() || slices.Contains(onOldWay, address))
		switch {
		case slices.Contains(departed, p.node), !p.endsAt.IsZero() && now.After(p.endsAt), p.invitedUntil.IsZero() && !p.oldWay && !slices.Contains(connected, address):
			delete(g.passes, address)
		case now.After(p.invitedUntil):
			g.passes[address] = pass{node: p.node, endsAt: p.endsAt, oldWay: p.oldWay}
		}
	}
	return !maps.Equal(before, g.passes)
}

// Passes returns who may connect to the nodes' port now, whose connections there may go on, and which nodes may connect to port 2049.
func (g *Gate) Passes() (invited, admitted, oldWay []netip.Addr) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for address, p := range g.passes {
		if admitted = append(admitted, address); !p.invitedUntil.IsZero() {
			if invited = append(invited, address); p.oldWay {
				oldWay = append(oldWay, address)
			}
		}
	}
	return invited, admitted, oldWay
}

// Nodes returns those that are admitted by a proof.
func (g *Gate) Nodes() (nodes []serverapi.Admission) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for address, p := range g.passes {
		nodes = append(nodes, serverapi.Admission{Node: p.node, Address: address, OldWay: p.oldWay})
	}
	slices.SortFunc(nodes, func(a, b serverapi.Admission) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), a.Address.Compare(b.Address))
	})
	return nodes
}
