package api

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// withEachLastFault gives each run a plane with an audit. A write that is applied can meet only one fault.
func withEachLastFault(t *testing.T, test func(tn *tenant, last writeFault)) {
	t.Helper()
	t.Parallel()
	for _, last := range []writeFault{killAfter, lostReply} {
		t.Run(string(last), func(t *testing.T) {
			tn := onOwnPlane(t)
			tn.startAudit()
			test(tn, last)
		})
	}
}

// stumble runs daemons until done. Each write gets an error, is then cut off by a kill, and is at last applied with the last fault.
// It returns how many were applied.
func (tn *tenant) stumble(last writeFault, done func() bool, variables ...string) int {
	tn.t.Helper()
	var attempts, applied atomic.Int32
	var doomed atomic.Bool
	var oneAtATime sync.Mutex
	faultOf := func(e exchange) writeFault {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if doomed.Load() {
			return killBefore
		}
		fault := []writeFault{last, errorReply, killBefore}[attempts.Add(1)%3]
		if fault == last && e.applyUnanswered() {
			applied.Add(1)
		} else if fault == last {
			// The API server has refused it, and said so.
			return ""
		}
		doomed.Store(fault == killBefore || fault == killAfter)
		return fault
	}
	variables = append(append(variables, noElection), tn.intercepted(func(e exchange) {
		if !e.writes() {
			e.pass()
			return
		}
		switch faultOf(e) {
		case errorReply:
			e.refuse()
		case lostReply:
			e.cut()
		case killBefore, killAfter:
			e.hang()
		}
	})...)
	for finished := false; !finished; {
		require.Less(tn.t, attempts.Load(), int32(200), "it gets nowhere")
		d := tn.startDaemon(variables...)
		tn.await("the daemon meets its fault", func() bool {
			finished = done()
			return finished || doomed.Load()
		})
		d.Kill()
		doomed.Store(false)
	}
	return int(applied.Load())
}
