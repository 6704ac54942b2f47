package ganesha

import (
	"os"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
	"k8s.io/klog/v2"
)

// flagDirSync is FS_DIRSYNC_FL, which `chattr +D` sets.
const flagDirSync = 0x10000

func checkHandles(path string) error {
	directory, err := os.Open(path)
	if err != nil {
		return errors.Wrap(err, "open the disk")
	}
	defer directory.Close()
	handle, _, err := unix.NameToHandleAt(unix.AT_FDCWD, path, 0)
	if err == nil {
		var opened int
		if opened, err = unix.OpenByHandleAt(int(directory.Fd()), handle, unix.O_RDONLY); err == nil {
			return errors.Wrap(unix.Close(opened), "close the disk")
		}
	}
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
		return errors.Wrap(err, "the server may not use file handles: its container needs the capability DAC_READ_SEARCH and the seccomp profile Unconfined, outside a user namespace")
	}
	return errors.Wrap(err, "the disk needs a filesystem that NFS can export, such as ext4 or XFS")
}

// makeDirectoriesSynchronous has the filesystem write out a new, renamed or removed name before the call returns.
// NFS promises that, so a client's fsync of a directory sends nothing, but Ganesha syncs only files. New directories inherit the flag.
func makeDirectoriesSynchronous(paths ...string) {
	for _, path := range paths {
		if err := setFlag(path, flagDirSync); err != nil {
			klog.ErrorS(nil, "A power cut can undo the last seconds' renames and removals, unless the backend class has the mount option dirsync", "directory", path, "cause", err.Error())
		}
	}
}

func setFlag(path string, flag uint32) error {
	directory, err := os.Open(path)
	if err != nil {
		return err
	}
	defer directory.Close()
	flags, err := unix.IoctlGetUint32(int(directory.Fd()), unix.FS_IOC_GETFLAGS)
	if err != nil || flags&flag != 0 {
		return err
	}
	return unix.IoctlSetPointerInt(int(directory.Fd()), unix.FS_IOC_SETFLAGS, int(flags|flag))
}
