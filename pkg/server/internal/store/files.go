package store

import (
	"cmp"
	"io"
	"io/fs"
	"os"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// errWrongType marks a link, or anything else, in the place of one of our files or directories.
var errWrongType = errors.New("wrong type of file")

func requireType(root *os.Root, name string, want fs.FileMode) error {
	info, err := root.Lstat(name)
	if err == nil && info.Mode().Type() != want {
		return errors.Wrap(errWrongType, name)
	}
	return err
}

// openDirectory opens each name inside the one before it, following no link.
func openDirectory(parent *os.Root, create bool, name string, below ...string) (*os.Root, error) {
	if create {
		if err := parent.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	if err := requireType(parent, name, fs.ModeDir); err != nil {
		return nil, err
	}
	directory, err := parent.OpenRoot(name)
	if err != nil || len(below) == 0 {
		return directory, err
	}
	defer directory.Close()
	return openDirectory(directory, create, below[0], below[1:]...)
}

// readFile reads at most limit bytes of a regular file.
func readFile(root *os.Root, name string, limit int64) ([]byte, error) {
	if err := requireType(root, name, 0); err != nil {
		return nil, err
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// createFile makes a new file, so that it never writes through a link of either kind.
func createFile(root *os.Root, name string, content []byte) error {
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

// replaceFile leaves the old content or the new, wherever the power fails.
func replaceFile(root *os.Root, name string, content []byte) error {
	if err := createFile(root, name+".new", content); err != nil {
		return err
	}
	if err := root.Rename(name+".new", name); err != nil {
		return err
	}
	return syncDirectory(root, ".")
}

func syncDirectory(root *os.Root, name string) error {
	directory, err := root.Open(name)
	if err != nil {
		return err
	}
	defer directory.Close()
	return directory.Sync()
}

// eachEntry reads in batches, since a user's directory can outgrow the pod's memory.
func eachEntry(root *os.Root, visit func(name string) error) error {
	directory, err := root.Open(".")
	if err != nil {
		return err
	}
	defer directory.Close()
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

func isFull(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT)
}
