package serverpod

import (
	"cmp"
	"context"
	"net"
	"strconv"
	"syscall"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// probeTimeout outlasts one lost SYN.
const probeTimeout = 1500 * time.Millisecond

// probePorts has each port to dial, with the port to dial it from. A network policy may allow only one, and the former provisioner's server has only the last.
var probePorts = map[int]int{serverapi.StatusPort: 0, serverapi.ProofPort: 0, serverapi.NFSPort: serverapi.ProbeSourcePort}

// Reply is what a server's address does with a connection.
type Reply int

// Refused shows that some kernel is alive at the address.
const (
	Silent Reply = iota
	Refused
	Accepted
)

// Probe returns the liveliest reply of a server's ports.
func Probe(ctx context.Context, pod *corev1.Pod) (best Reply) {
	if pod.Status.PodIP == "" {
		return Silent
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	replies := make(chan Reply, len(probePorts))
	for port, source := range probePorts {
		go func() { replies <- dial(ctx, pod.Status.PodIP, port, source) }()
	}
	for range probePorts {
		if best = max(best, <-replies); best == Accepted {
			break
		}
	}
	return best
}

func dial(ctx context.Context, address string, port, source int) Reply {
	dialer := net.Dialer{Timeout: probeTimeout, LocalAddr: &net.TCPAddr{Port: source}, Control: shareSourcePort}
	connection, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address, strconv.Itoa(port)))
	switch {
	case err == nil:
		_ = connection.Close()
		return Accepted
	// A policy on the daemon's own node may reject a port that it has no other use for.
	case errors.Is(err, syscall.ECONNREFUSED) && port != serverapi.ProofPort:
		return Refused
	}
	return Silent
}

// shareSourcePort lets probes of many servers use one port at once. Each ends with a reset, which leaves nothing in the next one's way.
func shareSourcePort(_, _ string, socket syscall.RawConn) (err error) {
	failed := socket.Control(func(fd uintptr) {
		err = cmp.Or(syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1),
			syscall.SetsockoptLinger(int(fd), syscall.SOL_SOCKET, syscall.SO_LINGER, &syscall.Linger{Onoff: 1}))
	})
	return cmp.Or(failed, err)
}
