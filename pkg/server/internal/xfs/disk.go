// Package xfs makes a pool's filesystem, and mounts it with project quotas: on a block device, or on an image if the backend gives only a filesystem.
package xfs

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/child"
)

const (
	// A filesystem has the first label until Seal. Until then it holds no volume, and a format that was cut short may be repeated.
	unfinishedLabel, sealedLabel = "nfsrwx-new", "nfsrwx-pool"
	// Linux mounts these from 5.10 on, the first that has times after 2038.
	metadataFeatures, inodeFeatures = "bigtime=1,inobtcount=1,reflink=1,rmapbt=0", "nrext64=0"
	// inodePercent of the disk may hold inodes, which is twice what volumes can be promised. A large disk's default is less.
	inodePercent = 25
	// sectorSize suits every device that the disk may be restored to. It is the size of a block too.
	sectorSize = 4096
	// freeSpaceMagic begins the second sector of XFS.
	freeSpaceMagic = "XAGF"
	// These are FS_IOC_SETFSLABEL and XFS_IOC_FSGROWFSDATA.
	setLabel, growData = 0x41009432, 0x4010586e
	// XFS keeps up to 32 MiB for itself, and about a hundredth for its trees. The rest of these is for the server's own files.
	fixedReserve, reservedPart = 40 << 20, 50
)

// Source says where a pool's filesystem is.
type Source struct {
	// Device is a block device. Without one, Path is the backend's filesystem, and the pool an image in it.
	Device string
	// Path is where the pool is mounted, over whatever is there.
	Path     string
	Identity string
	// Shared says that the backend's filesystem holds others' files too. A new image then has Size, or half of what is free if that is less.
	Size   int64
	Shared bool
	// MayFormat returns nil once the daemon has said that the pool has never had a disk.
	MayFormat func(context.Context) error
}

// Disk is a mounted filesystem.
type Disk struct {
	Path   string
	device string
	// image is nil on a block device.
	image   *image
	sealed  bool
	growing sync.Mutex
}

// Mount formats only a device on which nothing is recognised. It writes nothing to one that it refuses.
func Mount(ctx context.Context, source Source) (_ *Disk, err error) {
	d := &Disk{Path: source.Path, device: source.Device}
	if source.Device == "" {
		if d.image, err = openImage(ctx, source); err != nil {
			return nil, err
		}
		defer func() {
			// The mount holds the loop device from now on.
			if _ = d.image.loop.Close(); err != nil {
				_ = d.image.file.Close()
			}
		}()
		d.device = d.image.loop.Name()
	}
	if err := d.format(ctx, source); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(d.Path, 0o700); err != nil {
		return nil, errors.Wrap(err, "make a mount point")
	}
	// A copy from a backup has the same UUID, and may come to the same node.
	switch err := unix.Mount(d.device, d.Path, "xfs", unix.MS_NODEV|unix.MS_NOSUID, "prjquota,nouuid"); {
	case errors.Is(err, unix.ENODEV):
		return nil, errors.New(serverapi.LacksModule("xfs"))
	case err != nil:
		return nil, errors.Wrap(err, "mount the pool's disk, which needs Linux 5.10 with XFS quotas; the node's kernel log has the cause")
	}
	return d, nil
}

func (d *Disk) format(ctx context.Context, source Source) error {
	found, err := examine(ctx, d.device, source.Identity)
	if err == nil && found != sealed {
		if err = source.MayFormat(ctx); err == nil {
			// That may have taken any time.
			found, err = examine(ctx, d.device, source.Identity)
		}
	}
	if d.sealed = found == sealed; err != nil || d.sealed {
		return err
	}
	klog.InfoS("Formatting the pool's disk")
	size := "size=" + strconv.Itoa(sectorSize)
	// To discard would give an image's blocks back.
	arguments := []string{"-q", "-K", "-i", inodeFeatures + ",maxpct=" + strconv.Itoa(inodePercent), "-s", size, "-b", size, "-m", metadataFeatures + ",uuid=" + source.Identity, "-L", unfinishedLabel, d.device}
	if found == unfinished {
		arguments = append([]string{"-f"}, arguments...)
	}
	_, err = child.Run(ctx, "mkfs.xfs", arguments...)
	return errors.Wrap(err, "format the pool's disk")
}

type content int

const (
	blank content = iota + 1
	unfinished
	sealed
)

// examine fails for a device that holds anything but this pool.
func examine(ctx context.Context, device, identity string) (content, error) {
	start, err := readAfresh(device)
	if err != nil {
		return 0, errors.Wrap(err, "read the pool's disk; check the backend's health")
	}
	signatures, err := child.Output(ctx, "wipefs", "--noheadings", "--output=TYPE,UUID,LABEL", device)
	if err != nil {
		return 0, errors.Wrap(err, "examine the pool's disk")
	}
	words := strings.Fields(strings.Join(signatures, " "))
	// A new disk need not be zeroes: an encrypted one reads as noise.
	switch {
	case len(words) == 0 && bytes.HasPrefix(start[sectorSize:], []byte(freeSpaceMagic)):
		return 0, errors.New("the pool's disk has lost its first sector, and is left alone: run xfs_repair on it, or restore it from a backup")
	case len(words) == 0:
		return blank, nil
	case slices.Equal(words, []string{"xfs", identity, unfinishedLabel}):
		return unfinished, nil
	// A volume's file may look like any other signature, and a person may have changed the label.
	case slices.Contains(words, identity):
		return sealed, nil
	}
	return 0, errors.Errorf("the disk was replaced or used before: it holds %.80q, and not %q, so it is left alone: give a new pool a blank disk; for an old one, bind the backend claim to its own",
		serverapi.PoolName(strings.Join(words, " ")), serverapi.PoolName(identity))
}

// readAfresh drops the device's cache, which XFS bypasses. It also reads, because wipefs takes a disk that fails for a blank one.
func readAfresh(device string) (start []byte, err error) {
	file, err := os.Open(device)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := ioctl(file, unix.BLKFLSBUF, nil); err != nil {
		return nil, err
	}
	start = make([]byte, 128<<10)
	_, err = io.ReadFull(file, start)
	return start, err
}

// IsSealed is false for a disk that has just been formatted.
func (d *Disk) IsSealed() bool { return d.sealed }

// Seal must come before the first volume. From then on the disk is never formatted.
func (d *Disk) Seal() error {
	root, err := os.Open(d.Path)
	if err != nil {
		return errors.Wrap(err, "open the pool's disk")
	}
	defer root.Close()
	var label [256]byte
	copy(label[:], sealedLabel)
	// All that the label vouches for goes first, and the label must not stay in the device's cache.
	if err = unix.Syncfs(int(root.Fd())); err == nil {
		err = ioctl(root, setLabel, unsafe.Pointer(&label))
	}
	if err == nil {
		err = flush(d.device)
	}
	d.sealed = err == nil
	return errors.Wrap(err, "label the pool's disk")
}

func flush(device string) error {
	file, err := os.Open(device)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

// Room returns how much the filesystem can promise to volumes.
func (d *Disk) Room() (int64, error) {
	var usage unix.Statfs_t
	err := unix.Statfs(d.Path, &usage)
	size := int64(usage.Blocks) * usage.Bsize
	return size - size/reservedPart - fixedReserve, errors.Wrap(err, "examine the pool's disk")
}

// Grow is part of serverapi.Pool.
func (d *Disk) Grow(_ context.Context, room int64) error {
	d.growing.Lock()
	defer d.growing.Unlock()
	// An image gets no more until the filesystem has taken up the last.
	if err := d.takeUp(0); err != nil || d.image == nil {
		return err
	}
	has, err := d.Room()
	if err != nil || has >= room {
		return err
	}
	return d.takeUp((room - has) * (reservedPart + 2) / reservedPart)
}

func (d *Disk) takeUp(moreImage int64) error {
	if d.image != nil {
		if err := d.image.grow(moreImage); err != nil {
			return err
		}
	}
	return errors.Wrap(d.fillDevice(), "grow the pool's filesystem")
}

// fillDevice does without xfs_growfs, which goes by the first mount on a path, and so takes the size of the backend's device for an image's.
func (d *Disk) fillDevice() error {
	device, err := os.Open(d.device)
	if err != nil {
		return err
	}
	defer device.Close()
	size, err := device.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	root, err := os.Open(d.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	request := struct {
		blocks       uint64
		inodePercent uint32
	}{uint64(size) / sectorSize, inodePercent}
	return ioctl(root, growData, unsafe.Pointer(&request))
}

// Close unmounts the filesystem once its last file is closed.
func (d *Disk) Close() error {
	err := unix.Unmount(d.Path, unix.MNT_DETACH)
	if d.image != nil {
		err = cmp.Or(err, d.image.file.Close())
	}
	return errors.Wrap(err, "unmount the pool's disk")
}
