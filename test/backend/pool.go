package backend

import (
	"context"
	stderrors "errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/backend/driver"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/worker"
)

// Pool is the disks, which are sparse files, and the workers that have each.
type Pool struct {
	dir string

	mutex   sync.Mutex
	disks   map[string]*disk
	running map[worker.Worker]bool
}

type disk struct {
	size   int64
	fenced bool
	// holders keep the disk while they are off.
	holders []worker.Worker
}

// newPool takes over the disks that an earlier cluster has left in dir.
func newPool(dir string) (*Pool, error) {
	p := &Pool{dir: dir, disks: map[string]*disk{}, running: map[worker.Worker]bool{}}
	files, _ := filepath.Glob(p.file("disk-*")) // The pattern is well formed.
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			return nil, errors.WithStack(err)
		}
		p.disks[strings.TrimSuffix(info.Name(), filepath.Ext(file))] = &disk{size: info.Size(), fenced: true}
	}
	return p, nil
}

// DiskFile returns the file of a disk of the pool in dir.
func DiskFile(dir, name string) string { return filepath.Join(dir, name+".raw") }

func (p *Pool) file(name string) string { return DiskFile(p.dir, name) }

// SetRunning must follow the start of a worker's QEMU, and come before its end.
func (p *Pool) SetRunning(ctx context.Context, w worker.Worker, running bool) (err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.running[w] = running
	for name, d := range p.disks {
		if running && slices.Contains(d.holders, w) {
			err = stderrors.Join(err, w.Monitor(p.dir).Plug(ctx, name, p.file(name)))
		}
	}
	return err
}

// tell calls the hypervisor of each of the workers that runs. The caller holds the mutex.
func (p *Pool) tell(workers []worker.Worker, call func(worker.Monitor) error) (err error) {
	for _, w := range workers {
		if p.running[w] {
			err = stderrors.Join(err, call(w.Monitor(p.dir)))
		}
	}
	return err
}

// create makes a blank disk, or a copy of another.
func (p *Pool) create(ctx context.Context, name, source string, size int64, fenced bool) (int64, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if made := p.disks[name]; made != nil {
		return made.size, nil
	}
	err := os.WriteFile(p.file(name), nil, 0o600)
	if source != "" {
		size, err = p.copy(ctx, source, name, size)
	}
	if err == nil {
		err = os.Truncate(p.file(name), size)
	}
	if err != nil {
		return 0, err
	}
	d := &disk{size: size, fenced: fenced}
	if p.disks[name] = d; !fenced {
		d.holders = worker.All
	}
	return size, p.tell(d.holders, func(m worker.Monitor) error { return m.Plug(ctx, name, p.file(name)) })
}

// copy takes what a power cut would leave: as in a cloud, nothing asks the filesystem to flush.
func (p *Pool) copy(ctx context.Context, from, to string, size int64) (int64, error) {
	source := p.disks[from]
	if source == nil {
		return 0, errors.Errorf("there is no disk %s", from)
	}
	pause := func(paused bool) error {
		return p.tell(source.holders, func(m worker.Monitor) error { return m.Pause(context.WithoutCancel(ctx), paused) })
	}
	return max(size, source.size), stderrors.Join(pause(true), proc.Run(ctx, "cp", "--sparse=always", p.file(from), p.file(to)), pause(false))
}

func (p *Pool) remove(ctx context.Context, name string) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	d := p.disks[name]
	if d == nil {
		return nil
	}
	if d.fenced && len(d.holders) > 0 {
		return errors.Errorf("%s is still attached to %s", name, d.holders[0].Name())
	}
	delete(p.disks, name)
	return stderrors.Join(p.tell(d.holders, func(m worker.Monitor) error { return m.Unplug(ctx, name) }), os.Remove(p.file(name)))
}

func (p *Pool) grow(ctx context.Context, name string, size int64) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	d := p.disks[name]
	if d == nil {
		return errors.Errorf("there is no disk %s", name)
	}
	d.size = max(d.size, size)
	return stderrors.Join(os.Truncate(p.file(name), d.size), p.tell(d.holders, func(m worker.Monitor) error { return m.Resize(ctx, name, d.size) }))
}

func (p *Pool) attach(ctx context.Context, name string, w worker.Worker) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	attached := 0
	for _, other := range p.disks {
		if other.fenced && slices.Contains(other.holders, w) {
			attached++
		}
	}
	d := p.disks[name]
	switch {
	case d == nil:
		return errors.Errorf("there is no disk %s", name)
	case slices.Contains(d.holders, w):
		return nil
	case len(d.holders) > 0:
		return errors.Errorf("%s is attached to %s", name, d.holders[0].Name())
	case attached >= driver.MaxAttachments:
		return errors.Errorf("%s has its limit of %d disks", w.Name(), attached)
	}
	d.holders = []worker.Worker{w}
	return p.tell(d.holders, func(m worker.Monitor) error { return m.Plug(ctx, name, p.file(name)) })
}

func (p *Pool) detach(ctx context.Context, name string, w worker.Worker) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	d := p.disks[name]
	if d == nil || !slices.Contains(d.holders, w) {
		return nil
	}
	err := p.tell(d.holders, func(m worker.Monitor) error { return m.Unplug(ctx, name) })
	if err == nil {
		d.holders = nil
	}
	return err
}
