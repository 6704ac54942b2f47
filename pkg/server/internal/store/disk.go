// Package store keeps a volume's disk: its lock, layout, identity, permissions
// and client records. But for the records' slots, it touches the disk only while nothing
// is served, so a path that it has checked cannot be swapped for a link.
package store

import (
	"context"
	"os"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

// Disk is a locked disk.
type Disk struct {
	root *os.Root
	lock *os.File
	// current is the state of a disk that has been prepared.
	current state
}

// RequireMount refuses a directory of the container itself, whose contents would end with the pod.
func RequireMount(path string) error {
	var status unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, 0, &status)
	// Before Linux 5.8 the kernel does not say.
	plainDirectory := status.Attributes_mask&^status.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
	if errors.Is(err, unix.ENOENT) || plainDirectory {
		return errors.Errorf("no disk is mounted at %s: mount the backend claim there in the server's pod", path)
	}
	return nil
}

// Lock takes the disk for this server, waiting a while for another to let go.
// The lock is on the root directory, so it needs no space and no tenant can
// remove it. It ends with the process, and excludes only servers on this node.
func Lock(ctx context.Context, path string, patience time.Duration) (*Disk, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, errors.Wrap(err, "open the disk")
	}
	lock, err := root.Open(".")
	if err != nil {
		_ = root.Close()
		return nil, errors.Wrap(err, "open the disk")
	}
	d := &Disk{root: root, lock: lock}
	if err := files.Lock(ctx, lock, patience); err != nil {
		d.release()
		return nil, err
	}
	return d, nil
}

// Prepare confirms that this is the volume's disk, initialising a blank one if
// that is granted, and applies any new permissions. A disk that it refuses is left untouched.
func (d *Disk) Prepare(ctx context.Context, config serverapi.Config, grant Grant) error {
	if err := d.claimCopy(ctx, config, grant); err != nil {
		return err
	}
	var current state
	var err error
	if config.Layout.HasDataDirectory() {
		current, err = d.confirmDataLayout(ctx, config, grant)
	} else {
		current, err = d.confirmRootLayout(ctx, config, grant)
	}
	if err != nil {
		return err
	}
	d.current = current
	return d.updatePermissions(ctx, config, current)
}

// Close writes out whatever an async export still holds in memory, then unlocks the disk.
func (d *Disk) Close() error {
	defer d.release()
	if d.current.Layout == serverapi.LayoutRoot {
		d.keepRootState()
	}
	return d.Flush()
}

// Flush returns once the disk has all that was written to it.
func (d *Disk) Flush() error {
	return errors.Wrap(unix.Syncfs(int(d.lock.Fd())), "flush the disk; check the backend's health")
}

// release ignores errors: neither descriptor was written to.
func (d *Disk) release() {
	_ = d.root.Close()
	_ = d.lock.Close()
}
