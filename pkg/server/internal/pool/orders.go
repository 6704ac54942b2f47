package pool

import (
	"cmp"
	"context"
	"io/fs"
	"strconv"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
)

// Create is part of serverapi.Pool.
func (p *Pool) Create(ctx context.Context, wanted serverapi.Directory) error {
	if err := wanted.Check(); err != nil {
		return err
	}
	if wanted.Source != "" {
		return p.awaitCopy(ctx, wanted)
	}
	return p.create(ctx, wanted, volume{size: wanted.Size})
}

func (p *Pool) create(ctx context.Context, wanted serverapi.Directory, added volume) error {
	found, exists, done := p.take(wanted.Identity)
	defer done()
	if found.damage != nil {
		return errors.Wrap(found.damage, "the volume exists, and is kept as it is")
	}
	if !exists {
		// An earlier directory of this identity must not be served in its place.
		if err := p.settle(ctx, wanted.Identity); err != nil {
			return err
		}
		if err := p.add(ctx, wanted, added); err != nil {
			return err
		}
	}
	return p.commit(ctx, wanted.Identity)
}

// commit also follows an order that finds nothing to do, as its first try may have failed here.
func (p *Pool) commit(ctx context.Context, identity string) error {
	if err := files.SyncDirectory(p.root, volumesDirectory); err != nil {
		return errors.Wrap(err, "save the pool's list of volumes")
	}
	return p.settle(ctx, identity)
}

func (p *Pool) settle(ctx context.Context, identity string) (err error) {
	var owed bool
	if p.change(func() { owed = p.unsettled[identity] }); owed {
		if err = p.engine.Export(ctx); err == nil {
			p.change(func() { delete(p.unsettled, identity) })
		}
	}
	return err
}

func (p *Pool) add(ctx context.Context, wanted serverapi.Directory, added volume) (err error) {
	if added.project, err = p.projects.next(p.root); err != nil {
		return err
	}
	if err := p.admit(added); err != nil {
		return err
	}
	name := added.trashName()
	if err = p.stage(ctx, trashDirectory+"/"+name, &added, wanted); err == nil {
		err = p.root.Rename(trashDirectory+"/"+name, pathOf(wanted.Identity))
	}
	p.change(func() {
		if added.digest = wanted.Digest(); err != nil {
			p.counts[added.isSnapshot()]--
		} else if p.volumes[wanted.Identity] = added; !added.isSnapshot() {
			p.unsettled[wanted.Identity] = true
		}
	})
	if err != nil {
		p.trash.add(name, added)
		return errors.Wrap(err, "make the volume's directory")
	}
	klog.InfoS("Added a volume", "identity", wanted.Identity, "size", wanted.Size, "project", added.project, "source", wanted.Source, "snapshot", wanted.Snapshot)
	return nil
}

func (v volume) trashName() string { return strconv.FormatUint(uint64(v.project), 10) }

// stage flushes only the manifest. XFS logs in order, so all else is on the disk once the rename is.
func (p *Pool) stage(ctx context.Context, path string, added *volume, wanted serverapi.Directory) error {
	err := cmp.Or(p.root.Mkdir(path, 0o700), p.makeInProject(path+"/"+dataDirectory, added.project))
	if err == nil && wanted.Source != "" {
		err = p.fill(ctx, path, added, wanted.Source)
	}
	// The limits come after a copy, whose directories may take a block more than those of a source that is full.
	if err := cmp.Or(err, p.limit(*added), p.applyPermissions(ctx, path, wanted.Permissions, serverapi.Permissions{})); err != nil {
		return err
	}
	content, err := wanted.JSON()
	if err != nil {
		return err
	}
	return files.Create(p.root, path+"/"+manifestFile, content)
}

func (p *Pool) makeInProject(path string, project uint32) error {
	if err := cmp.Or(p.root.Mkdir(path, 0o700), p.root.Chmod(path, fs.ModePerm)); err != nil {
		return err
	}
	directory, err := p.root.Open(path)
	if err != nil {
		return err
	}
	defer directory.Close()
	return p.disk.SetProject(directory, project)
}

// applyPermissions stays inside the volume, whatever its clients rename meanwhile.
func (p *Pool) applyPermissions(ctx context.Context, path string, wanted, applied serverapi.Permissions) error {
	data, err := p.root.OpenRoot(path + "/" + dataDirectory)
	if err != nil {
		return err
	}
	defer data.Close()
	return store.ApplyPermissions(ctx, data, ".", wanted, applied)
}

// Update is part of serverapi.Pool.
func (p *Pool) Update(ctx context.Context, wanted serverapi.Directory) error {
	if err := wanted.Check(); err != nil {
		return err
	}
	found, exists, done := p.take(wanted.Identity)
	defer done()
	path, next := pathOf(wanted.Identity), volume{project: found.project, size: wanted.Size, reserved: max(wanted.Size, found.size, found.reserved), digest: wanted.Digest()}
	switch {
	case !exists:
		return serverapi.ErrNoDirectory
	case found.isSnapshot() || wanted.Snapshot:
		return errors.New("a snapshot cannot be changed")
	case found.project == 0:
		return errors.Wrap(found.damage, "the volume cannot be served; restore it from a backup")
	// A quota counts whole blocks, so the size that it gives may be the larger.
	case wanted.Size < found.size && (found.damage == nil || found.size-wanted.Size >= blockSize):
		return errors.Errorf("the volume has %d bytes, and cannot shrink to %d", found.size, wanted.Size)
	}
	if err := p.promise(next.cost() - found.cost()); err != nil {
		return err
	}
	// The room stays promised even if the rest fails, as the manifest may have been saved.
	found.reserved = next.reserved
	p.change(func() { p.volumes[wanted.Identity] = found })
	if err := p.rewrite(ctx, path, wanted); err != nil {
		return errors.Wrap(err, "change the volume")
	}
	if err := p.limit(next); err != nil {
		return err
	}
	p.change(func() {
		if p.volumes[wanted.Identity] = next; found.damage != nil {
			p.unsettled[wanted.Identity] = true
		}
	})
	return p.settle(ctx, wanted.Identity)
}

// rewrite applies each permission once, so that what users change afterwards stays. With no manifest, all count as applied.
func (p *Pool) rewrite(ctx context.Context, path string, wanted serverapi.Directory) error {
	if stored, err := p.readManifest(path); err == nil {
		if err := p.applyPermissions(ctx, path, wanted.Permissions, stored.Permissions); err != nil {
			return err
		}
	}
	directory, err := p.root.OpenRoot(path)
	if err != nil {
		return err
	}
	defer directory.Close()
	content, err := wanted.JSON()
	if err != nil {
		return err
	}
	return files.Replace(directory, manifestFile, content)
}

// Read is part of serverapi.Pool.
func (p *Pool) Read(_ context.Context, identity string) (serverapi.Directory, error) {
	_, exists, done := p.take(identity)
	defer done()
	if !exists {
		return serverapi.Directory{}, serverapi.ErrNoDirectory
	}
	return p.readManifest(pathOf(identity))
}

// Remove is part of serverapi.Pool.
func (p *Pool) Remove(ctx context.Context, identity string) error {
	p.cancelCopy(identity)
	found, exists, done := p.take(identity)
	defer done()
	if !exists {
		return p.commit(ctx, identity)
	}
	if p.isSource(identity) {
		return errors.New("a snapshot or a clone is being made of it, and it goes after that")
	}
	name := found.trashName()
	if found.project == 0 {
		name = identity
	}
	if err := p.root.Rename(pathOf(identity), trashDirectory+"/"+name); err != nil {
		return errors.Wrap(err, "remove the volume's directory")
	}
	p.change(func() {
		delete(p.volumes, identity)
		if p.counts[found.isSnapshot()]--; !found.isSnapshot() {
			p.unsettled[identity] = true
		}
	})
	klog.InfoS("Removed a volume", "identity", identity)
	// Its clients lose the volume before its files.
	defer p.trash.add(name, found)
	return p.commit(ctx, identity)
}
