// Package watch looks after the connections of the volumes that this node has mounted. Until it gives a server up, it needs no API server.
package watch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/node/internal/cluster"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/mounts"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/prover"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/sockets"
)

const (
	interval = 500 * time.Millisecond
	// withdrawalTimeout keeps a server that is away from holding a pod up. It ends the admission by itself once the connection has gone.
	withdrawalTimeout = 3 * time.Second
	// udevPatience is udev's own limit for handling an event.
	udevPatience = 3 * time.Minute
)

// Health is what the node knows of a volume's server.
type Health int

// A server is Gone once it has been Silent for longer than the watcher's patience.
const (
	Answers Health = iota
	Silent
	Gone
)

// Watcher knows the staged volumes.
type Watcher struct {
	cluster  *cluster.Client
	prover   *prover.Prover
	patience time.Duration
	peers    peers
	// answers holds each volume's last proof.Answer, and foreign the kubelet's mounts that are not to be looked up again yet.
	answers sync.Map
	foreign *utilcache.Expiring

	mutex   sync.Mutex
	volumes map[string]*volume
	// mounting counts the mounts that are under way, by their servers' names.
	mounting map[string]int
}

type volume struct {
	mounts.Staged
	*contact
	added time.Time
	// The contact's lock guards these. missingSince is when the volume's PV was first found missing.
	released, missingSince time.Time
	warned                 bool
}

// contact is the node's link with one server. The volumes of a pool share it, as they do their connection.
type contact struct {
	// checking is held by the one check that is under way, and guards the fields below it.
	checking    sync.Mutex
	dialled     time.Time
	connections map[sockets.ID]history
	// refused says that the server refused the last proof.
	refused bool

	// The Watcher's mutex guards this.
	silentSince time.Time
}

// New returns a Watcher that does nothing until Run.
func New(api *cluster.Client, prover *prover.Prover, patience time.Duration) *Watcher {
	return &Watcher{cluster: api, prover: prover, patience: patience, foreign: utilcache.NewExpiring(), volumes: map[string]*volume{}, mounting: map[string]int{}}
}

// Add starts to watch a mount, unless it is known.
func (w *Watcher) Add(mount mounts.Staged) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if known := w.volumes[mount.Volume]; known == nil || known.Staged != mount {
		delete(w.volumes, mount.Volume)
		added := &volume{Staged: mount, contact: &contact{}, added: time.Now()}
		if neighbour := w.neighbourOf(mount); neighbour != nil {
			added.contact = neighbour.contact
		}
		w.volumes[mount.Volume] = added
	}
}

// neighbourOf returns a volume that is mounted from the same server, or nil.
func (w *Watcher) neighbourOf(mount mounts.Staged) *volume {
	for _, other := range w.volumes {
		if other.Server == mount.Server && other.ServerName() == mount.ServerName() {
			return other
		}
	}
	return nil
}

// Expect keeps the node admitted to a server while a mount is under way, even if its last other volume there goes.
func (w *Watcher) Expect(server string) (done func()) {
	count := func(change int) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if w.mounting[server] += change; w.mounting[server] == 0 {
			delete(w.mounting, server)
		}
	}
	count(1)
	return func() { count(-1) }
}

// Remove forgets a volume that has been unmounted, and withdraws the node from its server, unless another mount is left there.
func (w *Watcher) Remove(ctx context.Context, name string) {
	w.mutex.Lock()
	v := w.volumes[name]
	w.mutex.Unlock()
	if v != nil {
		w.remove(ctx, v)
	}
}

func (w *Watcher) remove(ctx context.Context, v *volume) {
	w.mutex.Lock()
	name, current := v.Volume, w.volumes[v.Volume] == v
	if current {
		delete(w.volumes, name)
	}
	server := v.ServerName()
	stays := w.neighbourOf(v.Staged) != nil || w.mounting[server] > 0
	w.mutex.Unlock()
	if !current || stays {
		return
	}
	// It stays locked, so that no proof follows the withdrawal.
	v.checking.Lock()
	if hasOldWay(v.Server.Addr(), mounts.ReadClients()) {
		w.keepOldWay(name, v.Server)
		return
	}
	w.peers.forget(server)
	w.answers.Delete(server)
	ctx, cancel := context.WithTimeout(ctx, withdrawalTimeout)
	defer cancel()
	if err := w.prover.Withdraw(ctx, server, v.Server.Addr()); err != nil {
		klog.V(1).InfoS("Cannot withdraw", "volume", name, "cause", err.Error())
	}
}

// Mount returns a volume's mount, if it is staged.
func (w *Watcher) Mount(name string) (mounts.Staged, bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if v := w.volumes[name]; v != nil && !v.inherited() {
		return v.Staged, true
	}
	return mounts.Staged{}, false
}

func (w *Watcher) healthOf(c *contact) Health {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch {
	case c.silentSince.IsZero():
		return Answers
	case time.Since(c.silentSince) < w.patience:
		return Silent
	}
	return Gone
}

// Health is Answers for a volume that is not staged.
func (w *Watcher) Health(name string) Health {
	w.mutex.Lock()
	v := w.volumes[name]
	w.mutex.Unlock()
	if v == nil {
		return Answers
	}
	return w.healthOf(v.contact)
}

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	go wait.UntilWithContext(ctx, w.inherit, inheritInterval)
	wait.UntilWithContext(ctx, w.look, interval)
}

func (w *Watcher) all() []*volume {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Collect(maps.Values(w.volumes))
}

func (w *Watcher) look(ctx context.Context) {
	volumes := w.all()
	if len(volumes) == 0 {
		return
	}
	clients, byPort := mounts.ReadClients(), map[uint16][]sockets.Connection{}
	sharing := map[*contact][]*volume{}
	for _, v := range volumes {
		if v.inherited() && !hasOldWay(v.Server.Addr(), clients) {
			go w.remove(ctx, v)
			continue
		}
		// A rule of nfs-utils has udev set a new mount's read-ahead, a moment after we have.
		if time.Since(v.added) < udevPatience {
			_ = v.SetReadAhead() // The first try has reported the error.
		}
		sharing[v.contact] = append(sharing[v.contact], v)
	}
	for _, neighbours := range sharing {
		v := neighbours[0]
		var connections []sockets.Connection
		ports := portsOf(v.Server, clients)
		for _, port := range ports {
			if _, listed := byPort[port]; !listed {
				var err error
				// Without the list, dials still show whether a server is gone.
				if byPort[port], err = sockets.ToPort(port); err != nil {
					klog.V(1).InfoS("Cannot see dead connections", "cause", err)
				}
			}
			connections = append(connections, byPort[port]...)
		}
		if v.checking.TryLock() {
			go func() {
				defer v.checking.Unlock()
				w.check(ctx, neighbours, ports, connections)
			}()
		}
	}
}

func (w *Watcher) heard(v *volume, answers bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if answers == v.silentSince.IsZero() || v.inherited() {
		return
	}
	klog.InfoS("The server's state has changed", "volume", v.ServerName(), "answers", answers)
	if v.silentSince = (time.Time{}); !answers {
		v.silentSince = time.Now()
	}
}
