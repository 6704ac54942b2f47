// Package firewall keeps strangers' packets from nfsd, which would answer them with errors. A client that cannot connect only waits.
// The rules are in the pod's own network namespace, so they disturb no other software, and go with the pod.
package firewall

import (
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/nft"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

const (
	// A netlink message holds 64 KiB, and the answers to a batch must fit a socket's buffer.
	rulesPerBatch, elementsPerMessage = 50, 1000
	// maxNoted bounds the kernel's memory of refused addresses.
	maxNoted = 64
)

// Firewall is a table of nftables.
type Firewall struct {
	// invited may connect to the nodes' port, and admitted may go on with a connection to either.
	invited, admitted addressSet
	// oldWay may connect to port 2049.
	oldWay  addressSet
	refused map[uint16]addressSet
}

// addressSet has a set for each of the families.
type addressSet [len(nft.Families)]*nftables.Set

// Raise closes both NFS ports, but for some networks on port 2049. It replaces the rules of an earlier container of this pod.
func Raise(allowed []netip.Prefix) (*Firewall, error) {
	c := &nftables.Conn{}
	table, err := nft.NewTable(c)
	if err != nil {
		return nil, err
	}
	chain := c.AddChain(&nftables.Chain{Table: table, Name: "input", Type: nftables.ChainTypeFilter, Hooknum: nftables.ChainHookInput, Priority: nftables.ChainPriorityFilter})
	add := func(parts ...[]expr.Any) {
		c.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: slices.Concat(parts...)})
	}
	newSet := func(name string, model nftables.Set) (sets addressSet) {
		for i, family := range nft.Families {
			sets[i] = new(model)
			sets[i].Table, sets[i].Name, sets[i].KeyType = table, name+"-"+family.Name, family.KeyType
			_ = c.AddSet(sets[i], nil) // Only an anonymous set or an element can be wrong.
		}
		return sets
	}
	noted := nftables.Set{Dynamic: true, Size: maxNoted}
	f := &Firewall{invited: newSet("invited", nftables.Set{}), admitted: newSet("admitted", nftables.Set{}), oldWay: newSet("old-way", nftables.Set{}), refused: map[uint16]addressSet{
		serverapi.NFSPort: newSet("refused-outsiders", noted), serverapi.ProvenPort: newSet("refused-nodes", noted),
	}}

	// The data passes at the first rules.
	for i, family := range nft.Families {
		for _, port := range []uint16{serverapi.ProvenPort, serverapi.NFSPort} {
			add(nft.ToPort(port), nft.Opens(false), family.Source(), nft.In(f.admitted[i]), nft.Accept)
		}
	}
	for i, family := range nft.Families {
		add(nft.ToPort(serverapi.ProvenPort), family.Source(), nft.In(f.invited[i]), nft.Accept)
		add(nft.ToPort(serverapi.NFSPort), family.Source(), nft.In(f.oldWay[i]), nft.Accept)
	}
	networks := c.AddChain(&nftables.Chain{Table: table, Name: "allowed"})
	add(nft.ToPort(serverapi.NFSPort), []expr.Any{&expr.Verdict{Kind: expr.VerdictJump, Chain: networks.Name}})
	add(nft.ToPort(serverapi.NFSPort), nft.FromPort(serverapi.ProbeSourcePort), nft.Reset)
	for port, sets := range f.refused {
		for i, family := range nft.Families {
			add(nft.ToPort(port), nft.Opens(true), family.Source(), nft.Renew(sets[i]))
		}
	}
	// A reset shows failover that the server lives, and a mounted client only tries again. A node does that sooner after silence.
	add(nft.ToPort(serverapi.NFSPort), nft.Reset)
	for port := range f.refused {
		add(nft.ToPort(port), nft.Drop)
	}
	err = c.Flush()
	for batch := range slices.Chunk(allowed, rulesPerBatch) {
		if err != nil {
			break
		}
		for _, network := range batch {
			c.AddRule(&nftables.Rule{Table: table, Chain: networks, Exprs: slices.Concat(nft.FromNetwork(network), nft.Accept)})
		}
		err = c.Flush()
	}
	// That is the kernel's answer to an expression that it does not know, and only the reset has a module of its own.
	if errors.Is(err, unix.ENOENT) {
		return nil, errors.New(serverapi.LacksModule("nft_reject_inet"))
	}
	return f, errors.Wrap(err, "close the NFS ports with nftables")
}

// Set says, in one step, who may connect to the nodes' port, whose connections there may go on, and which nodes may connect to port 2049.
func (f *Firewall) Set(invited, admitted, oldWay []netip.Addr) error {
	c := &nftables.Conn{}
	for sets, addresses := range map[addressSet][]netip.Addr{f.invited: invited, f.admitted: admitted, f.oldWay: oldWay} {
		for _, set := range sets {
			c.FlushSet(set)
			var elements []nftables.SetElement
			for _, address := range addresses {
				if key := address.AsSlice(); len(key) == int(set.KeyType.Bytes) {
					elements = append(elements, nftables.SetElement{Key: key})
				}
			}
			for part := range slices.Chunk(elements, elementsPerMessage) {
				if err := c.SetAddElements(set, part); err != nil {
					return errors.Wrap(err, "list the admitted nodes")
				}
			}
		}
	}
	return errors.Wrap(c.Flush(), "let the admitted nodes through the firewall")
}

// TakeRefused returns the addresses that have tried a port in vain since the last call.
func (f *Firewall) TakeRefused(port uint16) (addresses []netip.Addr, err error) {
	c := &nftables.Conn{}
	for _, set := range f.refused[port] {
		elements, err := c.GetSetElements(set)
		if err != nil {
			return nil, errors.Wrap(err, "read the refused addresses")
		}
		for _, element := range elements {
			address, _ := netip.AddrFromSlice(element.Key)
			addresses = append(addresses, address)
		}
		if len(elements) > 0 {
			c.FlushSet(set)
		}
	}
	return addresses, errors.Wrap(c.Flush(), "forget the refused addresses")
}
