package servers

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// Turns lets one server restart at a time.
type Turns struct {
	mutex sync.Mutex
	// taken holds the servers whose restart is under way or has failed, and waiting those that wait for it to empty.
	taken, waiting, stopped sets.Set[types.NamespacedName]
}

// Turn is how they stand for one server.
type Turn struct {
	// Own and Free say whether it may restart, and Halted that some new server has failed.
	Own, Free, Halted bool
	turns             *Turns
}

// NewTurns returns Turns that nobody has.
func NewTurns() *Turns {
	return &Turns{taken: sets.Set[types.NamespacedName]{}, waiting: sets.Set[types.NamespacedName]{}, stopped: sets.Set[types.NamespacedName]{}}
}

// Of returns a server's Turn.
func (t *Turns) Of(server types.NamespacedName) Turn {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return Turn{Own: t.taken.Has(server), Free: len(t.taken) == 0, Halted: len(t.stopped) > 0, turns: t}
}

// Follow takes a server's outcome in, and returns a server whose turn has come.
func (t *Turns) Follow(server types.NamespacedName, outcome step.Outcome, series *metrics.Metrics) (types.NamespacedName, bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	include(t.taken, server, outcome.HasTurn)
	include(t.waiting, server, outcome.WantsTurn)
	include(t.stopped, server, outcome.RolloutStopped)
	series.RolloutStopped.Set(metrics.OneIf(len(t.stopped) > 0))
	if len(t.taken) > 0 {
		return types.NamespacedName{}, false
	}
	return t.waiting.PopAny()
}

func include(set sets.Set[types.NamespacedName], server types.NamespacedName, member bool) {
	if member {
		set.Insert(server)
	} else {
		set.Delete(server)
	}
}

func (t Turn) take() step.Action {
	return step.Check("take the turn to restart", func(_ context.Context, a *step.Actor) error {
		t.turns.mutex.Lock()
		defer t.turns.mutex.Unlock()
		if taken := t.turns.taken; len(taken) > 0 && !taken.Has(a.Server) {
			return step.ErrStale
		}
		t.turns.taken.Insert(a.Server)
		return nil
	})
}

// awaitTurn says whether this server has the turn to restart, or must wait for it. If neither, it can take it.
func (s *Server) awaitTurn(held bool) step.Verdict {
	// A server that is refused lets the others go on. After any other error the restart may be under way all the same.
	// A converted volume cannot be mounted before its restart, so it does not queue.
	has := held || ((s.Turn.Own || s.changesKind()) && !s.Failures[rolloutStep].Refused)
	return step.Verdict{Outcome: step.Outcome{HasTurn: has, WantsTurn: !has && !s.Turn.Own && !s.Turn.Free}}
}

func keepingTurn(keeps bool) step.Verdict { return step.Verdict{Outcome: step.Outcome{HasTurn: keeps}} }
