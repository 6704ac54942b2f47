package disk

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"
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
}

// Records returns an engine's directory on the disk. If the disk has no room,
// it moves the records to the directory memory, and Save brings them back.
func (d *Disk) Records(name, memory string) (*Records, error) {
	stored, err := d.openRecords(name)
	if err == nil {
		defer stored.Close()
		if d.hasRoom() {
			return &Records{disk: d, name: name, directory: filepath.Join(d.root.Name(), stateDirectory, name)}, nil
		}
	}
	klog.ErrorS(nil, "The disk cannot take the client records; until the next start, a crash would cost clients their locks", "cause", err)
	records := &Records{disk: d, name: name, directory: memory, inMemory: true}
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

// openRecords leaves only plain files that the engine, which has no capabilities, can write.
func (d *Disk) openRecords(name string) (*os.Root, error) {
	directory, err := openDirectory(d.root, true, stateDirectory, name)
	if err != nil {
		return nil, err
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
	err := r.with(func(held *os.Root) error { return eachEntry(held, held.Remove) })
	return errors.Wrap(err, "discard the client records")
}

// Save puts records that were in memory back on the disk, if it has room by now. The engine must have stopped.
func (r *Records) Save() {
	if !r.inMemory {
		return
	}
	stored, err := r.disk.openRecords(r.name)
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
		content, err := readFile(from, name, maxRecordSize)
		if err == nil {
			err = replaceFile(to, name, content)
		}
		return cmp.Or(from.Remove(name), err)
	})
	return cmp.Or(err, syncDirectory(from, "."))
}
