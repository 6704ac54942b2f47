package store

import (
	"context"
	"io/fs"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

// claimCopy gives a clone, or a restored snapshot, its own identity. The state file goes last, so a crash repeats it all.
func (d *Disk) claimCopy(ctx context.Context, config serverapi.Config, grant Grant) error {
	if config.Origin == "" {
		return nil
	}
	current, err := d.readState()
	if marked, found := d.readMark(config.Origin); found {
		current, err = marked, nil
	}
	if _, claimed := d.readMark(config.Identity); claimed {
		return nil
	}
	switch {
	case err == nil && current.Identity == config.Origin:
	case errors.Is(err, fs.ErrNotExist) && (config.Layout == serverapi.LayoutData || d.isBlank()):
		return errors.Errorf("the disk is blank, and not a copy of volume %q: its backend has ignored the data source. "+
			"Use a backend that can clone and restore snapshots; if the volume was in use and has been emptied on purpose, take NFSRWX_ORIGIN off its Deployment", config.Origin)
	default:
		// It has its identity already, or it is 0.11's and has none, or the usual checks refuse it.
		return nil
	}
	source := config
	source.Identity = config.Origin
	if err := current.confirm(source); err != nil {
		return err
	}
	if err := grant.Await(ctx, config.Identity); err != nil {
		return err
	}
	current.Identity = config.Identity
	if err = d.removeClientRecords(); err == nil {
		err = d.writeState(current)
	}
	return errors.Wrap(err, "give the copy its own identity")
}

func (d *Disk) isBlank() bool {
	errFound := errors.New("found")
	return files.EachEntry(d.root, func(name string) error {
		if name == "lost+found" {
			return nil
		}
		return errFound
	}) == nil
}

// removeClientRecords removes those of every engine: the source's clients never reclaim from a copy.
func (d *Disk) removeClientRecords() error {
	directory, err := files.OpenDirectory(d.root, true, stateDirectory)
	if err != nil {
		return err
	}
	defer directory.Close()
	return files.EachEntry(directory, func(name string) error {
		if name == stateFile {
			return nil
		}
		return directory.RemoveAll(name)
	})
}
