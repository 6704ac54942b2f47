package mounts

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/moby/sys/mount"
	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// readAheadKiB keeps several requests of 1 MiB in flight. With Linux's default of 128 a sequential read waits out every round trip.
const readAheadKiB = 4096

// Stage mounts a volume for writing, as each pod gets its own flags.
// A pool's name stands in the source, where the next plugin finds it. The kernel goes by the address among the options.
func Stage(staging, volume, pool string, server netip.AddrPort, export string, options []string) (*Staged, error) {
	path, source := stagedPath(staging, volume), net.JoinHostPort(cmp.Or(pool, server.Addr().String()), export)
	if err := makeMountPoint(path); err != nil {
		return nil, err
	}
	switch err := mount.Mount(source, path, fsType, forKernel(options, server, runsSELinux())); {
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
	all, err := s.withTwin()
	for _, one := range all {
		err = cmp.Or(err, os.WriteFile(fmt.Sprintf("/sys/class/bdi/%d:%d/read_ahead_kb", one.major, one.minor), []byte(strconv.Itoa(readAheadKiB)), 0))
	}
	return errors.Wrap(err, "set the read-ahead")
}

// scratch is a directory that only the plugin's container sees.
var scratch = struct {
	sync.Mutex
	path string
}{path: "/mnt"}

// Publish binds the volume into a pod. It needs no server.
func (s Staged) Publish(target string, flags Flags) error {
	if err := makeMountPoint(target); err != nil {
		return err
	}
	scratch.Lock()
	defer scratch.Unlock()
	defer unix.Unmount(scratch.path, unix.MNT_DETACH) //nolint:errcheck // It fails only if nothing was mounted.
	for _, step := range []struct {
		source, target string
		flags          uintptr
	}{
		{s.Path, scratch.path, unix.MS_BIND},
		// Otherwise what one pod mounts below the volume would appear in every other, and keep them all from ending.
		{"", scratch.path, unix.MS_PRIVATE},
		// A remount does not propagate to the host, so the pod's bind must have its flags from the start.
		{"", scratch.path, unix.MS_BIND | unix.MS_REMOUNT | uintptr(flags)},
		{scratch.path, target, unix.MS_BIND},
	} {
		if err := unix.Mount(step.source, step.target, "", step.flags, ""); err != nil {
			return errors.Wrapf(err, "bind the volume to %s", target)
		}
	}
	return nil
}

// Unpublish needs no server, as the staged mount remains. A pod with Bidirectional propagation may have left mounts below the target.
func Unpublish(target string) error {
	if left, err := below(target); err != nil {
		return err
	} else if len(left) > 0 {
		return remove(target, unix.MNT_DETACH)
	}
	return remove(target, 0)
}

// Unstage writes out what is left, or with force discards it.
func Unstage(staging, volume string, force, forceTwin bool) error {
	path := stagedPath(staging, volume)
	if err := unstage(path+twinSuffix, forceTwin); err != nil {
		return err
	}
	return unstage(path, force)
}

func unstage(path string, force bool) error {
	// The binds of an earlier release passed their pods' mounts on.
	left, err := below(path)
	if err != nil {
		return err
	}
	for _, other := range slices.Backward(left) {
		_ = unix.Unmount(other.Mountpoint, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW) // The next unmount reports what is left.
	}
	if force {
		return remove(path, unix.MNT_FORCE)
	}
	return remove(path, 0)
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
	all, err := s.withTwin()
	for _, one := range all {
		err = cmp.Or(err, one.abort())
	}
	return err
}

func (s Staged) abort() error {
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
