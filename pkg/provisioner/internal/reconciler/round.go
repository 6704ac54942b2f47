package reconciler

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/pools"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

// memory is all that is remembered of a server and its volume.
type memory struct {
	steps  step.Memory
	server servers.Memory
	volume volumes.Memory
	pool   pools.Memory
}

// facts are all that a round may read.
type facts struct {
	volume.Objects
	*memory
	ofServer    *servers.Surroundings
	ofVolume    *volumes.Surroundings
	environment *settings.Environment
	upgrading   bool
}

func (r *Reconciler) observe(server types.NamespacedName, m *memory, upgrading bool) facts {
	f := facts{Objects: r.Cache.Objects(server), memory: m, environment: &r.Environment, upgrading: upgrading}
	f.ofVolume, f.ofServer = volumes.Observe(r.Cache, &f.Objects, &m.volume, r.peers), r.observeServer(f.ServerObjects)
	f.ofVolume.Clients, f.ofVolume.Former = m.server.Clients, r.Former
	return f
}

func (r *Reconciler) observeServer(o volume.ServerObjects) *servers.Surroundings {
	found := servers.Observe(&r.Tools, o)
	found.LastClient, found.Turn, found.Former = r.LastClient(o.Server), r.turns.Of(o.Server), r.Former
	return found
}

// look observes and decides: for a server with its one volume, for a pool, or for a volume in a pool.
func (r *Reconciler) look(k key, m *memory, upgrading bool) decision {
	switch {
	case k.Identity != "":
		return decidePooled(r.observePooled(k, m), r.Clock.Now())
	case volume.IsPool(k.Pool):
		return decidePool(r.observePool(k.Pool, m, upgrading), r.Clock.Now())
	}
	return decide(r.observe(k.Pool, m, upgrading), r.Clock.Now())
}

// decision is what follows from one round's facts.
type decision struct {
	step.Decision
	round   *step.Round
	objects volume.Objects
	// exists is false once nothing is left to remember.
	exists bool
	// volume is nil for a pool, and pool and standing are only for that.
	volume   *volumes.Volume
	pool     volume.Pool
	standing pools.Standing
}

// decide is pure. The volume says what it needs, the server's steps decide, and then the volume's.
func decide(f facts, now time.Time) decision {
	v, s := f.at(now)
	d := v.Decide(s, s.Decide())
	return decision{Decision: inOrder(d), round: v.Round, objects: f.Objects, exists: f.PV != nil || f.Backend != nil || len(f.Pods) > 0, volume: v}
}

func inOrder(d step.Decision) step.Decision {
	slices.SortStableFunc(d.Work, func(a, b step.Work) int { return cmp.Compare(metrics.OneIf(a.Last), metrics.OneIf(b.Last)) })
	return d
}

func (f facts) at(now time.Time) (*volumes.Volume, *servers.Server) {
	round := &step.Round{Memory: &f.steps, Now: now, Environment: f.environment, Upgrading: f.upgrading}
	v := volumes.New(round, f.Objects, f.ofVolume, &f.volume)
	return v, servers.New(round, f.ServerObjects, f.ofServer, &f.server, v.Need())
}
