package kernel

import (
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
)

// nfsd's files look like YAML, but are not valid for every file name.
var (
	addressLine = regexp.MustCompile(`(?m)^address: "(.*)"$`)
	lapsedLine  = regexp.MustCompile(`(?m)^status: courtesy$`)
	nameLine    = regexp.MustCompile(`(?m)^name: (".*")$`)
	// A client keeps its locks on a delegated file to itself.
	lockLine       = regexp.MustCompile(`(?m)^- 0x[0-9a-f]+: \{ type: (lock|deleg),`)
	delegationLine = regexp.MustCompile(`(?m)^- 0x[0-9a-f]+: \{ type: deleg, access: \w+, superblock: "\w+:\w+:(\d+)"`)
)

// Client is what nfsd knows of one client.
type Client struct {
	Address netip.Addr
	// Lapsed marks one that has stopped renewing its lease. nfsd keeps its state and its connection for a day, in case it returns.
	Lapsed bool

	// name is what it calls itself.
	name, directory string
}

// Clients lists those of the pod's nfsd.
func Clients() ([]Client, error) { return readClients(filepath.Join(controlDirectory, "clients")) }

// Living returns who is connected to a port, without the nodes that have died. For any other engine it leaves nobody out.
func Living(port uint16) []netip.Addr {
	known, _ := Clients()
	lapsed := map[netip.Addr]bool{}
	for _, client := range known {
		others, seen := lapsed[client.Address]
		lapsed[client.Address] = client.Lapsed && (others || !seen)
	}
	return slices.DeleteFunc(peers.Connected(port), func(peer netip.Addr) bool { return lapsed[peer] })
}

func readClients(directory string) ([]Client, error) {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, errors.Wrap(err, "list nfsd's clients, which needs Linux 5.3")
	}
	var clients []Client
	for _, entry := range entries {
		client := Client{directory: filepath.Join(directory, entry.Name())}
		info, _ := os.ReadFile(filepath.Join(client.directory, "info")) // It has just left.
		if match := addressLine.FindSubmatch(info); match != nil {
			address, _ := netip.ParseAddrPort(string(match[1]))
			client.Address, client.Lapsed = address.Addr().Unmap(), lapsedLine.Match(info)
			if name := nameLine.FindSubmatch(info); name != nil {
				client.name, _ = strconv.Unquote(string(name[1])) // The kernel escapes as Go does.
			}
			clients = append(clients, client)
		}
	}
	return clients, nil
}

// MayHoldLocks reports whether the client would lose anything but time with its state.
func (c Client) MayHoldLocks() bool {
	states, _ := os.ReadFile(filepath.Join(c.directory, "states")) // It has just left.
	return lockLine.Match(states)
}
