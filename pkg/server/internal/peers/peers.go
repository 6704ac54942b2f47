// Package peers reads from /proc/net who is at the other end of the pod's network.
// A table that cannot be read counts as empty: a kernel without IPv6 lacks some.
package peers

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

var proc, _ = procfs.NewDefaultFS()

// The states of a TCP socket.
const established, listening = 1, 10

// Connected returns the remote address of each TCP connection to a local port.
func Connected(port uint16) []netip.Addr { return remotes(port, established) }

// Listening reports whether a local TCP port is open.
func Listening(port uint16) bool { return len(remotes(port, listening)) > 0 }

//nolint:staticcheck // procfs prefers netlink for hosts with many sockets, but a pod has few.
func remotes(port uint16, state uint64) []netip.Addr {
	v4, _ := proc.NetTCP()
	v6, _ := proc.NetTCP6()
	var addresses []netip.Addr
	for _, socket := range slices.Concat(v4, v6) {
		if socket.St == state && socket.LocalPort == uint64(port) {
			addresses = append(addresses, addressOf(socket.RemAddr))
		}
	}
	return addresses
}

// Gateways returns the next hops of the pod's routes.
func Gateways() []netip.Addr {
	var addresses []netip.Addr
	routes, _ := proc.NetRoute()
	for _, route := range routes {
		addresses = append(addresses, addressOf(binary.NativeEndian.AppendUint32(nil, route.Gateway)))
	}
	// procfs does not read IPv6 routes.
	table, _ := os.ReadFile("/proc/net/ipv6_route")
	for line := range strings.Lines(string(table)) {
		gateway, _ := hex.DecodeString(strings.Fields(line)[4])
		addresses = append(addresses, addressOf(gateway))
	}
	return slices.DeleteFunc(addresses, netip.Addr.IsUnspecified)
}

func addressOf(raw []byte) netip.Addr {
	address, _ := netip.AddrFromSlice(raw)
	return address.Unmap()
}

// Traffic returns the bytes that the pod has received and sent, apart from loopback's.
func Traffic() (received, sent uint64) {
	devices, _ := proc.NetDev()
	delete(devices, "lo")
	total := devices.Total()
	return total.RxBytes, total.TxBytes
}
