package main

import (
	"context"
	stderrors "errors"
	"time"
)

const (
	// calmTime passes before idling is measured.
	calmTime = 15 * time.Second
	// idleTime covers one round of the daemon's slowest routine, which asks a thousand servers.
	idleTime = 2 * time.Minute
)

// rest is how a provisioner idles among its volumes, and comes back from a restart.
type rest struct {
	idleWrites, restartWrites int
	// core is the share of one that it used.
	core           float64
	resident, peak float64
	restart        time.Duration
}

func (d *daemon) takeRest(ctx context.Context) (r rest, err error) {
	for _, step := range []func(context.Context, *rest) error{d.idle, d.restartUnasked, d.restartForAClaim} {
		if err := step(ctx, &r); err != nil {
			return r, err
		}
	}
	progress("at rest: %.2f%% of a core, %.0f MiB; a restart took %.1f s", 100*r.core, r.resident, r.restart.Seconds())
	return r, nil
}

func (d *daemon) idle(ctx context.Context, r *rest) error {
	if err := pause(ctx, calmTime); err != nil {
		return err
	}
	start := time.Now()
	before, beforeErr := cpuTime(d.PID())
	// Memory rises and falls with the garbage collector, so the highest reading counts.
	for time.Since(start) < idleTime {
		resident, peak, err := d.memory()
		if err := stderrors.Join(err, pause(ctx, time.Second)); err != nil {
			return err
		}
		r.resident, r.peak = max(r.resident, resident), peak
	}
	after, afterErr := cpuTime(d.PID())
	r.core = (after - before).Seconds() / time.Since(start).Seconds()
	requests, err := d.stage.audit.since(start)
	r.idleWrites = countOf(requests, request.writes)
	return stderrors.Join(beforeErr, afterErr, err)
}

// restartUnasked gives the new process nothing to do, so that any write is one too many. The next step times how soon it gets to work.
func (d *daemon) restartUnasked(ctx context.Context, r *rest) error {
	start := time.Now()
	if err := d.terminate(ctx); err != nil {
		return err
	}
	if err := stderrors.Join(d.launch(ctx), pause(ctx, calmTime)); err != nil {
		return err
	}
	requests, err := d.stage.audit.since(start)
	r.restartWrites = countOf(requests, request.writes)
	return err
}

// restartForAClaim times from SIGTERM until a claim that was made in the gap serves.
func (d *daemon) restartForAClaim(ctx context.Context, r *rest) error {
	start := time.Now()
	if err := d.terminate(ctx); err != nil {
		return err
	}
	if err := d.launch(ctx); err != nil {
		return err
	}
	return d.explain(ctx, func(ctx context.Context) error {
		_, err := d.stage.timeCreation(ctx, user{d.stage}, 1)
		r.restart = time.Since(start)
		return err
	})
}
