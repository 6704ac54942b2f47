package ganesha

import (
	"os"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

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
