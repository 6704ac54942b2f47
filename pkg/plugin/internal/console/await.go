package console

import (
	"cmp"
	"context"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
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
	err := wait.PollUntilContextCancel(limited, pollInterval, true, func(ctx context.Context) (bool, error) {
		pending, err := check(ctx)
		switch {
		case err == nil && pending == "":
			return true, nil
		case err == nil:
			cause = pending
		case ctx.Err() == nil && passes(err):
			cause = err.Error()
		default:
			return false, err
		}
		if time.Since(start) >= quietPeriod && (cause != shown || time.Since(shownAt) >= reminderInterval) {
			c.Notef("Waiting (%s): %s", time.Since(start).Round(time.Second), cause)
			shown, shownAt = cause, time.Now()
		}
		return false, nil
	})
	if err != nil && limited.Err() != nil {
		return cmp.Or(ctx.Err(), errors.Errorf("gave up after %s: %s", timeout, cause))
	}
	return err
}

// passes reports whether an error is of the kind that a restart of the API server gives.
func passes(err error) bool {
	return utilnet.IsConnectionRefused(err) || utilnet.IsProbableEOF(errors.Cause(err)) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServerTimeout(err)
}
