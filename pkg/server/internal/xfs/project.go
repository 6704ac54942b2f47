package xfs

import (
	"os"
	"runtime"
	"unsafe"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// These are from the kernel's fs.h and dqblk_xfs.h.
const (
	getAttributes, setAttributes = 0x801c581f, 0x401c5820
	inheritsProject              = 0x200
	// These are Q_XGETQUOTA and Q_XSETQLIM, for PRJQUOTA.
	getProjectQuota, setProjectLimits = 0x5803<<8 | 2, 0x5804<<8 | 2
	quotaVersion                      = 1
	ofProject                         = 1 << 1
	// hardLimits names those on inodes and on blocks.
	hardLimits = 1<<1 | 1<<3
	quotaBlock = 512
)

// attributes is the kernel's fsxattr.
type attributes struct {
	flags, _, _, project uint32
	_                    [12]byte
}

// quota is the kernel's fs_disk_quota.
type quota struct {
	version, kind          int8
	fields                 uint16
	id                     uint32
	blocks, _, inodes, _   uint64
	blocksUsed, inodesUsed uint64
	_                      [56]byte
}

func ioctl(file *os.File, request uintptr, argument unsafe.Pointer) error {
	defer runtime.KeepAlive(file)
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// ProjectOf returns the project that a directory passes on to its files, or 0. It works on ext4 too.
func ProjectOf(directory *os.File) (uint32, error) {
	var found attributes
	if err := ioctl(directory, getAttributes, unsafe.Pointer(&found)); err != nil || found.flags&inheritsProject == 0 {
		return 0, errors.Wrap(err, "read a directory's project")
	}
	return found.project, nil
}

// ProjectOf is part of pool.Disk.
func (*Disk) ProjectOf(directory *os.File) (uint32, error) { return ProjectOf(directory) }

// SetProject has all that is made in an empty directory count for a project. XFS then refuses links and renames into it from any other.
func (*Disk) SetProject(directory *os.File, project uint32) error {
	return errors.Wrap(ioctl(directory, setAttributes, unsafe.Pointer(&attributes{flags: inheritsProject, project: project})), "give a directory its project")
}

// Limit sets a project's limits, which bind root too. Limits of 0 are none.
func (d *Disk) Limit(project uint32, bytes, inodes int64) error {
	limits := quota{version: quotaVersion, kind: ofProject, fields: hardLimits, id: project, blocks: uint64(bytes+quotaBlock-1) / quotaBlock, inodes: uint64(inodes)}
	return errors.Wrap(d.quotactl(setProjectLimits, project, &limits), "set a volume's limits")
}

// Usage returns a project's limit on bytes as its Size, and what it uses. That includes removed files that are still open.
func (d *Disk) Usage(project uint32) (serverapi.Usage, error) {
	var found quota
	if err := d.quotactl(getProjectQuota, project, &found); err != nil && !errors.Is(err, unix.ENOENT) {
		return serverapi.Usage{}, errors.Wrap(err, "read a volume's quota")
	}
	return serverapi.Usage{Size: int64(found.blocks) * quotaBlock, BytesUsed: found.blocksUsed * quotaBlock, InodesUsed: found.inodesUsed}, nil
}

// Clone gives an empty file the blocks of another, until either is changed.
func (*Disk) Clone(to, from *os.File) error { return unix.IoctlFileClone(int(to.Fd()), int(from.Fd())) }

func (d *Disk) quotactl(command uintptr, project uint32, argument *quota) error {
	device, err := unix.BytePtrFromString(d.device)
	if err != nil {
		return err
	}
	if _, _, errno := unix.Syscall6(unix.SYS_QUOTACTL, command, uintptr(unsafe.Pointer(device)), uintptr(project), uintptr(unsafe.Pointer(argument)), 0, 0); errno != 0 {
		return errno
	}
	return nil
}
