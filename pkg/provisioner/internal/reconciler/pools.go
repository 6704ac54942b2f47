package reconciler

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/pools"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

// A pool and each of its volumes have rounds of their own, and learn of one another through the ledger.

// poolFacts are all that a pool's round may read.
type poolFacts struct {
	volume.Pool
	*memory
	ofServer    *servers.Surroundings
	ofPool      *pools.Surroundings
	environment *settings.Environment
	upgrading   bool
}

func (r *Reconciler) observePool(server types.NamespacedName, m *memory, upgrading bool) poolFacts {
	pool := volume.GatherPool(r.Cache, server)
	return poolFacts{pool, m, r.observeServer(pool.ServerObjects), pools.Observe(r.Cache, r.Ledger, pool), &r.Environment, upgrading}
}

// decidePool is pure. The pool says what its volumes need, the server's steps decide, and then the pool's.
func decidePool(f poolFacts, now time.Time) decision {
	round := &step.Round{Memory: &f.steps, Now: now, Environment: f.environment, Upgrading: f.upgrading}
	p := pools.New(round, f.Pool, f.ofPool, &f.pool)
	need, ignored := p.Need()
	s := servers.New(round, p.ServerObjects, f.ofServer, &f.server, need)
	d, standing := p.Decide(s, s.Decide())
	return decision{
		Decision: inOrder(d.And(step.Decision{Notices: ignored.Notices})), round: round, objects: volume.Objects{ServerObjects: f.ServerObjects},
		exists: standing.Exists || len(f.Pods)+f.ofPool.Reserved > 0, pool: f.Pool, standing: standing,
	}
}

func (r *Reconciler) observePooled(member volume.Member, m *memory) facts {
	f := facts{memory: m, environment: &r.Environment}
	f.Objects, f.ofVolume = volumes.ObservePooled(r.Cache, r.Ledger, member, &m.volume, r.peers)
	return f
}

// decidePooled is pure.
func decidePooled(f facts, now time.Time) decision {
	v := volumes.New(&step.Round{Memory: &f.steps, Now: now, Environment: f.environment}, f.Objects, f.ofVolume, &f.volume)
	return decision{Decision: inOrder(v.DecideInPool()), round: v.Round, objects: f.Objects, exists: f.PV != nil || f.ofVolume.Pool.Directory != nil, volume: v}
}

func (r *Reconciler) tellLedger(k key, e *entry, d decision) {
	switch {
	case d.volume == nil:
		r.Ledger.Follow(d.pool, d.standing)
		return
	case k.Identity == "":
		return
	case d.WakesPool:
		r.Ledger.Wish(k, d.LacksRoom)
	default:
		r.Ledger.Content(k)
	}
	if e.volume.Request == nil && d.volume.Pool.Reserved {
		r.Ledger.Unreserve(k)
	}
}
