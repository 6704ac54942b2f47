package serverpod

import (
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

// probeDelays has the ports to dial, and how long each waits for the others' answer. A network policy may allow only one of them.
// A closed server counts a try at its NFS port as a refusal, but that is the only port of OpenEBS's server.
var probeDelays = map[int]time.Duration{serverapi.StatusPort: 0, serverapi.ProofPort: 0, serverapi.NFSPort: 200 * time.Millisecond}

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
	replies := make(chan Reply, len(probeDelays))
	for port, delay := range probeDelays {
		time.AfterFunc(delay, func() { replies <- dial(ctx, pod.Status.PodIP, port) })
	}
	for range probeDelays {
		if best = max(best, <-replies); best == Accepted {
			break
		}
	}
	return best
}

func dial(ctx context.Context, address string, port int) Reply {
	connection, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, "tcp", net.JoinHostPort(address, strconv.Itoa(port)))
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
