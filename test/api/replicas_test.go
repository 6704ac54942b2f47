package api

import (
	"slices"
	"sync"
)

// replicas are a leader and its standby.
type replicas struct {
	// owner outlives any subtest, as the daemons must.
	owner *tenant

	mutex   sync.Mutex
	daemons []*daemon
}

func (tn *tenant) startReplicas() *replicas {
	r := &replicas{owner: tn}
	r.daemons = []*daemon{r.start(), r.start()}
	tn.t.Cleanup(r.assertRunning)
	return r
}

func (r *replicas) start() *daemon { return r.owner.startDaemon() }

func (r *replicas) assertRunning() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, d := range r.daemons {
		select {
		case <-d.Exited():
			// The test's end kills those that were started after the first two.
			if d.process.ProcessState.Exited() {
				r.owner.t.Errorf("a daemon ended by itself (%s)", d.process.ProcessState)
			}
		default:
		}
	}
}

func (r *replicas) awaitLeader(tn *tenant) *daemon {
	tn.t.Helper()
	var leader *daemon
	tn.await("a daemon leads", func() bool {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if i := slices.IndexFunc(r.daemons, (*daemon).leads); i >= 0 {
			leader = r.daemons[i]
		}
		return leader != nil
	})
	return leader
}

func (r *replicas) killLeader(tn *tenant) {
	tn.t.Helper()
	leader := r.awaitLeader(tn)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	leader.Kill()
	// Its holder is dead, so the standby need not wait for the lock to expire.
	remove(tn, tn.Client.CoordinationV1().Leases(home), "openebs.io-nfsrwx")
	if i := slices.Index(r.daemons, leader); i >= 0 {
		r.daemons[i] = r.start()
	}
}
