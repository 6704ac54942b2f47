// Package probe asks an NFS server for the real export, as a client would. An
// open port or an answer to NULL proves nothing: servers give both with no export.
package probe

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// Address is where probes come from. An engine admits it to the export
// whoever else is admitted. It is not 127.0.0.1, so that a forwarded port
// gets the user's rules and not the probe's.
var Address = netip.AddrFrom4([4]byte{127, 0, 20, 49})

// Probe checks one export.
type Probe struct {
	server     netip.AddrPort
	components []string
	inode      uint64
}

// New returns a probe that expects the server to show the local directory at path.
func New(server netip.AddrPort, path, directory string) (Probe, error) {
	var status unix.Stat_t
	if err := unix.Stat(directory, &status); err != nil {
		return Probe{}, errors.Wrapf(err, "examine %s", directory)
	}
	components := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	return Probe{server: server, components: components, inode: status.Ino}, nil
}

// Run makes one request. It sets up no client state, so it leaves no record
// for a later grace period to wait on, and it is answered during one.
func (p Probe) Run(ctx context.Context) error {
	dialer := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(netip.AddrPortFrom(Address, 0))}
	connection, err := dialer.DialContext(ctx, "tcp", p.server.String())
	if err != nil {
		return errors.Wrap(err, "connect to the NFS server")
	}
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { _ = connection.SetDeadline(time.Now()) })()

	if _, err := connection.Write(encodeRequest(p.components)); err != nil {
		return errors.Wrap(err, "send an NFS request")
	}
	inode, err := decodeReply(connection, len(p.components))
	if err != nil {
		return errors.Wrapf(err, "look up /%s over NFS", strings.Join(p.components, "/"))
	}
	if inode != p.inode {
		return errors.Errorf("the NFS server shows inode %d, not the volume's directory, inode %d", inode, p.inode)
	}
	return nil
}
