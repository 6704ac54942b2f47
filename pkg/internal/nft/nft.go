// Package nft has the parts of the nftables rules that servers and nodes use.
package nft

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// Register is the one that we use. Each part loads something of the packet into it, and ends the rule unless that matches.
const Register = 1

// The verdicts.
var (
	Accept = []expr.Any{&expr.Verdict{Kind: expr.VerdictAccept}}
	Drop   = []expr.Any{&expr.Verdict{Kind: expr.VerdictDrop}}
	Reset  = []expr.Any{&expr.Reject{Type: unix.NFT_REJECT_TCP_RST}}
)

// Equals ends a rule unless the register has the value.
func Equals(value ...byte) expr.Any {
	return &expr.Cmp{Op: expr.CmpOpEq, Register: Register, Data: value}
}

func masked(mask ...byte) expr.Any {
	return &expr.Bitwise{SourceRegister: Register, DestRegister: Register, Len: uint32(len(mask)), Mask: mask, Xor: make([]byte, len(mask))}
}

func ofTCPHeader(offset, length uint32) expr.Any {
	return &expr.Payload{DestRegister: Register, Base: expr.PayloadBaseTransportHeader, Offset: offset, Len: length}
}

// FromPort matches TCP.
func FromPort(port uint16) []expr.Any { return hasPortAt(0, port) }

// ToPort matches TCP.
func ToPort(port uint16) []expr.Any { return hasPortAt(2, port) }

func hasPortAt(offset uint32, port uint16) []expr.Any {
	return []expr.Any{
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: Register}, Equals(unix.IPPROTO_TCP),
		ofTCPHeader(offset, 2), Equals(binary.BigEndian.AppendUint16(nil, port)...),
	}
}

// Opens matches the packets that ask for a new connection, or all the others.
func Opens(wanted bool) []expr.Any {
	const flagsOffset, syn = 13, 0x02
	if wanted {
		return []expr.Any{ofTCPHeader(flagsOffset, 1), masked(syn), Equals(syn)}
	}
	return []expr.Any{ofTCPHeader(flagsOffset, 1), masked(syn), Equals(0)}
}

// Family is IPv4 or IPv6.
type Family struct {
	Name         string
	protocol     byte
	sourceOffset uint32
	KeyType      nftables.SetDatatype
}

// Families are both.
var Families = [...]Family{{"ipv4", unix.NFPROTO_IPV4, 12, nftables.TypeIPAddr}, {"ipv6", unix.NFPROTO_IPV6, 8, nftables.TypeIP6Addr}}

// Source loads that address.
func (f Family) Source() []expr.Any { return f.addressAt(f.sourceOffset) }

// Destination loads that address.
func (f Family) Destination() []expr.Any { return f.addressAt(f.sourceOffset + f.KeyType.Bytes) }

func (f Family) addressAt(offset uint32) []expr.Any {
	return []expr.Any{
		&expr.Meta{Key: expr.MetaKeyNFPROTO, Register: Register}, Equals(f.protocol),
		&expr.Payload{DestRegister: Register, Base: expr.PayloadBaseNetworkHeader, Offset: offset, Len: f.KeyType.Bytes},
	}
}

// In matches if a set has the address that was loaded.
func In(set *nftables.Set) []expr.Any {
	return []expr.Any{&expr.Lookup{SourceRegister: Register, SetName: set.Name, SetID: set.ID}}
}

// Renew adds that address to a set, or starts its time there again.
func Renew(set *nftables.Set) []expr.Any {
	return []expr.Any{&expr.Dynset{SrcRegKey: Register, SetName: set.Name, SetID: set.ID, Operation: unix.NFT_DYNSET_OP_UPDATE}}
}

// NewTable starts a batch with an empty table of ours.
func NewTable(c *nftables.Conn) (*nftables.Table, error) {
	// A kernel without nftables answers a whole batch with one error, and Flush would wait for ever for the others.
	if _, err := c.ListTables(); errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EPROTONOSUPPORT) {
		return nil, errors.New(serverapi.LacksModule("nf_tables"))
	}
	table := c.AddTable(&nftables.Table{Family: nftables.TableFamilyINet, Name: "nfsrwx"})
	c.DelTable(table)
	return c.AddTable(table), nil
}

// FromNetwork matches a packet's source.
func FromNetwork(network netip.Prefix) []expr.Any {
	address := network.Masked().Addr()
	i := slices.IndexFunc(Families[:], func(f Family) bool { return int(f.KeyType.Bytes)*8 == address.BitLen() })
	return append(Families[i].Source(), masked(net.CIDRMask(network.Bits(), address.BitLen())...), Equals(address.AsSlice()...))
}
