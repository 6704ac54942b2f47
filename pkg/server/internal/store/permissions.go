package store

import (
	"context"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"syscall"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

var specialBits = map[uint32]fs.FileMode{syscall.S_ISUID: fs.ModeSetuid, syscall.S_ISGID: fs.ModeSetgid, syscall.S_ISVTX: fs.ModeSticky}

// change holds the settings that the tree has not had yet. Its zero value changes nothing.
type change struct {
	uid, gid *uint32
	mode     serverapi.Mode
}

func newChange(wanted, applied serverapi.Permissions) (change, error) {
	var c change
	if applied.UID == nil || differs(wanted.UID, *applied.UID) {
		c.uid = wanted.UID
	}
	if applied.GID == nil || differs(wanted.GID, *applied.GID) {
		c.gid = wanted.GID
	}
	if wanted.Mode == "" || wanted.Mode == applied.Mode {
		return c, nil
	}
	var err error
	c.mode, err = serverapi.ParseMode(wanted.Mode)
	return c, err
}

func differs(wanted *uint32, actual uint32) bool { return wanted != nil && *wanted != actual }

// updatePermissions applies each setting once, so that what users change afterwards stays.
func (d *Disk) updatePermissions(ctx context.Context, config serverapi.Config, current state) error {
	next := current
	next.UID, next.GID, next.Mode = config.Permissions.UID, config.Permissions.GID, config.Permissions.Mode
	if reflect.DeepEqual(next, current) {
		return nil
	}
	top, except := serverapi.DataDirectory, []string(nil)
	if config.Layout == serverapi.LayoutRoot {
		top, except = ".", []string{stateDirectory, "lost+found"}
	}
	err := ApplyPermissions(ctx, d.root, top, config.Permissions, serverapi.Permissions{UID: current.UID, GID: current.GID, Mode: current.Mode}, except...)
	if files.IsFull(err) {
		klog.ErrorS(nil, "The disk is too full for the new permissions; the next start tries again", "cause", err.Error())
		return nil
	}
	if err != nil {
		return errors.Wrap(err, "apply the volume's uid, gid and mode; remove them if the backend's filesystem does not allow it")
	}
	// The record must not reach the disk before the changes that it stands for.
	if err := d.Flush(); err != nil {
		return err
	}
	d.current = next
	d.recordState(next)
	return nil
}

// ApplyPermissions gives a tree the settings that it has not had yet, and follows no link.
func ApplyPermissions(ctx context.Context, root *os.Root, top string, wanted, applied serverapi.Permissions, except ...string) error {
	pending, err := newChange(wanted, applied)
	if err != nil || (pending.uid == nil && pending.gid == nil && pending.mode.String() == "") {
		return err
	}
	klog.InfoS("Applying new permissions to every file")
	if err := pending.applyToTree(ctx, root, top, except...); err != nil {
		return err
	}
	return pending.passGroupOn(root, top)
}

// applyToTree changes a directory after its contents, so a root that shows a setting proves a finished walk.
func (c change) applyToTree(ctx context.Context, parent *os.Root, name string, except ...string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	file, err := statEntry(parent, name)
	if err != nil {
		return err
	}
	if file.kind.IsDir() {
		directory, err := parent.OpenRoot(name)
		if err != nil {
			return err
		}
		defer directory.Close()
		err = files.EachEntry(directory, func(entry string) error {
			if slices.Contains(except, entry) {
				return nil
			}
			// A pool's clients go on working meanwhile.
			if err := c.applyToTree(ctx, directory, entry); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return c.applyToEntry(parent, name, file)
}

func (c change) applyToEntry(parent *os.Root, name string, file entry) error {
	if differs(c.uid, file.uid) || differs(c.gid, file.gid) {
		err := parent.Lchown(name, idOrUnchanged(c.uid), idOrUnchanged(c.gid))
		if err != nil {
			return err
		}
		// A new owner costs a file its set-ID bits.
		if file, err = statEntry(parent, name); err != nil {
			return err
		}
	}
	bits := c.mode.Apply(file.bits, file.kind.IsDir())
	if bits == file.bits || file.kind == fs.ModeSymlink {
		return nil
	}
	return chmod(parent, name, bits)
}

// passGroupOn sets the set-group-ID bit of a top directory that only its group may write to, unless the mode clears that bit.
// The kubelet makes a subPath with that directory's mode, and it would belong to root's group.
func (c change) passGroupOn(parent *os.Root, name string) error {
	top, err := statEntry(parent, name)
	bits := top.bits | syscall.S_ISGID
	if err != nil || c.gid == nil || bits&(syscall.S_IWGRP|syscall.S_IWOTH) != syscall.S_IWGRP || c.mode.Apply(bits, true)&syscall.S_ISGID == 0 {
		return err
	}
	return chmod(parent, name, bits)
}

func chmod(parent *os.Root, name string, bits uint32) error {
	mode := fs.FileMode(bits).Perm()
	for bit, flag := range specialBits {
		if bits&bit != 0 {
			mode |= flag
		}
	}
	return parent.Chmod(name, mode)
}

func idOrUnchanged(id *uint32) int {
	if id == nil {
		return -1
	}
	return int(*id)
}

type entry struct {
	kind           fs.FileMode
	uid, gid, bits uint32
}

func statEntry(parent *os.Root, name string) (entry, error) {
	info, err := parent.Lstat(name)
	if err != nil {
		return entry{}, err
	}
	status, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return entry{}, errors.Errorf("%s has no owner", name)
	}
	return entry{kind: info.Mode().Type(), uid: status.Uid, gid: status.Gid, bits: status.Mode &^ syscall.S_IFMT}, nil
}
