package serverapi

import (
	"time"

	"github.com/pkg/errors"
)

// Ganesha's own limits, and that of the addresses which stand for its clients.
const (
	maxGaneshaLease   = 180 * time.Second
	MaxGaneshaGrace   = 270 * time.Second
	maxGaneshaClients = 250
)

// CheckForGanesha refuses what only the kernel engine can do.
func (c Config) CheckForGanesha() error {
	if c.Lease > maxGaneshaLease || c.Grace > MaxGaneshaGrace {
		return errors.Errorf("leaseTime is %.0f and graceTime %.0f, and ganesha takes at most %.0f and %.0f; lower them",
			c.Lease.Seconds(), c.Grace.Seconds(), maxGaneshaLease.Seconds(), MaxGaneshaGrace.Seconds())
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
