package mounts

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/mountoptions"
)

// helperOptions are those that mount(8) and mount.nfs keep to themselves, and the kernel would refuse. The address and the port are ours to give.
var helperOptions = []string{
	"addr", "port", "bg", "fg", "retry", "_netdev", "nofail", "auto", "noauto", "comment", "helper", "uhelper", "defaults",
	"nouser", "nousers", "noowner", "nogroup", "silent", "loud", "iversion", "noiversion",
}

// labelOptions are refused by a kernel that does not run SELinux.
var labelOptions = []string{"context", "fscontext", "defcontext", "rootcontext", "seclabel"}

const unprivileged = unix.MS_NOSUID | unix.MS_NODEV

// bindOptions are those that each pod's mount has for itself, with the flags that they set and clear.
var bindOptions = map[string]struct{ set, clear uintptr }{
	"ro": {set: unix.MS_RDONLY}, "rw": {clear: unix.MS_RDONLY},
	"nosuid": {set: unix.MS_NOSUID}, "suid": {clear: unix.MS_NOSUID},
	"nodev": {set: unix.MS_NODEV}, "dev": {clear: unix.MS_NODEV},
	"noexec": {set: unix.MS_NOEXEC}, "exec": {clear: unix.MS_NOEXEC},
	"nosymfollow": {set: unix.MS_NOSYMFOLLOW}, "symfollow": {clear: unix.MS_NOSYMFOLLOW},
	"user": {set: unprivileged | unix.MS_NOEXEC}, "users": {set: unprivileged | unix.MS_NOEXEC},
	"owner": {set: unprivileged}, "group": {set: unprivileged},
}

// Flags are what one pod's mount has for itself.
type Flags uintptr

// FlagsOf reads a PV's options, of which the later one wins.
func FlagsOf(given []string, readOnly bool) Flags {
	var flags uintptr
	for _, option := range mountoptions.Split(given) {
		flags = flags&^bindOptions[option].clear | bindOptions[option].set
	}
	if readOnly {
		flags |= unix.MS_RDONLY
	}
	return Flags(flags)
}

// ReadOnly reports whether the pod may not write.
func (f Flags) ReadOnly() bool { return f&unix.MS_RDONLY != 0 }

// forKernel does what mount(8) and mount.nfs would: it adds the address, and takes the newest version if the options leave that open.
func forKernel(given []string, server netip.AddrPort, seLinux bool) string {
	var options []string
	version := "vers=4.2"
	for _, option := range mountoptions.Split(given) {
		name := mountoptions.Name(option)
		switch _, ofBind := bindOptions[name]; {
		case ofBind, slices.Contains(helperOptions, name), strings.HasPrefix(strings.ToLower(name), "x-"), slices.Contains([]string{"vers=4", "nfsvers=4", "v4"}, option):
		case !seLinux && slices.Contains(labelOptions, name):
		case name == "vers", name == "nfsvers", strings.HasPrefix(name, "v4."):
			version = option
		default:
			options = append(options, option)
		}
	}
	// The version comes first, so that the option minorversion overrules it.
	return strings.Join(slices.Concat([]string{version}, options, []string{"addr=" + server.Addr().String(), fmt.Sprint("port=", server.Port())}), ",")
}
