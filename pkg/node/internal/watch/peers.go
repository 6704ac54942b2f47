package watch

import (
	"maps"
	"net/netip"
	"sync"

	"github.com/nfsrwx/nfsrwx/pkg/node/internal/sockets"
)

// peers tells whose a connection is. A socket load balancer, such as Cilium's or Calico's, gives a socket the address of the server's pod
// in place of its Service's. So we note where our own connections to the Service end up.
type peers struct {
	mutex sync.Mutex
	// volumeAt keeps a volume's earlier pods too, as dead connections lead there, until another volume's server has the address.
	volumeAt map[netip.Addr]string
}

func (p *peers) learn(volume string, peer netip.Addr) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.volumeAt == nil {
		p.volumeAt = map[netip.Addr]string{}
	}
	p.volumeAt[peer] = volume
}

func (p *peers) forget(volume string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	maps.DeleteFunc(p.volumeAt, func(_ netip.Addr, other string) bool { return other == volume })
}

// connectionsOf picks those that lead to a volume's Service or its pods.
func (p *peers) connectionsOf(volume string, server netip.Addr, all []sockets.Connection) (own []sockets.Connection) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, c := range all {
		if peer := c.Peer().Addr(); peer == server || p.volumeAt[peer] == volume {
			own = append(own, c)
		}
	}
	return own
}
