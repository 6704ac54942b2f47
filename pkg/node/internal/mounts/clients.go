package mounts

import (
	"encoding/hex"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// Clients holds, for each server's address, the ports at which the kernel has an NFS 4 client for it. Such a client has been admitted,
// and lasts while any mount uses it: also one that only a container still has, or one that named another port of the same server.
type Clients map[netip.Addr][]uint16

// ReadClients returns none before the node's first NFS mount.
func ReadClients() Clients {
	text, _ := os.ReadFile("/proc/self/net/nfsfs/servers")
	return parseClients(string(text))
}

func parseClients(text string) Clients {
	clients := Clients{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 3 || fields[0] != "v4" {
			continue
		}
		raw, _ := hex.DecodeString(fields[1])
		port, _ := strconv.ParseUint(fields[2], 16, 16)
		if address, valid := netip.AddrFromSlice(raw); valid && !slices.Contains(clients[address], uint16(port)) {
			clients[address] = append(clients[address], uint16(port))
		}
	}
	return clients
}

// OfKubelet returns the kubelet's own NFS mounts. Each one's Volume is a PV's name, or any name that a pod has given an inline volume.
func OfKubelet() ([]Staged, error) {
	found, err := table(func(info *mountinfo.Info) bool {
		return filepath.Base(filepath.Dir(info.Mountpoint)) == "kubernetes.io~nfs"
	})
	var all []Staged
	for _, info := range found {
		all = append(all, stagedOf(info))
	}
	return all, err
}
