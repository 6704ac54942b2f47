package upgrade

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
)

const parallelVolumes = 8

// Work is what is to be done for one volume, in order.
type Work struct {
	subject runtime.Object
	title   string
	steps   []step
	// problem says why the volume, or the rest of it, is skipped.
	problem string
	// warnings are for whoever reads the plan.
	warnings []string
}

type step struct {
	what string
	do   func(context.Context) error
}

func (w *Work) add(what string, do func(context.Context) error) {
	w.steps = append(w.steps, step{what, do})
}

func addPatch[T metav1.Object](w *Work, what string, client patch.Client[T], change *patch.Patch) {
	w.add(what, func(ctx context.Context) error {
		_, err := patch.Send(ctx, client, change)
		return errors.Wrap(err, what)
	})
}

func (w *Work) empty() bool { return len(w.steps) == 0 && len(w.warnings) == 0 && w.problem == "" }

// An Executor carries work out, or only shows it.
type Executor interface {
	Execute(ctx context.Context, work []Work) error
}

// Unattended is the daemon's Executor. One odd volume is reported and skipped; only a failure to reach the API server is an error.
type Unattended struct{ Warn events.Send }

// Execute implements Executor.
func (u Unattended) Execute(ctx context.Context, work []Work) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelVolumes)
	for _, w := range work {
		group.Go(func() error {
			for _, s := range w.steps {
				err := withRetries(func() error { return s.do(ctx) })
				if isAnswer(err) {
					w.problem = err.Error() + ". The next start tries again"
					break
				} else if err != nil {
					return err
				}
				klog.FromContext(ctx).Info("Pre-upgrade", "object", w.title, "done", s.what)
			}
			if w.problem != "" {
				u.Warn(w.subject, events.NotAdopted, w.problem)
			}
			return nil
		})
	}
	return group.Wait()
}

// isAnswer reports whether an error came from the API server, and so may concern one object only.
func isAnswer(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status)
}

func withRetries(call func() error) error {
	return retry.OnError(wait.Backoff{Steps: 4, Duration: 250 * time.Millisecond, Factor: 2}, func(err error) bool {
		return apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) ||
			apierrors.IsServerTimeout(err) || apierrors.IsTooManyRequests(err)
	}, call)
}

// Attended is the Executor of a command. It prints each step. A volume that fails does not hold up the others, but is an error in the end.
type Attended struct {
	Output io.Writer
	DryRun bool

	steps, skipped int
}

// Execute implements Executor.
func (a *Attended) Execute(ctx context.Context, work []Work) error {
	failed := 0
	for _, w := range work {
		a.print("", w.title)
		if err := a.take(ctx, w.steps); isAnswer(err) {
			failed++
			a.print("  failed: ", err.Error())
		} else if err != nil {
			return err
		}
		if w.problem != "" {
			a.skipped++
			a.print("  skipped: ", w.problem)
		}
		for _, warning := range w.warnings {
			a.print("  warning: ", warning)
		}
	}
	if failed > 0 {
		return errors.Errorf("%d of %d objects failed", failed, len(work))
	}
	return nil
}

func (a *Attended) take(ctx context.Context, steps []step) error {
	for _, s := range steps {
		if !a.DryRun {
			if err := withRetries(func() error { return s.do(ctx) }); err != nil {
				return err
			}
		}
		a.steps++
		a.print("  ", s.what)
	}
	return nil
}

// Summarise prints the last line.
func (a *Attended) Summarise() {
	switch {
	case a.steps+a.skipped == 0:
		a.print("", "Nothing to do.")
	case a.DryRun:
		a.print("", fmt.Sprintf("Dry run, nothing changed. Steps: %d. Skipped: %d.", a.steps, a.skipped))
	default:
		a.print("", fmt.Sprintf("Done. Steps: %d.", a.steps))
	}
}

func (a *Attended) print(prefix, text string) {
	fmt.Fprintln(a.Output, prefix+events.Plain(text))
}
