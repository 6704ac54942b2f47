package watch

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/cluster"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/mounts"
)

// The kubelet's mount of an nfs volume outlives the volume's conversion, and then needs a proof for port 2049.
// The plugin gives one for as long as the kernel has that client, and for no other.

const (
	inheritInterval = 5 * time.Second
	// foreignFor is how long a mount that is of no volume of ours is left alone.
	foreignFor = 5 * time.Minute
)

// inherit starts to watch the kubelet's mounts of our volumes, whatever their kind is now.
func (w *Watcher) inherit(ctx context.Context) {
	unknown := mounts.ReadClients()
	for _, v := range w.all() {
		delete(unknown, v.Server.Addr())
	}
	maps.DeleteFunc(unknown, func(_ netip.Addr, ports []uint16) bool { return !slices.Contains(ports, serverapi.NFSPort) })
	if len(unknown) == 0 {
		return
	}
	found, _ := mounts.OfKubelet() // The next look makes up for a failure.
	for _, mount := range found {
		key := mount.Volume + " " + mount.Server.String()
		if _, foreign := w.foreign.Get(key); foreign || !hasOldWay(mount.Server.Addr(), unknown) {
			continue
		}
		// A pod can give an inline volume any PV's name, and its own server could pass that volume's proof on.
		export, err := w.cluster.Locate(ctx, mount.Volume)
		if err != nil || export.Server.Addr() != mount.Server.Addr() {
			klog.V(2).InfoS("Not watching a mount", "path", mount.Path, "cause", err)
			w.foreign.Set(key, nil, retryAfter(err))
			continue
		}
		delete(unknown, mount.Server.Addr())
		w.keepOldWay(mount.Volume, export.Server)
	}
}

// retryAfter is short unless the mount is plainly another's: a PV is missing for a moment in its conversion.
func retryAfter(err error) time.Duration {
	if err == nil || errors.Is(err, cluster.ErrNotOurs) {
		return foreignFor
	}
	return 3 * inheritInterval
}

func (w *Watcher) keepOldWay(name string, server netip.AddrPort) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.volumes[name] == nil {
		w.volumes[name] = &volume{Staged: mounts.Staged{Volume: name, Server: server}, contact: &contact{}}
	}
}

// inherited reports whether only the kubelet has mounted the volume.
func (v *volume) inherited() bool { return v.Path == "" }

// portsOf returns those of a server at which the node needs a connection.
func portsOf(server netip.AddrPort, clients mounts.Clients) []uint16 {
	ports := slices.DeleteFunc(slices.Clone(clients[server.Addr()]), func(port uint16) bool {
		return port != serverapi.NFSPort && port != server.Port() && port != serverapi.ProvenPort
	})
	if len(ports) == 0 {
		return []uint16{server.Port()}
	}
	return ports
}

func hasOldWay(server netip.Addr, clients mounts.Clients) bool {
	return slices.Contains(clients[server], serverapi.NFSPort)
}

// WayTo returns where a new mount must go. Beside an old one it takes that one's port, and so its client. A second client of the same name
// would tell a restarted server that the node has reclaimed everything, while the first still has locks to reclaim.
func WayTo(server netip.AddrPort) netip.AddrPort {
	if hasOldWay(server.Addr(), mounts.ReadClients()) {
		return netip.AddrPortFrom(server.Addr(), serverapi.NFSPort)
	}
	return server
}
