// Command differences tries, as root in the current directory, what a local disk allows and the docs say that NFS does not.
package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func main() {
	const firstGroup, groups = 101, 17
	var all []int
	for group := range groups {
		all = append(all, firstGroup+group)
	}
	must(os.WriteFile("plain", nil, 0o600))
	for _, group := range all[groups-2:] {
		name := fmt.Sprint("of-", group)
		must(cmp.Or(os.WriteFile(name, nil, 0o040), os.Chown(name, 0, group)))
	}

	_, err := unix.Open(".", unix.O_TMPFILE|unix.O_RDWR, 0o600)
	fmt.Println("O_TMPFILE:", err)
	fmt.Println("RENAME_NOREPLACE:", unix.Renameat2(unix.AT_FDCWD, "plain", unix.AT_FDCWD, "renamed", unix.RENAME_NOREPLACE))
	fmt.Println("POSIX ACL:", unix.Setxattr(".", "system.posix_acl_default", openACL(), 0))

	// A server that looks groups up itself does so only for a user that its image knows.
	const nobody = 65534
	must(cmp.Or(syscall.Setgroups(all), syscall.Setgid(nobody), syscall.Setuid(nobody)))
	for i, group := range all[groups-2:] {
		_, err := unix.Open(fmt.Sprint("of-", group), unix.O_RDONLY, 0)
		fmt.Printf("group %d: %v\n", groups-1+i, err)
	}
}

// openACL is user::rwx,group::rwx,other::rwx as the kernel takes it: a version, then a tag, permissions and an ID for each entry.
func openACL() []byte {
	acl := binary.LittleEndian.AppendUint32(nil, 2)
	for _, tag := range []byte{0x01, 0x04, 0x20} {
		acl = append(acl, tag, 0, 7, 0, 0xff, 0xff, 0xff, 0xff)
	}
	return acl
}

func must(err error) {
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}
