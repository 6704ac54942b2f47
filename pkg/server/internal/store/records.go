package store

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// maxRecordSize is room for tens of thousands of clients.
const maxRecordSize = 8 << 20

// Records is the directory in which an engine notes the clients that may
// reclaim their locks after a restart.
type Records struct {
	disk      *Disk
	name      string
	directory string
	inMemory  bool
	// tree allows directories and links among the records.
	tree bool
}

// Records returns an engine's directory on the disk. If the disk has no room,
// it moves the records to the directory memory, and Save brings them back.
func (d *Disk) Records(name, memory string) (*Records, error) {
	return d.place(&Records{disk: d, name: name}, memory)
}

// RecordTree is Records for an engine that keeps directories and links.
func (d *Disk) RecordTree(name, memory string) (*Records, error) {
	return d.place(&Records{disk: d, name: name, tree: true}, memory)
}

func (d *Disk) place(records *Records, memory string) (*Records, error) {
	stored, err := records.openStored()
	if err == nil {
		defer stored.Close()
		if d.hasRoom() {
			records.directory = filepath.Join(d.root.Name(), stateDirectory, records.name)
			return records, nil
		}
	}

	klog.ErrorS(nil, "The disk cannot take the client records; until the next start, a crash would cost clients their locks", "cause", err)
	records.directory, records.inMemory = memory, true
	if err := os.MkdirAll(memory, 0o700); err != nil {
		return nil, errors.Wrap(err, "make a directory for client records")
	}
	if err := records.Discard(); err != nil || stored == nil {
		return records, err
	}
	// Moved, not copied: outdated records could give a client back a lock that another has held since.
	if err := records.with(func(held *os.Root) error { return moveFiles(stored, held) }); err != nil {
		klog.ErrorS(nil, "Cannot take the client records off the disk", "cause", err.Error())
	}
	return records, nil
}

// openStored leaves, unless it is a tree, only plain files that the engine, which has no capabilities, can write.
func (r *Records) openStored() (*os.Root, error) {
	directory, err := openDirectory(r.disk.root, true, stateDirectory, r.name)
	if err != nil || r.tree {
		return directory, err
	}
	own := func(name string, mode os.FileMode) error {
		return cmp.Or(directory.Lchown(name, os.Geteuid(), -1), directory.Chmod(name, mode))
	}
	err = cmp.Or(own(".", 0o700), eachEntry(directory, func(name string) error {
		if info, err := directory.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxRecordSize {
			return directory.Remove(name)
		}
		return own(name, 0o600)
	}))
	if err != nil {
		_ = directory.Close()
		return nil, err
	}
	return directory, nil
}

// Directory returns the path for the engine to use.
func (r *Records) Directory() string { return r.directory }

// Discard empties the directory.
func (r *Records) Discard() error {
	err := r.with(func(held *os.Root) error { return eachEntry(held, held.RemoveAll) })
	return errors.Wrap(err, "discard the client records")
}

// Save puts records that were in memory back on the disk, if it has room by now. The engine must have stopped.
func (r *Records) Save() {
	if !r.inMemory {
		return
	}
	stored, err := r.openStored()
	if err == nil {
		defer stored.Close()
		err = r.with(func(held *os.Root) error { return moveFiles(held, stored) })
	}
	if err != nil {
		klog.ErrorS(nil, "Cannot save the client records; clients cannot reclaim their locks", "cause", err.Error())
	}
}

func (r *Records) with(use func(*os.Root) error) error {
	held, err := os.OpenRoot(r.directory)
	if err != nil {
		return err
	}
	defer held.Close()
	return use(held)
}

func moveFiles(from, to *os.Root) error {
	err := eachEntry(from, func(name string) error {
		err := copyEntry(from, to, name)
		return cmp.Or(from.RemoveAll(name), err)
	})
	return cmp.Or(err, syncDirectory(from, "."))
}

func copyEntry(from, to *os.Root, name string) error {
	if target, err := from.Readlink(name); err == nil {
		return to.Symlink(target, name)
	}
	if source, err := openDirectory(from, false, name); err == nil {
		defer source.Close()
		copied, err := openDirectory(to, true, name)
		if err != nil {
			return err
		}
		defer copied.Close()
		return moveFiles(source, copied)
	}
	content, err := readFile(from, name, maxRecordSize)
	if err != nil {
		return err
	}
	return replaceFile(to, name, content)
}

// IsFirstNoticeOf reports whether this is the first start to hear of a dead client. By a later one, its node may have a live one.
func (d *Disk) IsFirstNoticeOf(dead serverapi.DeadClient) bool {
	directory, err := openDirectory(d.root, true, stateDirectory)
	if err != nil {
		return false
	}
	defer directory.Close()
	known, _ := readFile(directory, serverapi.DeadClientFile, maxStateSize)
	return string(known) != dead.String() && replaceFile(directory, serverapi.DeadClientFile, []byte(dead.String())) == nil
}
