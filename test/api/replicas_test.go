package api

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// replicas are a leader and its standby, kept running as a kubelet would: a busy machine can cost a daemon its lock.
type replicas struct {
	// owner outlives any subtest, as the daemons must.
	owner *tenant

	mutex   sync.Mutex
	daemons []*daemon
}

func (tn *tenant) startReplicas() *replicas {
	r := &replicas{owner: tn}
	r.daemons = []*daemon{r.start(), r.start()}
	var watching sync.WaitGroup
	tn.t.Cleanup(watching.Wait)
	watching.Go(func() {
		for {
			select {
			case <-tn.ctx.Done():
				return
			case <-time.After(time.Second):
				r.restartEnded()
			}
		}
	})
	return r
}

func (r *replicas) start() *daemon { return r.owner.startDaemon() }

func (r *replicas) restartEnded() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for i, d := range r.daemons {
		select {
		case <-d.Exited():
			if r.owner.ctx.Err() != nil {
				return
			}
			if !strings.Contains(d.log(), "lost the lock") {
				r.owner.t.Errorf("a daemon ended by itself (%s), and not for a lost lock", d.process.ProcessState)
			}
			r.daemons[i] = r.start()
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
