// Package step is what the steps of servers and of volumes are made of. A step reads facts and returns a Verdict. Only its actions change anything.
package step

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
)

// The steps share these times.
const (
	// SettleTime lets the caches agree, and the rest of one `kubectl delete` arrive.
	SettleTime = time.Second
	// ReportDelay is how long an obstacle must last to be reported, so that a healthy claim gets no Warning.
	ReportDelay = 2 * time.Second
	// FaultPatience is how long a server in use must be at fault before its claim is told.
	FaultPatience = 10 * time.Second
)

// Step is one thing that can happen to a server or a volume. All steps of a round see the same facts. The first whose actions succeed ends
// the round, and the next has fresh facts. One that fails holds up no other, so a step relies on the facts alone, or on an earlier step's Ends.
type Step[Facts any] struct {
	Name   string
	Decide func(Facts) Verdict
	// Failure is the reason of the event that tells why the step cannot go on. The default is the round's.
	Failure string
	// AtUpgrade marks a step that also runs in the pre-upgrade phase, and so restarts no server.
	AtUpgrade bool
	// Last marks one that waits while any step of the volume has something to do.
	Last bool
}

// Verdict is what a step has decided. Its zero value says that there is nothing to do.
type Verdict struct {
	Actions []Action
	Notices []Notice
	// Ends skips the rest of the list.
	Ends bool
	Outcome
}

// Notice is an event that is true for as long as every round gives it.
type Notice struct {
	// Subject is nil for one that says why its step cannot go on.
	Subject         cache.Object
	Warning         bool
	Reason, Message string
	// Cause labels a failure to provision in the metrics.
	Cause volume.Reason
}

// Outcome is what others learn from the steps.
type Outcome struct {
	// Ready is the PV to give to the library, and Removed the UID of one that it may delete.
	Ready   *corev1.PersistentVolume
	Removed types.UID
	// Stage counts how far a new server has come.
	Stage, Orphans int
	// One server at a time has the turn to restart. One that fails keeps it, which stops the rollout.
	Outdated, HasTurn, WantsTurn, RolloutStopped bool
	// Obstacle keeps a new volume from serving, and GrowthObstacle a disk from growing.
	Obstacle       volume.State
	GrowthObstacle string
	// WakesPool is for a volume that needs its pool to serve, and LacksRoom is how much of that pool's room it waits for.
	WakesPool bool
	LacksRoom int64
}

// And returns both outcomes as one.
func (o Outcome) And(other Outcome) Outcome {
	return Outcome{
		Ready: cmp.Or(o.Ready, other.Ready), Removed: cmp.Or(o.Removed, other.Removed), Stage: o.Stage + other.Stage, Orphans: o.Orphans + other.Orphans,
		Outdated: o.Outdated || other.Outdated, HasTurn: o.HasTurn || other.HasTurn, WantsTurn: o.WantsTurn || other.WantsTurn, RolloutStopped: o.RolloutStopped || other.RolloutStopped,
		Obstacle: cmp.Or(o.Obstacle, other.Obstacle), GrowthObstacle: cmp.Or(o.GrowthObstacle, other.GrowthObstacle),
		WakesPool: o.WakesPool || other.WakesPool, LacksRoom: o.LacksRoom + other.LacksRoom,
	}
}

// Nothing is the verdict of a step that has nothing to do or to say.
var Nothing Verdict

// Do decides on some actions, in order.
func Do(actions ...Action) Verdict { return Verdict{Actions: actions} }

// Warn tells of something that a person has to act on. A nil subject is told nothing.
func Warn(subject cache.Object, reason, format string, args ...any) Verdict {
	if subject == nil {
		return Nothing
	}
	return Verdict{Notices: []Notice{{Subject: subject, Warning: true, Reason: reason, Message: fmt.Sprintf(format, args...)}}}
}

// Inform tells of progress.
func Inform(subject cache.Object, reason, format string, args ...any) Verdict {
	return Verdict{Notices: []Notice{{Subject: subject, Reason: reason, Message: fmt.Sprintf(format, args...)}}}
}

// Blocked says why the step cannot go on.
func Blocked(format string, args ...any) Verdict {
	return Verdict{Notices: []Notice{{Warning: true, Message: fmt.Sprintf(format, args...)}}}
}

// And returns a verdict followed by another.
func (v Verdict) And(next Verdict) Verdict {
	return Verdict{slices.Concat(v.Actions, next.Actions), slices.Concat(v.Notices, next.Notices), v.Ends || next.Ends, v.Outcome.And(next.Outcome)}
}

// Then adds actions.
func (v Verdict) Then(actions ...Action) Verdict { return v.And(Do(actions...)) }

// EndingIf returns the verdict with Ends.
func (v Verdict) EndingIf(ends bool) Verdict { return v.And(Verdict{Ends: ends}) }

// IsSilent reports whether the step wants nothing done, and nothing told.
func (v Verdict) IsSilent() bool { return len(v.Actions)+len(v.Notices) == 0 }

// Decision sums up the verdicts of some steps.
type Decision struct {
	Work    []Work
	Notices []Notice
	Ended   bool
	Outcome
}

// Work is what one step wants done.
type Work struct {
	Step            string
	AtUpgrade, Last bool
	Actions         []Action
}

// And returns a decision followed by another.
func (d Decision) And(next Decision) Decision {
	return Decision{slices.Concat(d.Work, next.Work), slices.Concat(d.Notices, next.Notices), d.Ended || next.Ended, d.Outcome.And(next.Outcome)}
}

// Run asks each step in turn, until one ends the list.
func Run[Facts any](r *Round, steps []Step[Facts], facts Facts) (d Decision) {
	for i := 0; i < len(steps) && !d.Ended; i++ {
		s := &steps[i]
		verdict := s.Decide(facts)
		if len(verdict.Actions) > 0 {
			d.Work = append(d.Work, Work{s.Name, s.AtUpgrade, s.Last, verdict.Actions})
			verdict = verdict.And(r.explainFailure(s.Name, s.Failure))
		}
		d.Ended, d.Outcome = verdict.Ends, d.Outcome.And(verdict.Outcome)
		for _, notice := range verdict.Notices {
			if notice.Subject == nil {
				notice.Subject, notice.Reason = r.Subject, cmp.Or(s.Failure, r.BlockedReason)
			}
			if notice.Reason == "" {
				d.Obstacle = cmp.Or(d.Obstacle, volume.State{Reason: volume.CreateFailed, Message: notice.Message})
			} else if notice.Subject != nil {
				d.Notices = append(d.Notices, notice)
			}
		}
	}
	return d
}

// explainFailure tells why a step's actions keep failing.
func (r *Round) explainFailure(step, reason string) Verdict {
	failure, failed := r.Failures[step]
	patience := ReportDelay
	if failure.Stale {
		patience = FaultPatience
	} else if cmp.Or(reason, r.BlockedReason) == "" {
		// The report on a new volume holds its obstacle back.
		patience = 0
	}
	if !failed || !r.Elapsed(failure.Since, patience) {
		return Nothing
	}
	return Blocked("%s", failure.Message).And(Verdict{Outcome: Outcome{Obstacle: failure.Obstacle}})
}
