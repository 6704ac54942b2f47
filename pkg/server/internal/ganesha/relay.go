package ganesha

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/probe"
)

// stranger stands for a client that may not mount. Ganesha refuses it, which says more than a closed connection.
var stranger = netip.MustParseAddr("127.0.21.254")

// standIn returns the address from which Ganesha sees every client of one entry of the exports line.
func standIn(entry int) netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 21, byte(entry + 1)}) }

// relay passes connections on to Ganesha from fixed addresses. Ganesha lets a client reclaim its locks only from the
// address that it had before, and a node's address as a pod sees it changes when the pod moves to or from that node.
type relay struct {
	target  netip.AddrPort
	clients []serverapi.Client
	gate    *gate.Gate
	address net.Addr
	stop    context.CancelFunc
	running sync.WaitGroup

	mutex sync.Mutex
	// sources holds the address that stands for each connection.
	sources map[net.Conn]netip.Addr
}

// startRelay listens on IPv4 and, where the pod has it, IPv6. It runs until close.
func startRelay(ctx context.Context, port int, target netip.AddrPort, clients []serverapi.Client, gate *gate.Gate) (*relay, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint(":", port))
	if err != nil {
		return nil, errors.Wrap(err, "open the NFS port")
	}
	r := &relay{target: target, clients: clients, gate: gate, address: listener.Addr(), sources: map[net.Conn]netip.Addr{}}
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { listener.Close() })
	r.running.Go(func() {
		for ctx.Err() == nil {
			if connection, err := listener.Accept(); err == nil {
				r.running.Go(func() { r.pass(ctx, connection) })
			} else if ctx.Err() == nil {
				klog.ErrorS(err, "Cannot accept a connection")
				time.Sleep(time.Second)
			}
		}
	})
	return r, nil
}

func (r *relay) pass(ctx context.Context, client net.Conn) {
	defer client.Close()
	r.mutex.Lock()
	source := r.sourceFor(remoteOf(client))
	r.sources[client] = source
	r.mutex.Unlock()
	defer func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		delete(r.sources, client)
	}()

	server, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: source.AsSlice()}}).DialContext(ctx, "tcp", r.target.String())
	if err != nil {
		return
	}
	// Either side's end or error closes both, which is how the other learns of it.
	hangUp := func() { client.Close(); server.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	r.running.Go(func() {
		defer hangUp()
		_, _ = io.Copy(server, client)
	})
	_, _ = io.Copy(client, server)
}

func remoteOf(client net.Conn) netip.AddrPort { return client.RemoteAddr().(*net.TCPAddr).AddrPort() }

func (r *relay) review() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for client, source := range r.sources {
		if r.sourceFor(remoteOf(client)) != source {
			client.Close()
		}
	}
}

func (r *relay) sourceFor(remote netip.AddrPort) netip.Addr {
	address := remote.Addr().Unmap().WithZone("")
	if address == probe.Address {
		return address
	}
	entry := slices.IndexFunc(r.clients, func(client serverapi.Client) bool {
		network, _ := client.Network()
		return client.Hosts == "*" || network.Contains(address)
	})
	const firstHighPort = 1024
	if entry < 0 || !r.gate.Admit(address) || (remote.Port() >= firstHighPort && !slices.Contains(r.clients[entry].Options, "insecure")) {
		return stranger
	}
	return standIn(entry)
}

func (r *relay) close() {
	r.stop()
	r.running.Wait()
}
