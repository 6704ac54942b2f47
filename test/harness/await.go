package harness

import (
	"context"
	"time"

	"github.com/pkg/errors"
)

// Patience limits a wait for something that should take seconds. Emulated workers on a busy host are slow.
const Patience = 3 * time.Minute

// Await calls check until it returns nil. When Patience runs out, the error is check's last.
func Await(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	var last error
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return errors.Wrapf(last, "gave up waiting for %s", what)
		case <-time.After(250 * time.Millisecond):
		}
	}
}
