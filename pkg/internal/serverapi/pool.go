package serverapi

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/pkg/errors"
)

// Pool is what the daemon can ask of a server that holds many volumes. Every call can be repeated, and is durable once it returns.
type Pool interface {
	// Create makes a volume's directory and exports it. It leaves one that exists as it is.
	Create(ctx context.Context, directory Directory) error
	// Update changes one. It never makes one, so a volume that is lost is not replaced by an empty one.
	Update(ctx context.Context, directory Directory) error
	// Remove is the only way in which a directory goes. Its room is free once its files have been purged.
	Remove(ctx context.Context, identity string) error
	Read(ctx context.Context, identity string) (Directory, error)
	List(ctx context.Context) (Contents, error)
	// Grow takes up what the disk has gained. An image grows to the given size.
	Grow(ctx context.Context, size int64) error
}

// Directory is one volume of a pool. Clients mount it as /<Identity>.
type Directory struct {
	Identity    string      `json:"identity"`
	Size        int64       `json:"size"`
	Permissions Permissions `json:"permissions,omitzero"`
	// Record is the daemon's own, and lets it make the volume's PV again from the disk alone.
	Record json.RawMessage `json:"record,omitempty"`
}

// Contents is all that a pool holds.
type Contents struct {
	// Room is what the pool can promise in all. Promised sums the Cost of its directories, with those that are being purged.
	Room        int64   `json:"room"`
	Promised    int64   `json:"promised"`
	Directories []Usage `json:"directories"`
}

// Usage is how full a directory is.
type Usage struct {
	Identity   string `json:"identity"`
	Size       int64  `json:"size"`
	BytesUsed  uint64 `json:"bytesUsed"`
	InodesUsed uint64 `json:"inodesUsed"`
	// Damage says why the directory is kept, but not served. An Update mends a manifest.
	Damage string `json:"damage,omitempty"`
}

// The limits of a pool. XFS needs MinPoolSize, with room for what a filesystem below an image takes.
const (
	MinPoolSize      = 512 << 20
	MaxDirectories   = 1000
	MinDirectorySize = 1 << 20
	MaxSize          = 1 << 50
	// MaxRecord lets an order fit maxRequest.
	MaxRecord = 8 << 10
)

// InodeSize is what each file costs a pool besides its volume's bytes.
const InodeSize = 512

var (
	// ErrNoRoom means that the pool has promised too much, by bytes or by MaxDirectories.
	ErrNoRoom = errors.New("the pool has no room")
	// ErrNoDirectory means that the pool does not hold the volume.
	ErrNoDirectory = errors.New("the pool has no such volume")
)

// Inodes returns how many files a volume of some size may have: no fewer than on an ext4 disk of that size.
func Inodes(size int64) int64 { return max(size>>14, min(size, 512<<20)>>12) }

// Cost returns what a volume takes of a pool's room. Quotas count neither inodes nor the manifest.
func Cost(size int64) int64 { return size + Inodes(size)*InodeSize + 4*MaxRecord }

// Check refuses a directory that no pool could hold.
func (d Directory) Check() error {
	switch {
	case !IsIdentity(d.Identity):
		return errors.Errorf("%.40q is not a volume's identity: give a UUID in lower case", d.Identity)
	case d.Size < MinDirectorySize || d.Size > MaxSize:
		return errors.Errorf("a volume in a pool cannot have %d bytes: ask for 1Mi to 1Pi", d.Size)
	case len(d.Record) > MaxRecord:
		return errors.Errorf("the volume's record has %d bytes, and a pool keeps %d: remove labels or annotations from its PV", len(d.Record), MaxRecord)
	case d.Permissions.Mode != "":
		_, err := ParseMode(d.Permissions.Mode)
		return err
	}
	return nil
}

// JSON has no escapes for HTML, which could take a record past its limit.
func (d Directory) JSON() ([]byte, error) {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(d)
	return content.Bytes(), errors.WithStack(err)
}

// IsIdentity reports whether a text is a UUID, and so safe as a file's name and in an exports line.
func IsIdentity(text string) bool { return uuidPattern.MatchString(text) }
