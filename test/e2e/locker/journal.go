package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// startJournal opens root's file "kept" and its directory "tree", for good. Each step
// appends the next number with fsync, and checks that those two read as they first did.
func startJournal(root string) (step func(*os.File) error, err error) {
	// O_DIRECT, or the client's cache would answer for the server.
	kept, err := os.OpenFile(filepath.Join(root, "kept"), os.O_RDONLY|unix.O_DIRECT, 0)
	if err != nil {
		return nil, err
	}
	tree, err := os.Open(filepath.Join(root, "tree"))
	if err != nil {
		return nil, err
	}
	first, err := reread(kept, tree)
	if err != nil {
		return nil, err
	}
	records := 0
	return func(journal *os.File) error {
		records++
		if _, err := fmt.Fprintln(journal, records); err != nil {
			return err
		}
		if err := journal.Sync(); err != nil {
			return err
		}
		now, err := reread(kept, tree)
		if err == nil && now != first {
			return errors.Errorf("read %q, and at first %q", now, first)
		}
		return err
	}, nil
}

func reread(file, directory *os.File) (string, error) {
	for _, open := range []*os.File{file, directory} {
		if _, err := open.Seek(0, io.SeekStart); err != nil {
			return "", err
		}
	}
	text, err := io.ReadAll(file)
	if err != nil {
		return "", err
	}
	// A listing may come from the cache, whereas this sends the directory's handle to the server.
	var status unix.Statx_t
	if err := unix.Statx(int(directory.Fd()), "", unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, &status); err != nil {
		return "", errors.Wrapf(err, "stat %s", directory.Name())
	}
	names, err := directory.Readdirnames(0)
	slices.Sort(names)
	return fmt.Sprintln(string(text), status.Ino, names), err
}
