// Package sockets lists and ends this node's TCP connections, those of the kernel's NFS client among them.
package sockets

import (
	"context"
	"encoding/binary"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/mdlayher/netlink"
	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/node/internal/guard"
)

const (
	dialTimeout = time.Second
	// A lossy network costs a connection a retransmission or two in a row. An attempt to connect repeats only after a second.
	lostSegments, lostAttempts = 3, 1

	established, connecting = unix.BPF_TCP_ESTABLISHED, unix.BPF_TCP_SYN_SENT
)

// These three are inet_diag_sockid, inet_diag_req_v2 and the start of inet_diag_msg, as sock_diag(7) describes them.
type (
	socketID struct {
		SourcePort, Port [2]byte
		Source, Address  [16]byte
		Interface        uint32
		Cookie           [2]uint32
	}
	request struct {
		Family, Protocol, Extensions, _ uint8
		States                          uint32
		ID                              socketID
	}
	reply struct {
		Family, State, Timer, Retransmissions uint8
		ID                                    socketID
	}
)

// Connection is one that is established, or on its way there.
type Connection struct{ reply reply }

// Peer is the address that was dialled, or the one that a socket load balancer has put in its place.
func (c Connection) Peer() netip.AddrPort {
	id := c.reply.ID
	address := netip.AddrFrom16(id.Address)
	if c.reply.Family == unix.AF_INET {
		address = netip.AddrFrom4([4]byte(id.Address[:4]))
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(id.Port[:]))
}

// ID is the same for as long as the socket lasts. The NFS client takes a new one for each attempt to connect.
type ID struct{ id socketID }

// ID tells this connection from all others.
func (c Connection) ID() ID { return ID{c.reply.ID} }

// Works reports whether the peer has acknowledged what was sent.
func (c Connection) Works() bool { return c.reply.State == established && !c.Unanswered() }

// Unanswered reports whether the node keeps sending the same to no avail.
func (c Connection) Unanswered() bool {
	return c.reply.Retransmissions >= lostSegments || (c.reply.State == connecting && c.reply.Retransmissions >= lostAttempts)
}

// End resets the connection. The NFS client then makes a new one, and sends its requests again.
func (c Connection) End() error {
	_, err := exchange(unix.SOCK_DESTROY, netlink.Acknowledge, request{Family: c.reply.Family, ID: c.reply.ID})
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return errors.Wrapf(err, "end the connection to %s, which takes a kernel with CONFIG_INET_DIAG_DESTROY", c.Peer())
}

// ToPort returns the connections to a port of any address.
func ToPort(port uint16) ([]Connection, error) {
	var all []Connection
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		query := request{Family: family, States: 1<<established | 1<<connecting}
		binary.BigEndian.PutUint16(query.ID.Port[:], port)
		messages, err := exchange(unix.SOCK_DIAG_BY_FAMILY, netlink.Dump, query)
		if err != nil {
			return nil, errors.Wrap(err, "list the node's connections")
		}
		for _, message := range messages {
			var c Connection
			if _, err := binary.Decode(message.Data, binary.NativeEndian, &c.reply); err != nil {
				return nil, errors.Wrap(err, "read the node's connections")
			}
			all = append(all, c)
		}
	}
	return all, nil
}

func exchange(kind netlink.HeaderType, flags netlink.HeaderFlags, query request) ([]netlink.Message, error) {
	conn, err := netlink.Dial(unix.NETLINK_SOCK_DIAG, nil)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	query.Protocol = unix.IPPROTO_TCP
	data, _ := binary.Append(nil, binary.NativeEndian, query) // A request has a fixed size.
	return conn.Execute(netlink.Message{Header: netlink.Header{Type: kind, Flags: netlink.Request | flags}, Data: data})
}

// Dial makes a new connection to a server, and closes it. It returns the connection's Peer, or the server if that cannot be seen.
func Dial(ctx context.Context, server netip.AddrPort) (netip.AddrPort, error) {
	var cookie uint64
	conn, err := (&net.Dialer{Timeout: dialTimeout, Control: func(network, address string, socket syscall.RawConn) error {
		if err := guard.Admitted.Apply(network, address, socket); err != nil {
			return err
		}
		return socket.Control(func(fd uintptr) { cookie, _ = unix.GetsockoptUint64(int(fd), unix.SOL_SOCKET, unix.SO_COOKIE) }) // No socket has 0.
	}}).DialContext(ctx, "tcp", server.String())
	if err != nil {
		return server, errors.WithStack(err)
	}
	defer conn.Close()
	// A load balancer would have getpeername give the server's address.
	connections, _ := ToPort(server.Port())
	for _, c := range connections {
		if c.reply.ID.Cookie == [2]uint32{uint32(cookie), uint32(cookie >> 32)} {
			return c.Peer(), nil
		}
	}
	return server, nil
}
