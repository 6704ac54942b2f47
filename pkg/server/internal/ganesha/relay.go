package ganesha

import (
	"context"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/crowd"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/probe"
)

// A connection that comes before its node's proof waits up to this long for it, and is then reset. Its client connects again, and sees no error.
// It is never passed on, as only from the proof on does a node keep others that have its address away.
const proofPatience, proofInterval = 5 * time.Second, 100 * time.Millisecond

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
	// proofs says that a client that is not admitted must wait, and never reach Ganesha.
	proofs  bool
	waiting crowd.Crowd
	running sync.WaitGroup

	mutex  sync.Mutex
	routes map[net.Conn]route
}

// route is how a connection is passed on: from the address that stands for a client of one of our ports.
type route struct {
	port   uint16
	source netip.Addr
}

// serve takes the clients of one of the volume's ports from a listener, until ctx ends.
func (r *relay) serve(ctx context.Context, listener net.Listener, port uint16) {
	context.AfterFunc(ctx, func() { listener.Close() })
	r.running.Go(func() {
		for ctx.Err() == nil {
			if client, err := listener.Accept(); err == nil {
				r.running.Go(func() {
					defer client.Close()
					if r.letIn(ctx, client, port) {
						r.pass(ctx, client, port)
					}
				})
			} else if ctx.Err() == nil {
				klog.ErrorS(err, "Cannot accept a connection")
				time.Sleep(time.Second)
			}
		}
	})
}

func (r *relay) letIn(ctx context.Context, client net.Conn, port uint16) bool {
	address := remoteOf(client).Addr()
	switch {
	case address == probe.Address, r.gate.MayConnect(address, port):
		return true
	case port == serverapi.NFSPort && remoteOf(client).Port() == serverapi.ProbeSourcePort:
		return false
	case r.proofs && r.awaitProof(ctx, client, port):
		// After an orderly close, a client waits for 3 s.
		_ = client.(*net.TCPConn).SetLinger(0)
		return false
	}
	r.gate.Refuse(address, port)
	return !r.proofs
}

func (r *relay) awaitProof(ctx context.Context, client net.Conn, port uint16) bool {
	r.gate.Knock(remoteOf(client).Addr(), port)
	r.waiting.Join(client)
	defer r.waiting.Leave(client)
	// Setting a deadline fails once the crowd has closed the connection.
	for end := time.Now().Add(proofPatience); ctx.Err() == nil && time.Now().Before(end) && client.SetDeadline(time.Time{}) == nil; time.Sleep(proofInterval) {
		if r.gate.MayConnect(remoteOf(client).Addr(), port) {
			return true
		}
	}
	return false
}

func (r *relay) pass(ctx context.Context, client net.Conn, port uint16) {
	r.mutex.Lock()
	source := r.sourceFor(remoteOf(client), port)
	r.routes[client] = route{port, source}
	r.mutex.Unlock()
	defer func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		delete(r.routes, client)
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

func remoteOf(client net.Conn) netip.AddrPort {
	remote := client.RemoteAddr().(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(remote.Addr().Unmap().WithZone(""), remote.Port())
}

func (r *relay) review() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for client, route := range r.routes {
		if r.sourceFor(remoteOf(client), route.port) != route.source {
			client.Close()
		}
	}
}

func (r *relay) sourceFor(remote netip.AddrPort, port uint16) netip.Addr {
	address := remote.Addr()
	if address == probe.Address {
		return address
	}
	entry := slices.IndexFunc(r.clients, func(client serverapi.Client) bool {
		network, _ := client.Network()
		return client.Hosts == "*" || network.Contains(address)
	})
	const firstHighPort = 1024
	if entry < 0 || !r.gate.MayStay(address, port) || (remote.Port() >= firstHighPort && !slices.Contains(r.clients[entry].Options, "insecure")) {
		return stranger
	}
	return standIn(entry)
}
