package mounts

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// helperOptions are those that mount(8) and mount.nfs keep to themselves, and the kernel would refuse. The address and the port are ours to give.
var helperOptions = []string{"", "addr", "port", "_netdev", "nofail", "auto", "noauto", "bg", "fg", "retry", "user", "nouser", "users", "owner", "group", "comment"}

// forKernel does what mount.nfs would: it adds the address, and takes the newest version if the options leave that open.
func forKernel(given []string, server netip.AddrPort) string {
	var options []string
	version := "vers=4.2"
	for option := range strings.SplitSeq(strings.Join(given, ","), ",") {
		option = strings.TrimSpace(option)
		name, _, _ := strings.Cut(option, "=")
		switch {
		case slices.Contains(helperOptions, name), strings.HasPrefix(strings.ToLower(name), "x-"), slices.Contains([]string{"vers=4", "nfsvers=4", "v4"}, option):
		case name == "vers", name == "nfsvers", strings.HasPrefix(name, "v4."):
			version = option
		default:
			options = append(options, option)
		}
	}
	// The version comes first, so that the option minorversion overrules it.
	return strings.Join(slices.Concat([]string{version}, options, []string{"addr=" + server.Addr().String(), fmt.Sprint("port=", server.Port())}), ",")
}
