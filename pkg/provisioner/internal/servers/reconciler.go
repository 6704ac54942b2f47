// Package servers is the one owner of every server: it makes all writes to a volume's backend claim, disk, Service,
// Deployment and pods, and to its PV between the library's saving and removing it.
//
// Each look at a server has three parts. observe.go gathers the facts, decide.go turns them into actions, and act.go carries those out.
package servers

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs/hook"
)

const (
	// workers bounds how many requests a burst of claims can put ahead of a failover at the API server.
	workers = 64
	// maxRounds sends a server that keeps wanting more to the back of the queue.
	maxRounds = 16
)

// Reconciler brings each server in order, one worker at a time.
type Reconciler struct {
	Dependencies
	queue loop.Queue[types.NamespacedName]
	// retries spaces out the tries of a step that fails, and bounds them over all servers.
	retries workqueue.TypedRateLimiter[string]
	// accepted holds the classes and namespaces for which a dry run of a PV lately succeeded.
	accepted *utilcache.Expiring
	mounts   mountSurveys

	mutex   sync.Mutex
	entries map[types.NamespacedName]*entry
	shared
}

// Dependencies are what a Reconciler works with.
type Dependencies struct {
	Client      kubernetes.Interface
	Cache       *cache.Cache
	Nodes       *nodes.Monitor
	Hooks       *hook.Hooks
	Events      events.Sender
	Metrics     *metrics.Metrics
	Environment settings.Environment
	Clock       clock.PassiveClock
	// LastClient returns when a server last said that it had one.
	LastClient func(types.NamespacedName) time.Time
	// Library has the provisioner library look at a claim or a PV again.
	Library func(cache.Object)
}

// entry belongs to the worker that has the server, but for inbox and outcome, which the Reconciler's mutex guards.
type entry struct {
	memory
	reminder events.Reminder
	inbox    []func(*memory)
	outcome  outcome
}

// New returns a Reconciler that does nothing until Upgrade or Run.
func New(dependencies Dependencies) *Reconciler {
	r := &Reconciler{
		Dependencies: dependencies, entries: map[types.NamespacedName]*entry{}, accepted: utilcache.NewExpiring(), shared: newShared(),
		retries: workqueue.NewTypedMaxOfRateLimiter(loop.ShortBackoff[string](), &workqueue.TypedBucketRateLimiter[string]{Limiter: rate.NewLimiter(25, 250)}),
	}
	r.queue = loop.New(&urgentFirst{isUrgent: r.isOnNodeInDoubt})
	return r
}

// Run works until ctx ends.
func (r *Reconciler) Run(ctx context.Context) {
	r.queue.Run(ctx, "servers", workers, func(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
		return r.reconcile(ctx, server, false), nil
	})
}

// Changed asks for a look at a server.
func (r *Reconciler) Changed(server types.NamespacedName) { r.queue.Add(server) }

// StaleNodeList says that a server may lack the latest ConfigMap of the nodes.
func (r *Reconciler) StaleNodeList(server types.NamespacedName) {
	r.tell(server, func(m *memory) { m.staleNodeList = true })
}

// KeepsWaiting says which nodes a server turns away for want of a proof.
func (r *Reconciler) KeepsWaiting(server types.NamespacedName, nodes []string) {
	r.tell(server, func(m *memory) { m.waiting = waiting{knocking: nodes} })
}

// reconcile observes, decides and acts until nothing more can be done, and returns how soon to look again.
func (r *Reconciler) reconcile(ctx context.Context, server types.NamespacedName, upgrading bool) time.Duration {
	e := r.open(server)
	for round := 1; ; round++ {
		o := r.observe(server, e.memory)
		o.upgrading = upgrading
		d := decide(o, r.Clock.Now())
		e.began = d.timers
		a := &actor{Reconciler: r, server: server, memory: &e.memory}
		acted, retry := a.act(ctx, d.work, upgrading)
		if acted && round < maxRounds {
			continue
		}
		if acted {
			retry = settleTime
		}
		if !upgrading {
			d.next = soonest(d.next, r.announce(e, d.notices))
		}
		r.close(e, o, d)
		return soonest(d.next, retry)
	}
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

// close publishes a look's outcome, and forgets a server of which nothing is left.
func (r *Reconciler) close(e *entry, o observed, d decision) {
	if o.PV != nil || !o.ClaimWaits() {
		e.forgetRequest(o.PV)
	}
	if e.replaced != nil && o.Service != nil && o.Service.UID != e.replaced.UID {
		e.replaced = nil
	}
	r.mutex.Lock()
	before := e.outcome
	e.outcome = d.outcome
	next, hasNext := r.share(o, before, d.outcome)
	if len(d.work)+len(d.timers)+len(e.inbox)+len(o.Pods) == 0 && o.PV == nil && o.Backend == nil && e.request == nil && d.outcome == (outcome{}) {
		delete(r.entries, o.Server)
	}
	r.mutex.Unlock()

	if hasNext {
		r.queue.Add(next)
	}
	if d.ready != nil && before.ready == nil {
		r.Library(o.Claim)
	}
	if d.removed != "" && before.removed == "" {
		r.Library(o.PV)
	}
}

// announce sends the notices that are new or due again, and returns how soon the next is due.
func (r *Reconciler) announce(e *entry, notices []notice) (next time.Duration) {
	for _, n := range notices {
		if !n.warning {
			e.reminder.Inform(r.Events, n.subject, n.reason, n.message)
			continue
		}
		if next = events.ReminderInterval; e.reminder.Warn(r.Events, n.subject, n.reason, n.message) {
			r.Metrics.Reported(n.reason, string(n.cause))
		}
	}
	return next
}

// soonest takes 0 for never.
func soonest(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
