package step

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
)

// Round is one look at a server and its volume. It keeps the time for the steps.
type Round struct {
	*Memory
	Now         time.Time
	Environment *settings.Environment
	// Upgrading is true in the pre-upgrade phase.
	Upgrading bool
	// Subject is where events go. BlockedReason is that of a step which cannot go on, or "" for a new volume, whose Obstacle it then is.
	Subject       cache.Object
	BlockedReason string

	// Holding has the conditions that the steps have named, for the next round's Began. Next is how soon that is due if nothing changes, or 0.
	Holding map[string]time.Time
	Next    time.Duration
}

// Memory lasts from round to round. Losing it, as any of the daemon's memory, lengthens a wait, repeats an event, or keeps a disk.
type Memory struct {
	// Began holds since when each condition has held.
	Began map[string]time.Time
	// Failures has each step's, until the step wants no actions.
	Failures map[string]Failure
	// Asking holds the questions to the server's pod that are under way.
	Asking sets.Set[string]
}

// Failure is an error of a step's actions.
type Failure struct {
	Message  string
	Obstacle volume.State
	// Refused marks a whole cause, and Stale an error that is no fault unless it lasts.
	Refused, Stale bool
	Since, retryAt time.Time
}

// Since returns when a condition began to hold. A round that does not name it ends it.
func (r *Round) Since(condition string) time.Time {
	began, holds := r.Began[condition]
	if !holds {
		began = r.Now
	}
	if r.Holding == nil {
		r.Holding = map[string]time.Time{}
	}
	r.Holding[condition] = began
	return began
}

// Lasted reports whether a condition has held for some time, and if not asks for a round when it will have.
func (r *Round) Lasted(condition string, period time.Duration) bool {
	return r.Elapsed(r.Since(condition), period)
}

// Elapsed reports whether some time has passed since a moment, and if not asks for a round when it will have.
func (r *Round) Elapsed(moment time.Time, period time.Duration) bool {
	left := moment.Add(period).Sub(r.Now)
	if left > 0 {
		r.LookAgain(left)
	}
	return left <= 0
}

// LookAgain asks for a round within some time.
func (r *Round) LookAgain(delay time.Duration) { r.Next = Soonest(r.Next, delay) }

// Soonest takes 0 for never.
func Soonest(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// Ask puts a question to the server's pod without waiting. What the answer returns is called before a later round, and stores it as a fact.
func (r *Round) Ask(question string, answer func(context.Context, *Actor) func(at time.Time)) Verdict {
	if r.Asking.Has(question) {
		return Nothing
	}
	return Do(Check(question, func(ctx context.Context, a *Actor) error {
		a.Asking = a.Asking.Union(sets.New(question))
		go func() {
			learn, now := answer(context.WithoutCancel(ctx), a), a.Clock.Now()
			a.Tell(func() {
				a.Asking.Delete(question)
				learn(now)
			})
		}()
		return nil
	}))
}

// Finding is the result of a live read. One round's action stores it, and the next round decides on it.
type Finding[T any] struct {
	// About names what was read, so that it counts for nothing else.
	About string
	Value T
	At    time.Time
}

// findingLife allows for the next round's waiting behind other servers.
const findingLife = 3 * time.Second

// IsFresh reports whether a finding may stand for a live read, and asks for a round when it no longer does.
func (f *Finding[T]) IsFresh(r *Round, about string) bool {
	return f != nil && f.About == about && !r.Elapsed(f.At, findingLife)
}

// Find returns the action that reads. Few servers ever need a finding, so it is kept behind a pointer.
func Find[T any](what string, into **Finding[T], about string, read func(context.Context, *Actor) (T, error)) Action {
	return Check(what, func(ctx context.Context, a *Actor) error {
		value, err := read(ctx, a)
		if err == nil {
			*into = &Finding[T]{about, value, a.Clock.Now()}
		}
		return err
	})
}
