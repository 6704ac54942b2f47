// Package reconciler is the one owner of every server and its volume. Both share a key of its queue, so one worker at a time has them.
// Each round observes the facts, lets the steps of packages servers and volumes decide, and carries out the first work that can be done.
package reconciler

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

const (
	// workers bounds how many requests a burst of claims can put ahead of a failover at the API server.
	workers = 64
	// maxRounds sends a server that keeps wanting more to the back of the queue.
	maxRounds = 16
)

// Reconciler brings each server and its volume in order.
type Reconciler struct {
	Dependencies
	queue loop.Queue[types.NamespacedName]
	turns *servers.Turns
	peers *volumes.Peers

	mutex   sync.Mutex
	entries map[types.NamespacedName]*entry
}

// Dependencies are what a Reconciler works with. It adds the Tools that are its own.
type Dependencies struct {
	step.Tools
	Environment settings.Environment
	Former      servers.Former
	// LastClient returns when a server last said that it had one.
	LastClient func(types.NamespacedName) time.Time
}

// entry belongs to the worker that has the server, but for inbox and outcome, which the Reconciler's mutex guards.
type entry struct {
	memory
	reminder events.Reminder
	inbox    []func(*memory)
	outcome  step.Outcome
}

// New returns a Reconciler that does nothing until Upgrade or Run.
func New(dependencies Dependencies) *Reconciler {
	r := &Reconciler{Dependencies: dependencies, entries: map[types.NamespacedName]*entry{}, turns: servers.NewTurns(), peers: volumes.NewPeers()}
	r.queue = loop.New(&urgentFirst{isUrgent: r.isOnNodeInDoubt})
	r.Changed, r.Pods = r.queue.Add, &step.PodLists{}
	r.Retries = workqueue.NewTypedMaxOfRateLimiter(loop.ShortBackoff[string](), &workqueue.TypedBucketRateLimiter[string]{Limiter: rate.NewLimiter(25, 250)})
	return r
}

// Run works until ctx ends.
func (r *Reconciler) Run(ctx context.Context) {
	r.queue.Run(ctx, "servers", workers, func(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
		return r.reconcile(ctx, server, false), nil
	})
}

// StaleNodeList says that a server may lack the latest ConfigMap of the nodes.
func (r *Reconciler) StaleNodeList(server types.NamespacedName) {
	r.tell(server, func(m *memory) { m.server.StaleNodeList = true })
}

// KeepsWaiting says which nodes a server turns away for want of a proof.
func (r *Reconciler) KeepsWaiting(server types.NamespacedName, nodes []string) {
	r.tell(server, func(m *memory) { m.server.Waiting = servers.Waiting{Knocking: nodes} })
}

// reconcile observes, decides and acts until nothing more can be done, and returns how soon to look again.
func (r *Reconciler) reconcile(ctx context.Context, server types.NamespacedName, upgrading bool) time.Duration {
	e := r.open(server)
	actor := r.actor(server, &e.memory)
	for round := 1; ; round++ {
		f := r.observe(server, &e.memory, upgrading)
		d := decide(f, r.Clock.Now())
		e.steps.Began = d.round.Holding
		acted, retry := actor.Act(ctx, d.Work, upgrading)
		if acted && round < maxRounds {
			continue
		}
		if acted {
			retry = step.SettleTime
		}
		if !upgrading {
			r.announce(e, d)
		}
		r.close(e, f.Objects, d)
		return step.Soonest(d.round.Next, retry)
	}
}

func (r *Reconciler) actor(server types.NamespacedName, m *memory) *step.Actor {
	return &step.Actor{Tools: &r.Tools, Memory: &m.steps, Server: server, Tell: func(store func()) { r.tell(server, func(*memory) { store() }) }}
}

// tell passes a fact to a server's memory from outside its worker.
func (r *Reconciler) tell(server types.NamespacedName, fact func(*memory)) {
	r.mutex.Lock()
	e := r.entry(server)
	e.inbox = append(e.inbox, fact)
	r.mutex.Unlock()
	r.queue.Add(server)
}

func (r *Reconciler) entry(server types.NamespacedName) *entry {
	if r.entries[server] == nil {
		r.entries[server] = &entry{}
	}
	return r.entries[server]
}

func (r *Reconciler) open(server types.NamespacedName) *entry {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	e := r.entry(server)
	for _, fact := range e.inbox {
		fact(&e.memory)
	}
	e.inbox = nil
	return e
}

// close publishes the last round's outcome, and forgets a server of which nothing is left.
func (r *Reconciler) close(e *entry, o volume.Objects, d decision) {
	before := e.outcome
	r.peers.Follow(&e.volume, before.Stage, d.Stage, r.Clock.Now())
	e.volume.Tidy(o)
	e.server.Tidy(o.ServerObjects)
	r.mutex.Lock()
	e.outcome = d.Outcome
	if len(d.Work)+len(e.steps.Began)+len(e.inbox)+len(o.Pods) == 0 && o.PV == nil && o.Backend == nil && e.volume.Request == nil && d.Outcome == (step.Outcome{}) {
		delete(r.entries, o.Server)
	}
	r.mutex.Unlock()

	r.Metrics.Orphans.Add(float64(d.Orphans - before.Orphans))
	r.Metrics.Outdated.Add(metrics.OneIf(d.Outdated) - metrics.OneIf(before.Outdated))
	if next, due := r.turns.Follow(o.Server, d.Outcome, r.Metrics); due {
		r.queue.Add(next)
	}
	if d.Ready != nil && before.Ready == nil {
		r.Library(o.Claim)
	}
	if d.Removed != "" && before.Removed == "" {
		r.Library(o.PV)
	}
}

// announce sends the notices that are new or due again.
func (r *Reconciler) announce(e *entry, d decision) {
	for _, n := range d.Notices {
		if !n.Warning {
			e.reminder.Inform(r.Events, n.Subject, n.Reason, n.Message)
		} else if d.round.LookAgain(events.ReminderInterval); e.reminder.Warn(r.Events, n.Subject, n.Reason, n.Message) {
			r.Metrics.Reported(n.Reason, string(n.Cause))
		}
	}
}
