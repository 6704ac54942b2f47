package pool

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/mirror"
)

const (
	// linksDirectory lies beside the data of a copy that is being made.
	linksDirectory = "links"
	// copiesAtOnce keeps a large copy from holding up all others, and a burst of them from taking all of the disk's time.
	copiesAtOnce = 4
	// copyPatience is how long an order waits for its copy.
	copyPatience = time.Second
	// heldPasses allows for requests that had begun before the hold.
	heldPasses = 10
	// longestHold ends before the server's own probe, which may be waiting too, makes it unready.
	longestHold = 12 * time.Second
)

// copying is a copy that outlasts the order which began it.
type copying struct {
	cancel func()
	// err is set before done is closed.
	done chan struct{}
	err  error
}

func (p *Pool) awaitCopy(ctx context.Context, wanted serverapi.Directory) error {
	var c *copying
	p.change(func() {
		if c = p.copies[wanted.Identity]; c == nil {
			lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
			c = &copying{cancel: cancel, done: make(chan struct{})}
			p.copies[wanted.Identity] = c
			go func() {
				defer close(c.done)
				defer cancel()
				c.err = p.copy(lasting, wanted)
			}()
		}
	})
	select {
	case <-c.done:
		p.change(func() {
			if p.copies[wanted.Identity] == c {
				delete(p.copies, wanted.Identity)
			}
		})
		return c.err
	case <-time.After(copyPatience):
		return serverapi.ErrCopying
	}
}

func (p *Pool) cancelCopy(identity string) {
	var c *copying
	p.change(func() {
		c = p.copies[identity]
		delete(p.copies, identity)
	})
	if c != nil {
		c.cancel()
		<-c.done
	}
}

func (p *Pool) isSource(identity string) (is bool) {
	p.change(func() { is = p.sources[identity] > 0 })
	return is
}

// copy needs no source for a directory that exists.
func (p *Pool) copy(ctx context.Context, wanted serverapi.Directory) error {
	source, exists, done := p.take(wanted.Source)
	var made bool
	p.change(func() {
		p.sources[wanted.Source]++
		_, made = p.volumes[wanted.Identity]
	})
	done()
	defer p.change(func() {
		if p.sources[wanted.Source]--; p.sources[wanted.Source] == 0 {
			delete(p.sources, wanted.Source)
		}
	})
	switch {
	case made:
		return p.commit(ctx, wanted.Identity)
	case !exists:
		return serverapi.ErrNoDirectory
	case source.damage != nil:
		return errors.Wrap(source.damage, "the source cannot be copied")
	}
	if err := p.checkFit(wanted.Source, wanted.Size); err != nil {
		return err
	}
	added := volume{size: wanted.Size}
	if wanted.Snapshot {
		usage, err := p.disk.Usage(source.project)
		if err != nil {
			return err
		}
		added.holds = costOfFiles(usage)
	}
	return p.create(ctx, wanted, added)
}

func (p *Pool) checkFit(source string, size int64) (err error) {
	p.change(func() {
		if has := p.volumes[source].size; size < has {
			err = errors.Errorf("the source has %d bytes, and a copy cannot have fewer", has)
		}
	})
	return err
}

func settleHeld(ctx context.Context, tree *mirror.Mirror) error {
	ctx, cancel := context.WithTimeout(ctx, longestHold)
	defer cancel()
	err := tree.Settle(ctx, heldPasses)
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.Errorf("the volume keeps changing, and has too many files to be checked in the %s that its pods may be kept waiting: pause its writers", longestHold)
	}
	return err
}

// fill copies while clients work. Only if they have changed something do they wait, while that is copied again.
func (p *Pool) fill(ctx context.Context, path string, added *volume, source string) error {
	if err := p.copiers.Acquire(ctx, 1); err != nil {
		return errors.WithStack(err)
	}
	defer p.copiers.Release(1)
	links := path + "/" + linksDirectory
	if err := p.makeInProject(links, added.project); err != nil {
		return err
	}
	tree := mirror.New(p.dataPath(pathOf(source)), p.dataPath(path), filepath.Join(p.root.Name(), links), p.disk.Clone)
	err := tree.Settle(ctx, 2)
	if errors.Is(err, mirror.ErrChanging) {
		err = p.engine.Hold(ctx, source, func() error { return settleHeld(ctx, tree) })
	}
	if err == nil {
		err = cmp.Or(p.checkFit(source, added.size), p.root.RemoveAll(links))
	}
	if err != nil || !added.isSnapshot() {
		return errors.Wrap(err, "copy the files")
	}
	// The source may have grown or shrunk meanwhile.
	usage, err := p.disk.Usage(added.project)
	if err == nil {
		err = p.promise(costOfFiles(usage) - added.holds)
	}
	if err == nil {
		added.holds = costOfFiles(usage)
	}
	return err
}
