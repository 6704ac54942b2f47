package mounts

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/moby/sys/mount"
	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// readAheadKiB keeps several requests of 1 MiB in flight. With Linux's default of 128 a sequential read waits out every round trip.
const readAheadKiB = 4096

// Stage mounts a volume.
func Stage(staging, volume string, server netip.AddrPort, export string, options []string) (*Staged, error) {
	path, source := stagedPath(staging, volume), net.JoinHostPort(server.Addr().String(), export)
	if err := makeMountPoint(path); err != nil {
		return nil, err
	}
	switch err := mount.Mount(source, path, fsType, forKernel(options, server)); {
	case errors.Is(err, unix.EINVAL):
		// The kubelet removes the staging directory after a failure, which must be empty for that.
		return nil, errors.Errorf("the kernel finds an incorrect mount option among %q%s", strings.Join(options, ","), cleanUp(path))
	case err != nil:
		return nil, errors.Errorf("%v%s", err, cleanUp(path))
	}
	staged, err := Find(staging, volume)
	if staged == nil && err == nil {
		return nil, errors.Errorf("%s was mounted, but the mount table lacks it; set the chart's nodePlugin.kubeletDir to a path with no symbolic link", path)
	}
	return staged, err
}

// cleanUp returns what is to be added to an error.
func cleanUp(path string) string {
	if err := remove(path, 0); err != nil {
		return "; " + err.Error()
	}
	return ""
}

// makeMountPoint does not use MkdirAll, whose stat would hang on a dead server's mount.
func makeMountPoint(path string) error {
	if err := unix.Mkdir(path, 0o750); err != nil && !errors.Is(err, unix.EEXIST) {
		return errors.Wrapf(err, "make %s", path)
	}
	return nil
}

// SetReadAhead applies to every pod's mount of the volume.
func (s Staged) SetReadAhead() error {
	file := fmt.Sprintf("/sys/class/bdi/%d:%d/read_ahead_kb", s.major, s.minor)
	return errors.Wrap(os.WriteFile(file, []byte(strconv.Itoa(readAheadKiB)), 0), "set the read-ahead")
}

// scratch is a directory that only the plugin's container sees.
var scratch = struct {
	sync.Mutex
	path string
}{path: "/mnt"}

// Publish binds the volume into a pod. It needs no server.
func (s Staged) Publish(target string, readOnly bool) error {
	if published, err := s.IsAt(target); published || err != nil {
		return err
	}
	if err := makeMountPoint(target); err != nil {
		return err
	}
	if !readOnly {
		return mount.Mount(s.Path, target, "", "bind")
	}
	// A remount does not propagate to the host, so the bind must be read-only from its start.
	scratch.Lock()
	defer scratch.Unlock()
	defer unix.Unmount(scratch.path, unix.MNT_DETACH) //nolint:errcheck // It fails only if nothing was mounted.
	if err := mount.Mount(s.Path, scratch.path, "", s.flags+",bind,ro"); err != nil {
		return err
	}
	return mount.Mount(scratch.path, target, "", "bind")
}

// Unpublish needs no server, as the staged mount remains.
func Unpublish(target string) error { return remove(target, 0) }

// Unstage writes out what is left, or with force discards it.
func Unstage(staging, volume string, force bool) error {
	if force {
		return remove(stagedPath(staging, volume), unix.MNT_FORCE)
	}
	return remove(stagedPath(staging, volume), 0)
}

// remove unmounts a path if it is mounted, and removes the directory, which fails unless that is empty.
func remove(path string, flags int) error {
	if err := unix.Unmount(path, flags|unix.UMOUNT_NOFOLLOW); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
		return errors.Wrapf(err, "unmount %s", path)
	}
	if err := unix.Rmdir(path); err != nil && !errors.Is(err, unix.ENOENT) {
		return errors.Wrapf(err, "remove %s", path)
	}
	return nil
}

// Abort fails every request that this node has under way for the volume, and so discards the writes among them. The volume stays mounted.
func (s Staged) Abort() error {
	// A forced unmount aborts the requests first, and then fails on a mount that is busy. O_PATH asks the server nothing.
	held, err := unix.Open(s.Path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return errors.Wrapf(err, "open %s", s.Path)
	}
	defer unix.Close(held)
	if err := unix.Unmount(s.Path, unix.MNT_FORCE|unix.UMOUNT_NOFOLLOW); !errors.Is(err, unix.EBUSY) {
		return errors.Wrapf(err, "abort the requests of %s", s.Path)
	}
	return nil
}
