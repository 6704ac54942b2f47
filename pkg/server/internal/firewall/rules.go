package firewall

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

// These are the parts of a rule. Each loads something of the packet into the one register, and ends the rule unless that matches.

const register = 1

var (
	accept = []expr.Any{&expr.Verdict{Kind: expr.VerdictAccept}}
	drop   = []expr.Any{&expr.Verdict{Kind: expr.VerdictDrop}}
	reset  = []expr.Any{&expr.Reject{Type: unix.NFT_REJECT_TCP_RST}}
)

func equals(value ...byte) expr.Any {
	return &expr.Cmp{Op: expr.CmpOpEq, Register: register, Data: value}
}

func masked(mask ...byte) expr.Any {
	return &expr.Bitwise{SourceRegister: register, DestRegister: register, Len: uint32(len(mask)), Mask: mask, Xor: make([]byte, len(mask))}
}

func ofTCPHeader(offset, length uint32) expr.Any {
	return &expr.Payload{DestRegister: register, Base: expr.PayloadBaseTransportHeader, Offset: offset, Len: length}
}

func fromPort(port uint16) []expr.Any { return hasPortAt(0, port) }
func toPort(port uint16) []expr.Any   { return hasPortAt(2, port) }

func hasPortAt(offset uint32, port uint16) []expr.Any {
	return []expr.Any{
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: register}, equals(unix.IPPROTO_TCP),
		ofTCPHeader(offset, 2), equals(binary.BigEndian.AppendUint16(nil, port)...),
	}
}

// opens matches the packets that ask for a new connection, or all the others.
func opens(wanted bool) []expr.Any {
	const flagsOffset, syn = 13, 0x02
	if wanted {
		return []expr.Any{ofTCPHeader(flagsOffset, 1), masked(syn), equals(syn)}
	}
	return []expr.Any{ofTCPHeader(flagsOffset, 1), masked(syn), equals(0)}
}

type family struct {
	name         string
	protocol     byte
	sourceOffset uint32
	keyType      nftables.SetDatatype
}

var families = [...]family{{"ipv4", unix.NFPROTO_IPV4, 12, nftables.TypeIPAddr}, {"ipv6", unix.NFPROTO_IPV6, 8, nftables.TypeIP6Addr}}

func (f family) source() []expr.Any {
	return []expr.Any{
		&expr.Meta{Key: expr.MetaKeyNFPROTO, Register: register}, equals(f.protocol),
		&expr.Payload{DestRegister: register, Base: expr.PayloadBaseNetworkHeader, Offset: f.sourceOffset, Len: f.keyType.Bytes},
	}
}

func (f family) from(set *nftables.Set) []expr.Any {
	return append(f.source(), &expr.Lookup{SourceRegister: register, SetName: set.Name, SetID: set.ID})
}

// note adds the packet's source to a set.
func (f family) note(set *nftables.Set) []expr.Any {
	return append(f.source(), &expr.Dynset{SrcRegKey: register, SetName: set.Name, SetID: set.ID, Operation: unix.NFT_DYNSET_OP_ADD})
}

func fromNetwork(network netip.Prefix) []expr.Any {
	address := network.Masked().Addr()
	i := slices.IndexFunc(families[:], func(f family) bool { return int(f.keyType.Bytes)*8 == address.BitLen() })
	return append(families[i].source(), masked(net.CIDRMask(network.Bits(), address.BitLen())...), equals(address.AsSlice()...))
}
