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
// A closed server drops what comes to its NFS port, and counts it as a refusal, but that is the only port of OpenEBS's server.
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
		time.AfterFunc(delay, func() { replies <- dial(ctx, net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(port))) })
	}
	for range probeDelays {
		if best = max(best, <-replies); best == Accepted {
			break
		}
	}
	return best
}

func dial(ctx context.Context, address string) Reply {
	connection, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, "tcp", address)
	switch {
	case err == nil:
		_ = connection.Close()
		return Accepted
	case errors.Is(err, syscall.ECONNREFUSED):
		return Refused
	}
	return Silent
}
