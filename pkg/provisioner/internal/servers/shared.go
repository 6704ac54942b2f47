package servers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
)

// shared is the little that one server's decisions need to know of the others. The Reconciler's mutex guards it.
type shared struct {
	// turns holds the servers whose restart is under way or has failed, and waiting those that wait for it to empty.
	turns, waiting, stopped sets.Set[types.NamespacedName]
	advances                map[queuePosition]advance
}

// queuePosition is where new servers wait for Kubernetes or their backend.
type queuePosition struct {
	backendClass string
	stage        int
}

// advance is a new server's leaving a queuePosition.
type advance struct{ at, askedAt time.Time }

func newShared() shared {
	none := func() sets.Set[types.NamespacedName] { return sets.New[types.NamespacedName]() }
	return shared{turns: none(), waiting: none(), stopped: none(), advances: map[queuePosition]advance{}}
}

func (r *Reconciler) observePeers(o *observed) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	o.ownTurn, o.freeTurn, o.rolloutHalted = r.turns.Has(o.Server), len(r.turns) == 0, len(r.stopped) > 0
	if o.request != nil {
		o.lastPeer = r.advances[queuePosition{o.request.Record.Settings.BackendClass, stageOf(o.Objects)}]
	}
}

// share takes a server's new outcome in, and returns a server whose turn to restart has come.
func (r *Reconciler) share(o observed, before, after outcome) (types.NamespacedName, bool) {
	for stage := before.stage; o.request != nil && stage < after.stage; stage++ {
		r.advances[queuePosition{o.request.Record.Settings.BackendClass, stage}] = advance{r.Clock.Now(), o.askedAt}
	}
	include(r.turns, o.Server, after.hasTurn)
	include(r.waiting, o.Server, after.wantsTurn)
	include(r.stopped, o.Server, after.rolloutStopped)
	r.Metrics.Orphans.Add(float64(after.orphans - before.orphans))
	r.Metrics.Outdated.Add(metrics.OneIf(after.outdated) - metrics.OneIf(before.outdated))
	r.Metrics.RolloutStopped.Set(metrics.OneIf(len(r.stopped) > 0))
	if len(r.turns) > 0 {
		return types.NamespacedName{}, false
	}
	return r.waiting.PopAny()
}

func takeTurn() action {
	return check("take the turn to restart", func(_ context.Context, a *actor) error {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		if len(a.turns) > 0 && !a.turns.Has(a.server) {
			return errStale
		}
		a.turns.Insert(a.server)
		return nil
	})
}

func include(set sets.Set[types.NamespacedName], server types.NamespacedName, member bool) {
	if member {
		set.Insert(server)
	} else {
		set.Delete(server)
	}
}
