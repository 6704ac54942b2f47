package mounts

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/pkg/errors"
)

// ErrGroupKept means that a directory was left as it was. The error goes on with the reason.
var ErrGroupKept = errors.New("the volume's root directory keeps its group and mode")

// ShareWithGroup lets a group write in a directory, and gives it the new files there. It touches nothing below, and takes nobody's access away.
func ShareWithGroup(path string, group int) error {
	// Opening it fetches fresh attributes, as another node may have changed them.
	directory, err := os.Open(path)
	if err != nil {
		return unlessDenied(err)
	}
	defer directory.Close()
	info, err := directory.Stat()
	if err != nil {
		return unlessDenied(err)
	}
	stat, _ := info.Sys().(*syscall.Stat_t)
	mode := info.Mode()
	if int(stat.Gid) != group {
		// The present group's members would be left with everyone's rights, or would no longer share each other's new files.
		if ofGroup, ofOthers := mode>>3&0o7, mode&0o7; ofGroup&^ofOthers != 0 || (mode&fs.ModeSetgid != 0 && stat.Gid != 0) {
			return fmt.Errorf("%w, because group %d would lose its access. Add that group to the pod's supplementalGroups, or run chgrp on the root directory", ErrGroupKept, stat.Gid)
		}
		if err := directory.Chown(-1, group); err != nil {
			return unlessDenied(err)
		}
	}
	if wanted := mode | fs.ModeSetgid | 0o070; wanted != mode {
		return unlessDenied(directory.Chmod(wanted))
	}
	return nil
}

// sampleSize keeps a pod's start quick, however many files there are.
const sampleSize = 32

// ClosedTo looks at a few entries of a directory, and returns one that a group neither has nor may write to, with its owner. The name is "" for none.
func ClosedTo(path string, group uint32) (name string, owner uint32) {
	directory, err := os.Open(path)
	if err != nil {
		return "", 0
	}
	defer directory.Close()
	entries, _ := directory.Readdir(sampleSize) // Those that could be read will do.
	for _, entry := range entries {
		// A disk that is exported whole shows the last two.
		if stat, _ := entry.Sys().(*syscall.Stat_t); stat.Gid != group && entry.Mode()&0o002 == 0 && entry.Name() != "lost+found" && entry.Name() != ".nfsrwx" {
			return entry.Name(), stat.Uid
		}
	}
	return "", 0
}

func unlessDenied(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return fmt.Errorf("%w, because the server does not let nodes change them. Under rootSquash, set the class's gid and mode instead", ErrGroupKept)
	}
	return errors.Wrap(err, "apply fsGroup")
}
