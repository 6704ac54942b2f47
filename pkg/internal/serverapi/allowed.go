package serverapi

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/pkg/errors"
)

// These are the words that ParseAllowed knows.
const (
	AllNodes = "nodes"
	Everyone = "all"
)

const maxNetworks = 1000

// Allowed says who may mount a volume. Its zero value lets everyone.
type Allowed struct {
	Nodes    bool
	Networks []netip.Prefix
}

// Restricted reports whether anyone is kept out.
func (a Allowed) Restricted() bool { return a.Nodes || len(a.Networks) > 0 }

// ParseAllowed reads "all", or "nodes", networks and addresses, parted by commas or spaces.
func ParseAllowed(text string) (Allowed, error) {
	var a Allowed
	words := Words(text)
	if len(words) > maxNetworks {
		return a, errors.Errorf("it has %d entries; join them into at most %d networks", len(words), maxNetworks)
	}
	for _, word := range words {
		if strings.EqualFold(word, Everyone) {
			if len(words) > 1 {
				return Allowed{}, errors.New("it says all, and also names clients; keep the one or the others")
			}
			continue
		}
		if strings.EqualFold(word, AllNodes) {
			a.Nodes = true
			continue
		}
		network, err := ParseNetwork(word)
		if err != nil {
			return Allowed{}, errors.Errorf("%.60q is not a client; write nodes, all, or networks such as 10.0.0.0/8", word)
		}
		a.Networks = append(a.Networks, network)
	}
	if len(words) == 0 && text != "" {
		return a, errors.New("it names no client; write nodes, all, or networks such as 10.0.0.0/8")
	}
	a.Networks = SortedNetworks(a.Networks)
	return a, nil
}

// String returns the canonical form, which ParseAllowed reads back.
func (a Allowed) String() string {
	var words []string
	if a.Nodes {
		words = append(words, AllNodes)
	}
	for _, network := range a.Networks {
		words = append(words, network.String())
	}
	return strings.Join(words, ",")
}

// With returns those who may mount, and some networks besides.
func (a Allowed) With(networks ...netip.Prefix) Allowed {
	if a.Restricted() {
		a.Networks = SortedNetworks(slices.Concat(a.Networks, networks))
	}
	return a
}

// Contains reports whether an address lies in any of the networks.
func Contains(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}

// Words splits a list at commas and white space.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// ParseNetwork reads a network or a single address.
func ParseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		return SingleAddress(address.Unmap()), nil
	}
	network, err := netip.ParsePrefix(text)
	return network.Masked(), errors.WithStack(err)
}

// SingleAddress returns the network that holds only that address.
func SingleAddress(address netip.Addr) netip.Prefix {
	return netip.PrefixFrom(address, address.BitLen())
}

// SortedNetworks sorts networks in place, and drops repeats.
func SortedNetworks(networks []netip.Prefix) []netip.Prefix {
	slices.SortFunc(networks, netip.Prefix.Compare)
	return slices.Compact(networks)
}
