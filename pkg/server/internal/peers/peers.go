// Package peers reads from /proc/net who is at the other end of the pod's network.
package peers

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Connected returns the remote address of each TCP connection to a local port.
func Connected(port int) []netip.Addr {
	const established = "01"
	var addresses []netip.Addr
	for _, row := range slices.Concat(table("tcp", 4), table("tcp6", 4)) {
		if remote, _, _ := strings.Cut(row[2], ":"); row[3] == established && strings.HasSuffix(row[1], fmt.Sprintf(":%04X", port)) {
			addresses = append(addresses, fromWords(remote, binary.NativeEndian))
		}
	}
	return addresses
}

// Gateways returns the next hops of the pod's routes.
func Gateways() []netip.Addr {
	var addresses []netip.Addr
	for _, row := range table("route", 3) {
		addresses = append(addresses, fromWords(row[2], binary.NativeEndian))
	}
	for _, row := range table("ipv6_route", 5) {
		addresses = append(addresses, fromWords(row[4], binary.BigEndian))
	}
	return slices.DeleteFunc(addresses, func(address netip.Addr) bool { return !address.IsValid() || address.IsUnspecified() })
}

// table returns the rows that have enough columns. A kernel without IPv6 lacks some tables.
func table(name string, columns int) [][]string {
	text, _ := os.ReadFile("/proc/net/" + name)
	var rows [][]string
	for line := range strings.Lines(string(text)) {
		if row := strings.Fields(line); len(row) >= columns {
			rows = append(rows, row)
		}
	}
	return rows
}

// fromWords reads an address that the kernel printed as 32-bit numbers, loaded in the given order.
func fromWords(text string, order binary.AppendByteOrder) netip.Addr {
	printed, _ := hex.DecodeString(text)
	var raw []byte
	for ; len(printed) >= 4; printed = printed[4:] {
		raw = order.AppendUint32(raw, binary.BigEndian.Uint32(printed))
	}
	address, _ := netip.AddrFromSlice(raw)
	return address.Unmap()
}

// Traffic returns the bytes that the pod has received and sent, apart from loopback's.
func Traffic() (received, sent uint64) {
	for _, row := range table("dev", 17) {
		if row[0] != "lo:" {
			in, _ := strconv.ParseUint(row[1], 10, 64)
			out, _ := strconv.ParseUint(row[9], 10, 64)
			received, sent = received+in, sent+out
		}
	}
	return received, sent
}
