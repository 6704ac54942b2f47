package kernel

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

type resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	LookupAddr(ctx context.Context, address string) ([]string, error)
}

// narrow returns entries for the addresses that both an exports line and the admitted networks hold, each with the line's options for it.
// They are all networks, of which mountd takes the first that matches.
func narrow(ctx context.Context, line []serverapi.Client, admitted []netip.Prefix, names resolver) (narrowed []serverapi.Client, err error) {
	var taken []netip.Prefix
	for _, client := range serverapi.MostSpecificFirst(line) {
		networks, err := networksOf(ctx, client, admitted, names)
		if err != nil {
			return nil, err
		}
		for _, both := range overlap(networks, admitted) {
			if !slices.ContainsFunc(taken, func(earlier netip.Prefix) bool { return earlier.Bits() <= both.Bits() && earlier.Overlaps(both) }) {
				taken, narrowed = append(taken, both), append(narrowed, serverapi.Client{Hosts: both.String(), Options: client.Options})
			}
		}
	}
	return narrowed, nil
}

// networksOf finds nobody for a name that does not exist, as mountd would. The image knows no netgroups.
func networksOf(ctx context.Context, client serverapi.Client, admitted []netip.Prefix, names resolver) (networks []netip.Prefix, err error) {
	switch network, isNetwork := client.Network(); {
	case isNetwork:
		return []netip.Prefix{network.Masked()}, nil
	case client.Hosts == "*":
		return []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0)}, nil
	case client.IsHostName():
		addresses, err := names.LookupNetIP(ctx, "ip", client.Hosts)
		if failure, ok := errors.AsType[*net.DNSError](err); err != nil && (!ok || !failure.IsNotFound) {
			return nil, err
		}
		for _, address := range addresses {
			networks = append(networks, serverapi.SingleAddress(address.Unmap()))
		}
		return networks, nil
	}
	return slices.DeleteFunc(slices.Clone(admitted), func(host netip.Prefix) bool {
		if !host.IsSingleIP() {
			return true
		}
		hostNames, _ := names.LookupAddr(ctx, host.Addr().String())
		return !slices.ContainsFunc(hostNames, func(name string) bool {
			matches, _ := path.Match(strings.ToLower(client.Hosts), strings.ToLower(strings.TrimSuffix(name, "."))) // The line's parser lets no bad pattern through.
			return matches
		})
	}), nil
}

// overlap relies on two networks being apart, or one inside the other.
func overlap(some, others []netip.Prefix) (both []netip.Prefix) {
	for _, a := range some {
		for _, b := range others {
			if a.Overlaps(b) {
				both = append(both, slices.MaxFunc([]netip.Prefix{a, b}, func(x, y netip.Prefix) int { return x.Bits() - y.Bits() }))
			}
		}
	}
	return both
}
