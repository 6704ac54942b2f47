package server

import (
	"context"
	"time"

	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
)

// longestHold bounds how long one node's missing plugin keeps the others from opening files.
const longestHold = 5 * time.Minute

const lastMomentInterval = 250 * time.Millisecond

// holdGrace starts the grace period again for as long as the gate keeps a node from reclaiming its locks. Neither engine can extend one,
// and nfsd expires no client until a long one would have been over. Both keep their records if they are restarted within it.
func holdGrace(ctx context.Context, engine engine, gate *gate.Gate, records *store.Records) error {
	for began, pause := time.Now(), engine.Grace()*3/4; time.Since(began) < longestHold; {
		pausing, cancel := context.WithTimeout(ctx, pause)
		err := engine.Wait(pausing)
		cancel()
		if err != nil || ctx.Err() != nil || !engine.InGrace() {
			return err
		}
		// A node that has sat on a dead connection may knock at the last moment.
		if pause = lastMomentInterval; !gate.HasKeptNodeOut() {
			continue
		}
		pause = engine.Grace() * 3 / 4
		klog.InfoS("Starting the grace period again, as a node waits for its plugin's proof")
		if err := engine.Restart(context.WithoutCancel(ctx), records); err != nil {
			return err
		}
	}
	return nil
}
