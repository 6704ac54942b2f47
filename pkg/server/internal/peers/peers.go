// Package peers reads from /proc/net who is at the other end of the pod's network.
// A table that cannot be read counts as empty: a kernel without IPv6 lacks some.
package peers

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

var proc, _ = procfs.NewDefaultFS()

// The states of a TCP socket.
const established, listening = "01", "0A"

// Connected returns the remote address of each TCP connection to a local port.
func Connected(port uint16) []netip.Addr { return remotes(port, established) }

// Listening reports whether a local TCP port is open.
func Listening(port uint16) bool { return len(remotes(port, listening)) > 0 }

// remotes reads line by line. procfs would hold the whole table, which strangers can fill with ended connections.
func remotes(port uint16, state string) (addresses []netip.Addr) {
	local := fmt.Sprintf(":%04X", port)
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, err := os.Open(name)
		if err != nil {
			continue
		}
		for lines := bufio.NewScanner(table); lines.Scan(); {
			if fields := strings.Fields(lines.Text()); strings.HasSuffix(fields[1], local) && fields[3] == state {
				addresses = append(addresses, addressInTable(fields[2]))
			}
		}
		table.Close()
	}
	return addresses
}

// addressInTable reads words of 32 bits, each in the machine's own order.
func addressInTable(field string) netip.Addr {
	digits, _, _ := strings.Cut(field, ":")
	printed, _ := hex.DecodeString(digits)
	var raw []byte
	for word := range slices.Chunk(printed, 4) {
		raw = binary.NativeEndian.AppendUint32(raw, binary.BigEndian.Uint32(word))
	}
	return addressOf(raw)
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
