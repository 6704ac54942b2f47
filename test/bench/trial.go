package main

import (
	"context"
	"time"
)

const (
	// afterwork is how long requests that follow a claim's binding still count as its cost.
	afterwork = 2 * time.Second
	// unmountAllowance is the longest pause that does not count as deleting.
	unmountAllowance = 15 * time.Second
)

// trial is one burst of volumes, made and deleted on a stage of its own.
type trial struct {
	creation, deletion time.Duration
	// allowance is the part of deletion in which every volume was released and none yet touched.
	allowance                time.Duration
	creationCPU, deletionCPU profile
	// requests and failed are the provisioner's, per volume made.
	requests, failed float64
	rest             rest
}

// burst is a set of volumes that serve.
type burst struct {
	claims []string
	took   time.Duration
}

// timeCreation makes volumes at once, and returns when all are bound and served.
func (s *stage) timeCreation(ctx context.Context, m maker, count int) (burst, error) {
	claims, serving := s.nextNames(count), s.census.now().bound
	for _, claim := range claims {
		if err := m.prepare(claim); err != nil {
			return burst{}, err
		}
	}
	start := time.Now()
	err := forEach(claims, func(claim string) error { return m.create(ctx, claim) })
	if err == nil {
		err = s.census.awaitServing(ctx, serving+count)
	}
	return burst{claims, time.Since(start)}, err
}

// create fills in the trial's costs of making volumes. d is nil for the floor.
func (t *trial) create(ctx context.Context, s *stage, m maker, d *daemon, count int) ([]string, error) {
	if err := pause(ctx, afterwork); err != nil {
		return nil, err
	}
	start := time.Now()
	var made burst
	var err error
	t.creationCPU, err = s.profileOf(d, count, func() (err error) {
		if made, err = s.timeCreation(ctx, m, count); err != nil {
			return err
		}
		return s.awaitQuiet(ctx)
	})
	if err != nil {
		return nil, err
	}
	t.creation = made.took
	requests, err := s.audit.since(start)
	if d != nil {
		progress("requests for %d volumes: %v", count, tally(requests))
	}
	t.requests, t.failed = float64(len(requests))/float64(count), float64(countOf(requests, request.failed))/float64(count)
	return made.claims, err
}

// awaitQuiet waits until the provisioner has stopped writing, or for a minute.
func (s *stage) awaitQuiet(ctx context.Context) error {
	for range time.Minute / afterwork {
		start := time.Now()
		if err := pause(ctx, afterwork); err != nil {
			return err
		}
		if requests, err := s.audit.since(start); err != nil || countOf(requests, request.writes) == 0 {
			return err
		}
	}
	return nil
}

// remove deletes the volumes, and returns when all their objects and disks are gone.
func (t *trial) remove(ctx context.Context, s *stage, m maker, d *daemon, claims []string) (err error) {
	s.census.update(func(n *counts) { n.firstTeardown = time.Time{} })
	before := s.census.now()
	others := before.objects / before.bound * (before.bound - len(claims))
	start := time.Now()
	t.deletionCPU, err = s.profileOf(d, len(claims), func() error {
		if err := forEach(claims, func(claim string) error { return m.remove(ctx, claim) }); err != nil {
			return err
		}
		return s.census.await(ctx, "the volumes are gone", func(n counts) bool { return n.objects <= others })
	})
	after := s.census.now()
	t.deletion, t.allowance = time.Since(start), min(max(0, after.firstTeardown.Sub(after.lastRelease)), unmountAllowance)
	return err
}

func (b *bench) floorTrial(ctx context.Context, count int) (trial, error) {
	return onStage(ctx, func(ctx context.Context, s *stage) (t trial, err error) {
		f := b.newFloor(s)
		// The provisioner makes a first volume too.
		if _, err := s.timeCreation(ctx, f, 1); err != nil {
			return t, err
		}
		claims, err := t.create(ctx, s, f, nil, count)
		if err == nil {
			err = t.remove(ctx, s, f, nil, claims)
		}
		if err != nil {
			return t, err
		}
		progress("%d claims, the floor: made in %.1f s, deleted in %.1f s", count, t.creation.Seconds(), t.deletion.Seconds())
		return t, nil
	})
}

// provisionerTrial also lets the provisioner rest among its volumes, if asked.
func (b *bench) provisionerTrial(ctx context.Context, count int, rests bool) (trial, error) {
	return onStage(ctx, func(ctx context.Context, s *stage) (t trial, err error) {
		d, err := b.program.start(ctx, s)
		if err != nil {
			return t, err
		}
		var claims []string
		err = d.explain(ctx, func(ctx context.Context) error {
			claims, err = t.create(ctx, s, user{s}, d, count)
			return err
		})
		if err == nil && rests {
			t.rest, err = d.takeRest(ctx)
		}
		if err == nil {
			err = d.explain(ctx, func(ctx context.Context) error { return t.remove(ctx, s, user{s}, d, claims) })
		}
		if err != nil {
			return t, err
		}
		progress("%d claims, the provisioner: made in %.1f s, deleted in %.1f s, %.1f s of that the allowance", count, t.creation.Seconds(), t.deletion.Seconds(), t.allowance.Seconds())
		return t, nil
	})
}
