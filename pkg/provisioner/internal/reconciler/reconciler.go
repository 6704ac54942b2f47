// Package reconciler is the one owner of every server and its volume. Both share a key of its queue, so one worker at a time has them. A pooled volume has its own key.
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
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/pools"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

const (
	// workers bounds how many requests a burst of claims can put ahead of a failover at the API server.
	workers = 64
	// pooledWorkers are apart from those, as they wait for a pool's server. That takes only so many callers at once.
	pooledWorkers = 16
	// poolDelay lets one look at a pool, which reads all its PVs, serve many changes to them.
	poolDelay = 250 * time.Millisecond
	// maxRounds sends a server that keeps wanting more to the back of the queue.
	maxRounds = 16
)

// Reconciler brings each server and its volume in order.
type Reconciler struct {
	Dependencies
	// Ledger is for the other loops too.
	Ledger *pools.Ledger
	queue  loop.Queue[types.NamespacedName]
	pooled loop.Queue[volume.Member]
	turns  *servers.Turns
	peers  *volumes.Peers

	mutex   sync.Mutex
	entries map[key]*entry
	// asked has the key that holds the request for each volume that has no PV yet.
	asked map[string]key
}

// key names a server, or with an identity a volume in a pool.
type key = volume.Member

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
	r := &Reconciler{Dependencies: dependencies, entries: map[key]*entry{}, asked: map[string]key{}, pooled: loop.New[volume.Member](nil), turns: servers.NewTurns(), peers: volumes.NewPeers()}
	r.queue = loop.New(&urgentFirst{isUrgent: r.isOnNodeInDoubt})
	r.Changed, r.Pods = r.queue.Add, &step.PodLists{}
	r.Ledger = &pools.Ledger{Clock: r.Clock, PoolChanged: r.queue.Add, MemberChanged: r.pooled.Add}
	r.Retries = workqueue.NewTypedMaxOfRateLimiter(loop.ShortBackoff[string](), &workqueue.TypedBucketRateLimiter[string]{Limiter: rate.NewLimiter(25, 250)})
	return r
}

// Run works until ctx ends.
func (r *Reconciler) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		r.pooled.Run(ctx, "pooled volumes", pooledWorkers, func(ctx context.Context, member volume.Member) (time.Duration, error) {
			return r.reconcile(ctx, member, false), nil
		})
	})
	r.queue.Run(ctx, "servers", workers, func(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
		return r.reconcile(ctx, key{Pool: server}, false), nil
	})
}

// MemberChanged asks for a look at a pooled volume, and at its pool. With no pool it takes those that have the identity.
func (r *Reconciler) MemberChanged(member volume.Member) {
	if member.Pool.Name != "" {
		r.pooled.Add(member)
		r.queue.AddAfter(member.Pool, poolDelay)
		return
	}
	for _, member.Pool = range r.Ledger.PoolsOf(member.Identity) {
		r.pooled.Add(member)
	}
}

// StaleNodeList says that a server may lack the latest ConfigMap of the nodes.
func (r *Reconciler) StaleNodeList(server types.NamespacedName) {
	r.tell(key{Pool: server}, func(m *memory) { m.server.StaleNodeList = true })
}

// KeepsWaiting says which nodes a server turns away for want of a proof.
func (r *Reconciler) KeepsWaiting(server types.NamespacedName, nodes []string) {
	r.tell(key{Pool: server}, func(m *memory) { m.server.Waiting = servers.Waiting{Knocking: nodes} })
}

// reconcile observes, decides and acts until nothing more can be done, and returns how soon to look again.
func (r *Reconciler) reconcile(ctx context.Context, k key, upgrading bool) time.Duration {
	e := r.open(k)
	actor := r.actor(k, &e.memory)
	for round := 1; ; round++ {
		d := r.look(k, &e.memory, upgrading)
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
		r.close(k, e, d)
		return step.Soonest(d.round.Next, retry)
	}
}

func (r *Reconciler) actor(k key, m *memory) *step.Actor {
	return &step.Actor{Tools: &r.Tools, Memory: &m.steps, Server: k.Pool, Member: k.Identity, Tell: func(store func()) { r.tell(k, func(*memory) { store() }) }}
}

// tell passes a fact to a memory from outside its worker.
func (r *Reconciler) tell(k key, fact func(*memory)) {
	r.mutex.Lock()
	e := r.entry(k)
	e.inbox = append(e.inbox, fact)
	r.mutex.Unlock()
	if k.Identity == "" {
		r.queue.Add(k.Pool)
	} else {
		r.pooled.Add(k)
	}
}

func (r *Reconciler) entry(k key) *entry {
	if r.entries[k] == nil {
		r.entries[k] = &entry{}
	}
	return r.entries[k]
}

func (r *Reconciler) open(k key) *entry {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	e := r.entry(k)
	for _, fact := range e.inbox {
		fact(&e.memory)
	}
	e.inbox = nil
	return e
}

// close publishes the last round's outcome, and forgets a server or a pooled volume of which nothing is left.
func (r *Reconciler) close(k key, e *entry, d decision) {
	before, o := e.outcome, d.objects
	r.peers.Follow(&e.volume, before.Stage, d.Stage, r.Clock.Now())
	e.volume.Tidy(o)
	e.server.Tidy(o.ServerObjects)
	r.mutex.Lock()
	e.outcome = d.Outcome
	if e.volume.Request == nil && len(e.inbox) == 0 && r.asked[o.Volume] == k {
		delete(r.asked, o.Volume)
	}
	if len(d.Work)+len(e.steps.Began)+len(e.steps.Asking)+len(e.inbox) == 0 && !d.exists && e.volume.Request == nil && d.Outcome == (step.Outcome{}) {
		delete(r.entries, k)
	}
	r.mutex.Unlock()
	r.tellLedger(k, e, d)
	r.Metrics.Orphans.Add(float64(d.Orphans - before.Orphans))
	r.Metrics.Outdated.Add(metrics.OneIf(d.Outdated) - metrics.OneIf(before.Outdated))
	if k.Identity == "" {
		if next, due := r.turns.Follow(o.Server, d.Outcome, r.Metrics); due {
			r.queue.Add(next)
		}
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
