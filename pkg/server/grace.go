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

// holdGrace starts the grace period again for as long as the gate keeps a node from reclaiming its locks. Neither engine can extend one,
// and nfsd expires no client until a long one would have been over. Both keep their records if they are restarted within it.
func holdGrace(ctx context.Context, engine engine, gate *gate.Gate, records *store.Records) error {
	for began := time.Now(); time.Since(began) < longestHold; {
		almostOver, cancel := context.WithTimeout(ctx, engine.Grace()*3/4)
		err := engine.Wait(almostOver)
		cancel()
		if err != nil || ctx.Err() != nil || !engine.InGrace() || !gate.HasKeptNodeOut() {
			return err
		}
		klog.InfoS("Starting the grace period again, as a node waits for its plugin's proof")
		if err := engine.Restart(context.WithoutCancel(ctx), records); err != nil {
			return err
		}
	}
	return nil
}
