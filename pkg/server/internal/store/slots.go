package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

// slotSize holds several thousand clients. A larger archive makes its slot grow, if the disk has room.
const slotSize = 256 << 10

const commentFormat = "%d %d"

// slots are two files that take the saved records in turn, so that a power cut during a write leaves the other whole.
// Each starts with a gzip stream, whose name is the volume's identity and whose comment has the number of the write and the server's lease.
type slots struct {
	disk     *os.Root
	identity string
	// count is that of the newest slot.
	count uint64
	// lease is this server's, and savedLease that of the newest slot.
	lease, savedLease time.Duration
}

func (s *slots) allocate() error {
	for slot := range uint64(2) {
		file, err := s.open(slot)
		if err != nil {
			return err
		}
		_ = file.Close() // Nothing was written.
	}
	return nil
}

// open makes the slot anew if it is missing, or is anything but a file of our own.
func (s *slots) open(slot uint64) (*os.File, error) {
	// A client of a root-layout disk can give that name to a file, which is the client's to keep.
	if errors.Is(files.RequireType(s.disk, stateDirectory, fs.ModeDir), files.ErrWrongType) {
		if err := s.disk.Rename(stateDirectory, stateDirectory+"-moved-"+rand.Text()); err != nil {
			return nil, err
		}
	}
	directory, err := files.OpenDirectory(s.disk, true, stateDirectory)
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	if file, err := openPlain(directory, slotName(slot)); err == nil {
		return file, nil
	}
	// Random bytes take space even on a filesystem that compresses.
	filler := make([]byte, slotSize)
	_, _ = rand.Read(filler) // It never fails.
	if err := cmp.Or(directory.RemoveAll(slotName(slot)), files.Create(directory, slotName(slot), filler), files.SyncDirectory(directory, "."), files.SyncDirectory(s.disk, ".")); err != nil {
		return nil, err
	}
	return openPlain(directory, slotName(slot))
}

func slotName(count uint64) string { return fmt.Sprint("clients-", count%2) }

// openPlain is safe while clients can swap the name for a link to a user's file, or for a device.
func openPlain(directory *os.Root, name string) (*os.File, error) {
	parent, err := directory.Open(".")
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	held, err := unix.Openat(int(parent.Fd()), name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(held)
	var status unix.Stat_t
	if err := unix.Fstat(held, &status); err != nil || status.Mode&unix.S_IFMT != unix.S_IFREG || status.Nlink != 1 {
		return nil, cmp.Or(err, files.ErrWrongType)
	}
	return os.OpenFile(fmt.Sprint("/proc/self/fd/", held), os.O_RDWR, 0)
}

func (s *slots) write(archive []byte) error {
	var stream bytes.Buffer
	writer := gzip.NewWriter(&stream)
	writer.Name, writer.Comment = s.identity, fmt.Sprintf(commentFormat, s.count+1, s.lease/time.Second)
	// A buffer takes every write.
	_, _ = writer.Write(archive)
	_ = writer.Close()
	file, err := s.open(s.count + 1)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(stream.Bytes(), 0)
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		s.count++
	}
	return err
}

// newest returns the last archive that was written whole for this volume, or nil.
func (s *slots) newest() (archive []byte) {
	s.count = 0
	directory, err := files.OpenDirectory(s.disk, false, stateDirectory)
	if err != nil {
		return nil
	}
	defer directory.Close()
	for slot := range uint64(2) {
		content, comment := s.read(directory, slotName(slot))
		var count uint64
		var seconds uint16
		if _, err := fmt.Sscanf(comment, commentFormat, &count, &seconds); err == nil && count > s.count {
			archive, s.count, s.savedLease = content, count, time.Duration(seconds)*time.Second
		}
	}
	return archive
}

// read counts a slot that cannot be read as never written.
func (s *slots) read(directory *os.Root, name string) (archive []byte, comment string) {
	file, err := openPlain(directory, name)
	if err != nil {
		return nil, ""
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil || reader.Name != s.identity {
		return nil, ""
	}
	reader.Multistream(false)
	var content boundedBuffer
	if _, err := io.Copy(&content, reader); err != nil {
		return nil, ""
	}
	return content.content, reader.Comment
}
