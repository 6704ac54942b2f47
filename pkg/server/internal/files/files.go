// Package files reads and writes the server's own files on a disk. It follows no link, and outlasts a power cut.
package files

import (
	"cmp"
	"io"
	"io/fs"
	"os"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// ErrWrongType marks a link, or anything else, in the place of one of our files or directories.
var ErrWrongType = errors.New("wrong type of file")

// RequireType fails for a link, too.
func RequireType(root *os.Root, name string, want fs.FileMode) error {
	info, err := root.Lstat(name)
	if err == nil && info.Mode().Type() != want {
		return errors.Wrap(ErrWrongType, name)
	}
	return err
}

// OpenDirectory opens each name inside the one before it, following no link.
func OpenDirectory(parent *os.Root, create bool, name string, below ...string) (*os.Root, error) {
	if create {
		if err := parent.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	if err := RequireType(parent, name, fs.ModeDir); err != nil {
		return nil, err
	}
	directory, err := parent.OpenRoot(name)
	if err != nil || len(below) == 0 {
		return directory, err
	}
	defer directory.Close()
	return OpenDirectory(directory, create, below[0], below[1:]...)
}

// Read reads at most limit bytes of a regular file.
func Read(root *os.Root, name string, limit int64) ([]byte, error) {
	if err := RequireType(root, name, 0); err != nil {
		return nil, err
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Create makes a new file, so that it never writes through a link of either kind.
func Create(root *os.Root, name string, content []byte) error {
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = root.Remove(name)
	}
	return err
}

// Replace leaves the old content or the new, wherever the power fails.
func Replace(root *os.Root, name string, content []byte) error {
	if err := Create(root, name+".new", content); err != nil {
		return err
	}
	if err := root.Rename(name+".new", name); err != nil {
		return err
	}
	return SyncDirectory(root, ".")
}

// SyncDirectory makes the names in a directory durable.
func SyncDirectory(root *os.Root, name string) error {
	directory, err := root.Open(name)
	if err != nil {
		return err
	}
	defer directory.Close()
	if err := directory.Sync(); err != nil {
		return err
	}
	// XFS finds nothing to flush, and succeeds, if it has just shut down and dropped the change.
	_, err = directory.Stat()
	return err
}

// EachEntry reads in batches, since a user's directory can outgrow the pod's memory.
func EachEntry(root *os.Root, visit func(name string) error) error {
	directory, err := root.Open(".")
	if err != nil {
		return err
	}
	defer directory.Close()
	return EachName(directory, visit)
}

// EachName is EachEntry for a directory that has just been opened.
func EachName(directory *os.File, visit func(name string) error) error {
	for {
		names, err := directory.Readdirnames(256)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := visit(name); err != nil {
				return err
			}
		}
	}
}

// IsFull reports whether the disk, or a quota, has no room.
func IsFull(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT)
}
