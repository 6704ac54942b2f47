package console

import (
	"context"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

const (
	pollInterval = 500 * time.Millisecond
	// A wait is silent for quietPeriod. Then it speaks when its cause changes, or after reminderInterval.
	quietPeriod      = time.Second
	reminderInterval = 15 * time.Second
)

// Await calls check until nothing is pending, and shows what is. A timeout of 0 sets no limit.
func (c Console) Await(ctx context.Context, timeout time.Duration, check func(context.Context) (pending string, err error)) error {
	limited := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	start, cause := time.Now(), "the API server has not answered"
	var shown string
	var shownAt time.Time
	for {
		pending, err := check(limited)
		switch {
		case err == nil && pending == "":
			return nil
		case err == nil:
			cause = pending
		case ctx.Err() != nil:
			return ctx.Err()
		case limited.Err() != nil:
			return errors.Errorf("gave up after %s: %s", timeout, cause)
		case passes(err):
			cause = err.Error()
		default:
			return err
		}
		if time.Since(start) >= quietPeriod && (cause != shown || time.Since(shownAt) >= reminderInterval) {
			c.Notef("Waiting (%s): %s", time.Since(start).Round(time.Second), cause)
			shown, shownAt = cause, time.Now()
		}
		select {
		case <-limited.Done():
		case <-time.After(pollInterval):
		}
	}
}

// passes reports whether an error is of the kind that a restart of the API server gives.
func passes(err error) bool {
	return utilnet.IsConnectionRefused(err) || utilnet.IsProbableEOF(errors.Cause(err)) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServerTimeout(err)
}
