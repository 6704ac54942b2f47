package election

import (
	"bytes"
	"context"
	"strings"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// nodeMark comes before the name of the holder's node, at the end of its identity.
const nodeMark = "@"

// lock is the Lease, as the elector's one goroutine sees it.
type lock struct {
	resourcelock.Interface
	election Election
	// taken is called when another process has the lock that this one held.
	taken func()

	held bool
	// seen is the record as it has been since seenAt, by our own clock.
	seen   []byte
	seenAt time.Time
}

// Get shows the lock as free once its holder's node has died, which is long before the Lease expires.
func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	asked := time.Now()
	record, raw, err := l.Interface.Get(ctx)
	if err != nil || record.HolderIdentity == l.Identity() {
		return record, raw, err
	}
	if l.held {
		l.election.Gate.renewed.Store(nil)
		l.taken()
		return nil, nil, ErrLost
	}
	if !bytes.Equal(raw, l.seen) {
		l.seen, l.seenAt = raw, time.Now()
	}
	// If our own node is overdue too, the fault is more likely the API server's.
	_, node, named := strings.Cut(record.HolderIdentity, nodeMark)
	if named && asked.Sub(l.seenAt) > earlyTakeover && l.election.Overdue(node) && !l.election.Overdue(l.election.Node) {
		record.HolderIdentity = ""
	}
	return record, raw, nil
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *lock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	sent := time.Now()
	err := send(ctx, record)
	if err == nil {
		l.held = true
		l.election.Gate.renewed.Store(&sent)
	}
	return err
}
