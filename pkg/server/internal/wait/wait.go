// Package wait polls for what the kernel offers no notice of. The server
// links nothing from Kubernetes, whose package of this name would otherwise do.
package wait

import (
	"context"
	"time"

	"github.com/pkg/errors"
)

const (
	interval = 20 * time.Millisecond
	// Forever is a patience that never runs out.
	Forever = 100 * 365 * 24 * time.Hour
)

// ErrTimeout means that the condition did not hold in time.
var ErrTimeout = errors.New("timed out")

// Until returns once the condition holds or fails, patience runs out, or ctx ends.
func Until(ctx context.Context, patience time.Duration, condition func() (bool, error)) error {
	deadline := time.Now().Add(patience)
	for {
		if done, err := condition(); done || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return ErrTimeout
		}
		select {
		case <-ctx.Done():
			return errors.WithStack(ctx.Err())
		case <-time.After(interval):
		}
	}
}
