package watch

import (
	"context"
	"net/netip"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/proof"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/mounts"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/sockets"
)

const (
	// quietInterval is between proofs where a quick one gains nothing: for an idle mount, a server that is gone, or one that refuses the node.
	quietInterval = 2 * time.Second
	// trialPeriod is longer than a server holds a connection that it has not admitted.
	trialPeriod = 10 * time.Second
)

// history is what is known of one connection.
type history struct {
	seen time.Time
	// proved says that a proof has succeeded since.
	proved bool
}

// link sums up the node's connections to one server.
type link struct{ works, unproved, unanswered bool }

// observe finds that the link works only if it does at each of the ports.
func (v *volume) observe(connections []sockets.Connection, ports []uint16, now time.Time) (l link) {
	lacking := sets.New(ports...)
	known := v.connections
	v.connections = map[sockets.ID]history{}
	for _, c := range connections {
		h, found := known[c.ID()]
		if !found {
			h.seen = now
		}
		v.connections[c.ID()] = h
		if c.Works() && (h.proved || now.Sub(h.seen) > trialPeriod) {
			lacking.Delete(c.Peer().Port())
		}
		l.unproved, l.unanswered = l.unproved || !h.proved, l.unanswered || c.Unanswered()
	}
	l.works = len(lacking) == 0
	return l
}

// check proves the node whenever its mount has a new connection or none, as a server admits connections only just after a proof.
func (w *Watcher) check(ctx context.Context, neighbours []*volume, ports []uint16, connections []sockets.Connection) {
	v := neighbours[0]
	l := v.observe(w.peers.connectionsOf(v.ServerName(), v.Server.Addr(), connections), ports, time.Now())
	// Until its conversion, the server of an inherited mount takes no proof.
	needsProof := (l.unproved && !v.inherited()) || l.unanswered
	if l.works && !needsProof {
		w.heard(v, true)
		return
	}
	if urgent := (needsProof && !v.inherited()) || w.healthOf(v.contact) == Silent; (!urgent || v.refused) && time.Since(v.dialled) < quietInterval {
		return
	}
	v.dialled = time.Now()
	err := w.Reach(ctx, v.ServerName(), v.Server)
	refused := errors.Is(err, proof.ErrRefused)
	if err != nil && !v.inherited() && ((refused && !v.refused) || (!l.works && w.healthOf(v.contact) == Answers)) {
		klog.InfoS("Cannot reach the server", "volume", v.ServerName(), "cause", err.Error())
	}
	v.refused = refused
	w.heard(v, err == nil || l.works)
	gone := w.healthOf(v.contact) == Gone
	for _, each := range neighbours {
		if gone {
			w.releaseEndingPods(ctx, each)
		} else {
			each.warned, each.missingSince = false, time.Time{}
		}
	}
	if err != nil {
		return
	}
	for id := range v.connections {
		v.connections[id] = history{proved: true}
	}
	if l.unanswered {
		w.EndDeadConnections(v.ServerName(), v.Server)
	}
}

// Reach proves the node to the server of a volume or a pool, and checks that its NFS port then takes a connection.
func (w *Watcher) Reach(ctx context.Context, volume string, server netip.AddrPort) error {
	answer, err := w.prover.Prove(ctx, volume, server.Addr(), hasOldWay(server.Addr(), mounts.ReadClients()))
	if err != nil {
		return err
	}
	w.answers.Store(volume, answer)
	peer, err := sockets.Dial(ctx, server)
	if err == nil {
		w.peers.learn(volume, peer.Addr())
	}
	return err
}

// SharesFilesystem reports whether a volume's server has said that the mount's figures are not the volume's own.
func (w *Watcher) SharesFilesystem(volume string) bool {
	answer, _ := w.answers.Load(volume)
	return answer == proof.Answer{SharedFilesystem: true}
}

// EndDeadConnections is for a server that has just taken a new connection. An unanswered one leads to a pod that is gone,
// or its admission has ended, and nothing would reset it before the client's lease runs out.
func (w *Watcher) EndDeadConnections(volume string, server netip.AddrPort) {
	// A connection that has recovered meanwhile is left alone.
	var connections []sockets.Connection
	for _, port := range portsOf(server, mounts.ReadClients()) {
		found, _ := sockets.ToPort(port) // The next look reports an error.
		connections = append(connections, found...)
	}
	for _, c := range w.peers.connectionsOf(volume, server.Addr(), connections) {
		if !c.Unanswered() {
			continue
		}
		if err := c.End(); err != nil {
			klog.ErrorS(err, "Clients will wait out their lease", "volume", volume)
		} else {
			klog.InfoS("Ended a dead connection", "volume", volume)
		}
	}
}
