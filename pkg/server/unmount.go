package server

import (
	"context"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/server/internal/wait"
)

// diskDevice returns the disk's block device as major:minor. It returns "" unless the disk is a whole filesystem of a type
// that only one node may mount: a directory of the node's own filesystem is never unmounted.
func diskDevice() string {
	if mount := backendMount(); mount.Root == "/" && slices.Contains([]string{"ext3", "ext4", "xfs"}, mount.FSType) {
		return mount.MajorMinorVer
	}
	return ""
}

// awaitUnmount returns once this node's kernel has no filesystem on a block device, in any namespace, or has lost the device.
// It runs in a pod of its own, since the kubelet unmounts a disk only after the server's pod has ended.
func awaitUnmount(ctx context.Context, device string) error {
	var major, minor uint32
	if _, err := fmt.Sscanf(device, "%d:%d", &major, &minor); err != nil {
		return errors.Errorf("%q is not a device: write major:minor", device)
	}
	const node = "/dev/disk"
	if err := unix.Mknod(node, unix.S_IFBLK, int(unix.Mkdev(major, minor))); err != nil {
		return errors.Wrap(err, "name the disk's device, which needs the capability MKNOD")
	}
	klog.InfoS("Waiting until this node has unmounted the disk", "device", device)
	// A drain that evicts this pod must wait for the unmount too.
	return wait.Until(context.WithoutCancel(ctx), wait.Forever, func() (bool, error) {
		if _, err := os.Stat("/sys/dev/block/" + device); os.IsNotExist(err) {
			return true, nil
		}
		return isUnmounted(node)
	})
}

// getQuotaFormat is QCMD(Q_GETFMT, USRQUOTA).
const getQuotaFormat = 0x800004 << 8

// isUnmounted asks about quotas, which needs no privilege and waits for an unmount's last write.
// Mount tables and /sys/fs forget a filesystem before that write.
func isUnmounted(device string) (bool, error) {
	path, err := unix.BytePtrFromString(device)
	if err != nil {
		return false, errors.WithStack(err)
	}
	var format uint32
	switch _, _, errno := unix.Syscall6(unix.SYS_QUOTACTL, getQuotaFormat, uintptr(unsafe.Pointer(path)), 0, uintptr(unsafe.Pointer(&format)), 0, 0); errno {
	case unix.ENODEV:
		return true, nil
	// The filesystem has answered, with quotas on or off.
	case 0, unix.ESRCH:
		return false, nil
	default:
		return false, errors.Wrap(errno, "ask whether the disk is mounted, which needs quota support in the kernel and the filesystem")
	}
}
