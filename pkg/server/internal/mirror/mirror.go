// Package mirror copies a tree that is being changed, so that the copy shows one instant. No tool does that with shared blocks.
//
// Each pass copies what has a ctime after its directory's last visit. A pass that finds nothing proves the copy: every file
// was unchanged from its last visit to this one, and so all were as they are copied at the moment between the two passes.
package mirror

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

const (
	// maxDepth bounds the directories that are open at once.
	maxDepth = 2048
	// tick is the longest that Linux gives two changes the same time.
	tick = 10 * time.Millisecond
)

// ErrChanging means that even the last pass found changes.
var ErrChanging = errors.New("the files keep changing")

// Mirror is a copy, and what is known of it. It follows no link in the source, whatever is renamed there.
type Mirror struct {
	from, to, links string
	clone           func(to, from *os.File) error
	began           time.Time
	// visits has each directory of the copy, by its inode.
	visits  map[uint64]visit
	changed bool
}

type visit struct {
	source uint64
	at     time.Time
}

// New takes two empty directories: one for the copy, and one in which it may keep links until it is done.
func New(from, to, links string, clone func(to, from *os.File) error) *Mirror {
	return &Mirror{from: from, to: to, links: links, clone: clone, began: time.Now(), visits: map[uint64]visit{}}
}

// Settle returns nil once a pass has found no change. It can be called again.
func (m *Mirror) Settle(ctx context.Context, passes int) error {
	for range passes {
		// Or what has just been changed would count as changed in the next pass too.
		time.Sleep(2 * tick)
		m.changed = false
		if _, err := m.syncDirectory(ctx, m.from, m.to, 0); err != nil {
			return err
		}
		if now := time.Now(); now.Sub(m.began)-now.Round(0).Sub(m.began) > tick {
			return errors.New("the node's clock was set back, which could hide a change")
		}
		if !m.changed {
			return nil
		}
	}
	return ErrChanging
}

// in names an entry of a directory that is open, wherever that is by now.
func in(directory *os.File, name string) string {
	return fmt.Sprint("/proc/self/fd/", directory.Fd(), "/", name)
}

func open(path string, flags int) (file *os.File, status unix.Stat_t, err error) {
	descriptor, err := unix.Open(path, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC|unix.O_NOATIME|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, status, err
	}
	if err = unix.Fstat(descriptor, &status); err != nil {
		_ = unix.Close(descriptor)
		return nil, status, err
	}
	return os.NewFile(uintptr(descriptor), path), status, nil
}

// wasReplaced reports whether an error comes of a change to an entry since it was looked at. The next pass then finds that change.
func wasReplaced(err error) bool {
	// A name that is made again during a listing may be listed twice.
	return errors.Is(err, unix.EEXIST) || errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENXIO)
}

// isNewer passes over a time in the future, which a wrong clock has left.
func isNewer(status *unix.Stat_t, last visit) bool {
	changed := time.Unix(status.Ctim.Unix())
	return last.at.IsZero() || (!changed.Before(last.at) && time.Until(changed) < time.Second)
}

// syncDirectory reports whether it had to replace the copy's directory.
func (m *Mirror) syncDirectory(ctx context.Context, fromPath, toPath string, depth int) (replaced bool, err error) {
	if depth > maxDepth {
		return false, errors.Errorf("the volume has directories that are nested more than %d deep: remove them", maxDepth)
	}
	began := time.Now().Add(-tick).Round(0)
	from, source, err := open(fromPath, unix.O_DIRECTORY)
	if wasReplaced(err) && depth > 0 {
		return true, os.RemoveAll(toPath)
	} else if err != nil {
		return false, err
	}
	defer from.Close()
	to, inode, last, err := m.directoryFor(source.Ino, toPath, depth)
	if err != nil {
		return false, err
	}
	defer to.Close()
	var dirty bool
	err = files.EachName(from, func(name string) error {
		replaced, err := m.syncEntry(ctx, from, to, name, last, depth)
		dirty = dirty || replaced
		return err
	})
	// Only now: had an entry left during the visit, a change to it would have gone unseen.
	if err := unix.Fstat(int(from.Fd()), &source); err != nil || source.Nlink == 0 {
		return true, cmp.Or(err, os.RemoveAll(toPath))
	}
	if m.visits[inode] = (visit{source.Ino, began}); err != nil || (!dirty && !isNewer(&source, last)) {
		return false, err
	}
	m.changed = true
	if err := prune(from, to); err != nil {
		return false, err
	}
	return last.at.IsZero(), copyAttributes(in(from, "."), in(to, "."), &source)
}

// directoryFor opens the copy of a directory, and starts afresh where the copy has anything else by that name.
func (m *Mirror) directoryFor(source uint64, path string, depth int) (to *os.File, inode uint64, last visit, err error) {
	to, own, err := open(path, unix.O_DIRECTORY)
	if last = m.visits[own.Ino]; depth == 0 || (err == nil && last.source == source) {
		return to, own.Ino, last, err
	}
	if err == nil {
		_ = to.Close()
	}
	if err = os.RemoveAll(path); err == nil {
		err = unix.Mkdir(path, 0o700)
	}
	if err == nil {
		to, own, err = open(path, unix.O_DIRECTORY)
	}
	return to, own.Ino, visit{}, err
}

func (m *Mirror) syncEntry(ctx context.Context, from, to *os.File, name string, last visit, depth int) (replaced bool, err error) {
	var source unix.Stat_t
	switch err := unix.Fstatat(int(from.Fd()), name, &source, unix.AT_SYMLINK_NOFOLLOW); {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case wasReplaced(err):
		return true, os.RemoveAll(in(to, name))
	case err != nil:
		return false, err
	case source.Mode&unix.S_IFMT == unix.S_IFDIR:
		return m.syncDirectory(ctx, in(from, name), in(to, name), depth+1)
	case !isNewer(&source, last):
		return false, nil
	}
	if !last.at.IsZero() {
		if err := os.RemoveAll(in(to, name)); err != nil {
			return true, err
		}
	}
	if err := m.copyFile(in(from, name), in(to, name), &source); !wasReplaced(err) {
		return true, errors.Wrapf(err, "copy %.100q", name)
	}
	return true, os.RemoveAll(in(to, name))
}

// prune removes from a copy what its source no longer has.
func prune(from, to *os.File) error {
	return files.EachName(to, func(name string) error {
		err := unix.Fstatat(int(from.Fd()), name, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW)
		if wasReplaced(err) {
			return os.RemoveAll(in(to, name))
		}
		return err
	})
}
