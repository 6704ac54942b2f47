package store

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path"
	"runtime/debug"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

const (
	// saveInterval is shorter than the time from a mount, which makes a client's record, to the start of its pod.
	saveInterval = 200 * time.Millisecond
	// checkInterval is how soon saved records return after a client of a root-layout disk has removed them.
	checkInterval = 10 * time.Second
	// lastingFailures is how many saves in a row must fail before that is logged.
	lastingFailures = 5
)

// Format 1 kept the records in these directories, beside a reserve of space for them.
const kernelRecords, ganeshaRecords, reserveDirectory = "nfsdcld", "ganesha", "reserve"

// Records is the directory in which an engine notes the clients that may reclaim their locks after a restart.
// It is in memory, so that a full disk cannot refuse a record. Each change is saved over a slot: space that the disk has given already.
type Records struct {
	slots     slots
	directory string
	// format1 is the engine's directory on a disk of format 1.
	format1 string
	saved   []byte
	// stop is nil until Keep, and done is closed after the last save.
	stop, done chan struct{}
}

// OpenRecords loads the saved records into a directory in memory. Records that cannot be read cost the clients their locks, never their files.
func (d *Disk) OpenRecords(config serverapi.Config, memory string) (*Records, error) {
	r := &Records{slots: slots{disk: d.root, identity: config.Identity, lease: config.Lease}, directory: memory, format1: kernelRecords}
	if config.Ganesha {
		r.format1 = ganeshaRecords
	}
	if err := r.Discard(); err != nil {
		return nil, err
	}
	if err := r.load(); err != nil {
		klog.ErrorS(nil, "Discarding unreadable client records; clients cannot reclaim their locks", "cause", err.Error())
		if err := r.Discard(); err != nil {
			return nil, err
		}
	}
	// Before any client can fill the disk.
	if err := cmp.Or(removeFromState(d.root, reserveDirectory), r.slots.allocate()); err != nil {
		klog.ErrorS(nil, "Cannot set space aside for the client records", "cause", err.Error())
	}
	return r, nil
}

// LeaveRecords saves a directory of records for the next server, on a disk that a server with none of its own has.
func LeaveRecords(path, identity string, lease time.Duration, directory string) error {
	disk, err := os.OpenRoot(path)
	if err != nil {
		return errors.Wrap(err, "open the disk")
	}
	defer disk.Close()
	r := &Records{slots: slots{disk: disk, identity: identity, lease: lease}, directory: directory, format1: kernelRecords}
	r.slots.newest()
	return errors.Wrap(r.save(), "save the client records, which takes half a mebibyte of the disk")
}

// load prefers the directory of format 1. We remove it once we serve, so if it is there, an earlier release has served since.
func (r *Records) load() error {
	archive := r.slots.newest()
	if directory, err := files.OpenDirectory(r.slots.disk, false, stateDirectory, r.format1); err == nil {
		defer directory.Close()
		if archive, err = pack(directory); err != nil {
			return err
		}
	}
	return unpack(archive, r.directory)
}

// Grace returns the grace period for this start. A client that still goes by a longer lease takes that long to notice the restart.
// Call it before Keep.
func (r *Records) Grace(configured, longest time.Duration) time.Duration {
	if r.slots.savedLease > r.slots.lease {
		return max(configured, min(r.slots.savedLease, longest))
	}
	return configured
}

// Directory returns the path for the engine to use.
func (r *Records) Directory() string { return r.directory }

// Discard empties the directory.
func (r *Records) Discard() error {
	return errors.Wrap(cmp.Or(os.RemoveAll(r.directory), os.MkdirAll(r.directory, 0o700)), "empty the directory of client records")
}

// Keep saves each change until Close. A server that never gets this far leaves the disk's records as they were.
func (r *Records) Keep() {
	r.stop, r.done = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(r.done)
		failures := 0
		for checked, last := time.Now(), false; ; {
			if last || time.Since(checked) > checkInterval {
				checked = time.Now()
				r.check()
			}
			// A record that changes while it is read fails a single try.
			if err := r.save(); err == nil {
				failures = 0
			} else if failures++; failures == lastingFailures || last {
				klog.ErrorS(nil, "Cannot save the client records; a new client could not reclaim its locks", "cause", err.Error())
			}
			if last {
				return
			}
			select {
			case <-r.stop:
				last = true
			case <-time.After(saveInterval):
			}
		}
	}()
}

// Close saves the records for the last time. The engine must have stopped.
func (r *Records) Close() {
	if r.stop != nil {
		close(r.stop)
		<-r.done
	}
}

// check has the records saved again if a client has changed the slots, or brought a directory of format 1 back from a backup.
func (r *Records) check() {
	r.saved = r.slots.newest()
	if files.RequireType(r.slots.disk, path.Join(stateDirectory, r.format1), fs.ModeDir) == nil {
		r.saved = nil
	}
}

func (r *Records) save() error {
	directory, err := os.OpenRoot(r.directory)
	if err != nil {
		return err
	}
	defer directory.Close()
	archive, err := pack(directory)
	if err != nil || bytes.Equal(archive, r.saved) {
		return err
	}
	// Two equal readings are one moment's state, from which the engine recovers as from a crash.
	if again, err := pack(directory); err != nil || !bytes.Equal(again, archive) {
		return err
	}
	if err := r.slots.write(archive); err != nil {
		return err
	}
	r.saved = archive
	// Compressing took a megabyte or two, which an idle server would be slow to give back.
	debug.FreeOSMemory()
	return removeFromState(r.slots.disk, r.format1)
}

// IsFirstNoticeOf reports whether this is the first start to hear of a dead client. By a later one, its node may have a live one.
func (d *Disk) IsFirstNoticeOf(dead serverapi.DeadClient) bool {
	directory, err := files.OpenDirectory(d.root, true, stateDirectory)
	if err != nil {
		return false
	}
	defer directory.Close()
	known, _ := files.Read(directory, serverapi.DeadClientFile, maxStateSize)
	return string(known) != dead.String() && files.Replace(directory, serverapi.DeadClientFile, []byte(dead.String())) == nil
}

func removeFromState(disk *os.Root, name string) error {
	directory, err := files.OpenDirectory(disk, true, stateDirectory)
	if err != nil {
		return err
	}
	defer directory.Close()
	return cmp.Or(directory.RemoveAll(name), files.SyncDirectory(directory, "."))
}
