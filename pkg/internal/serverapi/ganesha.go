package serverapi

import (
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/pkg/errors"
)

// Ganesha's own limits, and that of the addresses which stand for its clients.
const (
	maxGaneshaLease   = 180 * time.Second
	maxGaneshaGrace   = 270 * time.Second
	maxGaneshaClients = 250
)

// CheckForGanesha refuses what only the kernel engine can do.
func (c Config) CheckForGanesha() error {
	if c.Lease > maxGaneshaLease || c.Grace > maxGaneshaGrace {
		return errors.Errorf("leaseTime is %.0f and graceTime %.0f, and ganesha takes at most %.0f and %.0f; lower them",
			c.Lease.Seconds(), c.Grace.Seconds(), maxGaneshaLease.Seconds(), maxGaneshaGrace.Seconds())
	}
	clients, err := c.Clients()
	if err != nil {
		return err
	}
	if len(clients) > maxGaneshaClients {
		return errors.Errorf("CustomServerConfig has %d clients, and ganesha takes at most %d; join them into networks", len(clients), maxGaneshaClients)
	}
	for _, client := range clients {
		if _, isNetwork := client.Network(); !isNetwork && client.Hosts != "*" {
			return errors.Errorf("CustomServerConfig names the client %q, and ganesha knows clients only by address; write *, an address or a network", client.Hosts)
		}
	}
	return nil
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
