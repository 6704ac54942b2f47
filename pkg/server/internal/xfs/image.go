package xfs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

const (
	imageName = "pool.img"
	// releasePatience allows for the last server's unmount, which may outlast its process.
	releasePatience = 10 * time.Second
	// spareBytes are left to the backend's filesystem, for the map of the image's blocks.
	spareBytes = 16 << 20
	// minImageSize is the least that XFS takes.
	minImageSize = 300 << 20
)

// image is a file with all its blocks allocated, on a loop device.
type image struct {
	file, loop *os.File
	shared     bool
}

func openImage(ctx context.Context, source Source) (*image, error) {
	path := filepath.Join(source.Path, imageName)
	if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
		if err := source.MayFormat(ctx); err != nil {
			return nil, err
		}
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, errors.Wrap(err, "open the pool's image")
	}
	i := &image{file: file, shared: source.Shared}
	if err := i.prepare(ctx, source); err != nil {
		_ = file.Close()
		return nil, err
	}
	return i, nil
}

func (i *image) prepare(ctx context.Context, source Source) error {
	// Two loop devices would mount the image twice. This lock lasts as long as the loop device, and not only as its process.
	if err := files.Lock(ctx, i.file, releasePatience); err != nil {
		return err
	}
	info, err := i.file.Stat()
	if err != nil {
		return errors.Wrap(err, "examine the pool's image")
	}
	if info.Size() < minImageSize {
		if err := source.MayFormat(ctx); err != nil {
			return err
		}
		if err := i.allocate(func(_, most int64) int64 { return min(source.Size, max(most/2, minImageSize)) }); err != nil {
			return err
		}
		if err := flush(source.Path); err != nil {
			return errors.Wrap(err, "save the pool's image")
		}
	}
	i.loop, err = attach(i.file)
	return err
}

// allocate never shrinks. On a disk of its own an image takes what there is. Among others' files, share says how much it takes, by what it has and the most that it could.
func (i *image) allocate(share func(has, most int64) int64) error {
	var file unix.Stat_t
	var backend unix.Statfs_t
	if err := cmp.Or(unix.Fstat(int(i.file.Fd()), &file), unix.Fstatfs(int(i.file.Fd()), &backend)); err != nil {
		return errors.Wrap(err, "examine the pool's image")
	}
	const unit = 1 << 20
	most := (file.Blocks*512 + int64(backend.Bavail)*backend.Bsize - spareBytes) / unit * unit
	size := max(most, minImageSize)
	if i.shared {
		size = (share(file.Size, most) + unit - 1) / unit * unit
	}
	switch {
	case size <= file.Size:
		return nil
	case most < size:
		return errors.Errorf("the backend's filesystem has room for %d MiB, and the pool needs %d MiB: free some", max(most, 0)/unit, size/unit)
	}
	// XFS wants free space for the whole range, even where the file has blocks.
	err := unix.Fallocate(int(i.file.Fd()), 0, file.Size, size-file.Size)
	return errors.Wrap(cmp.Or(err, i.file.Sync()), "allocate the pool's image, which needs a backend with block devices, or a filesystem such as ext4 or XFS")
}

func (i *image) grow(by int64) error {
	if err := i.allocate(func(has, _ int64) int64 { return has + by }); err != nil {
		return err
	}
	loop, err := os.OpenFile(i.loop.Name(), os.O_RDWR, 0)
	if err != nil {
		return errors.Wrap(err, "open the pool's loop device")
	}
	defer loop.Close()
	return errors.Wrap(ioctl(loop, unix.LOOP_SET_CAPACITY, nil), "grow the pool's loop device")
}

// attach returns a loop device that goes once it is neither open nor mounted.
func attach(file *os.File) (*os.File, error) {
	const miscellaneous, loopControl = 10, 237
	control, err := openDevice("loop-control", unix.S_IFCHR, miscellaneous, loopControl)
	if errors.Is(err, unix.ENODEV) {
		return nil, errors.New(serverapi.LacksModule("loop"))
	} else if err != nil {
		return nil, errors.Wrap(err, "open the control of loop devices")
	}
	defer control.Close()
	for {
		// Another process of the node may take the same one first.
		if loop, err := attachToFree(control, file); !errors.Is(err, unix.EBUSY) {
			return loop, errors.Wrap(err, "put the pool's image on a loop device")
		}
	}
}

func attachToFree(control, file *os.File) (*os.File, error) {
	number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprint("loop", number)
	numbers, err := os.ReadFile("/sys/block/" + name + "/dev")
	if err != nil {
		return nil, err
	}
	var major, minor uint32
	if _, err := fmt.Sscanf(string(numbers), "%d:%d", &major, &minor); err != nil {
		return nil, err
	}
	loop, err := openDevice(name, unix.S_IFBLK, major, minor)
	if err != nil {
		return nil, err
	}
	// Direct I/O keeps the files from being cached twice.
	config := unix.LoopConfig{Fd: uint32(file.Fd()), Size: sectorSize, Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR | unix.LO_FLAGS_DIRECT_IO}}
	if err := unix.IoctlLoopConfigure(int(loop.Fd()), &config); err != nil {
		_ = loop.Close()
		return nil, err
	}
	return loop, nil
}

// openDevice names the device itself, as a container's /dev has only those that the node had at its start.
func openDevice(name string, kind, major, minor uint32) (*os.File, error) {
	path := "/dev/" + name
	if err := unix.Mknod(path, kind|0o600, int(unix.Mkdev(major, minor))); err != nil && !errors.Is(err, unix.EEXIST) {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}
