package serverapi

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Client is one entry of an exports line.
type Client struct {
	// Hosts is an address, a network, a host name pattern or a netgroup.
	Hosts string
	// Options never hold an fsid, nor two that contradict each other.
	Options []string
}

// String returns the entry as exports(5) writes it.
func (c Client) String() string {
	if len(c.Options) == 0 {
		return c.Hosts
	}
	return c.Hosts + "(" + strings.Join(c.Options, ",") + ")"
}

// Network returns the client's addresses, unless it is given by name or as *.
func (c Client) Network() (netip.Prefix, bool) {
	if network, err := netip.ParsePrefix(c.Hosts); err == nil {
		return network, true
	}
	text, maskText, masked := strings.Cut(c.Hosts, "/")
	address, err := netip.ParseAddr(text)
	ones, size := address.BitLen(), address.BitLen()
	if masked {
		ones, size = net.IPMask(net.ParseIP(maskText).To4()).Size()
	}
	return netip.PrefixFrom(address, ones), err == nil && size > 0
}

// IsHostName reports whether the client is one host, given by name.
func (c Client) IsHostName() bool {
	_, isNetwork := c.Network()
	return !isNetwork && !strings.ContainsAny(c.Hosts, "*?@/")
}

// MostSpecificFirst orders entries as exports(5) tries them: hosts, networks, patterns, and then everyone.
func MostSpecificFirst(clients []Client) []Client {
	rank := func(client Client) int {
		switch network, isNetwork := client.Network(); {
		case client.IsHostName() || (isNetwork && network.IsSingleIP()):
			return 0
		case isNetwork:
			return 1
		case client.Hosts != "*":
			return 2
		}
		return 3
	}
	return slices.SortedStableFunc(slices.Values(clients), func(a, b Client) int { return cmp.Compare(rank(a), rank(b)) })
}
