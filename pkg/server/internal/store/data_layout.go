package store

import (
	"cmp"
	"context"
	"io/fs"
	"path"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

// stagedData is the data directory until the state file is on the disk.
const stagedData = stateDirectory + "/data.new"

func (d *Disk) confirmDataLayout(ctx context.Context, config serverapi.Config, grant Grant) (state, error) {
	current, err := d.readState()
	if errors.Is(err, fs.ErrNotExist) {
		current = state{Version: formatVersion, Layout: config.Layout, Identity: config.Identity}
		if err := d.initialise(ctx, current, grant); err != nil {
			return state{}, err
		}
		return current, d.publishData()
	}
	if err == nil && current.Version == formatVersion && current.Layout.HasDataDirectory() && current.Identity == "" {
		err = errDamagedState
	}
	if err != nil {
		return state{}, errors.Wrapf(err, "read %s/%s on the disk; check the backend's health, or restore the file from a backup", stateDirectory, stateFile)
	}
	if err := current.confirm(config); err != nil {
		return state{}, err
	}
	return current, d.publishData()
}

// IsBlank reports whether no volume of the data layout has begun on the disk.
func (d *Disk) IsBlank() bool {
	_, stateErr := d.readState()
	_, dataErr := d.root.Lstat(serverapi.DataDirectory)
	return errors.Is(stateErr, fs.ErrNotExist) && errors.Is(dataErr, fs.ErrNotExist)
}

// initialise commits by writing the state file. A crash before that leaves a
// disk that is still blank, and one after it leaves only publishData to do.
func (d *Disk) initialise(ctx context.Context, initial state, grant Grant) error {
	if _, err := d.root.Lstat(serverapi.DataDirectory); !errors.Is(err, fs.ErrNotExist) {
		return errors.Errorf("the disk was replaced or used before: it has no identity but holds %q, which may be someone else's: give a new volume a blank disk; for an old one, restore %s/%s from a backup",
			serverapi.DataDirectory, stateDirectory, stateFile)
	}
	if err := grant.Await(ctx, initial.Identity); err != nil {
		return err
	}
	err := d.stageData()
	if err == nil {
		err = d.writeState(initial)
	}
	return errors.Wrap(err, "initialise the disk, which must be writable and not full")
}

func (d *Disk) stageData() error {
	staged, err := files.OpenDirectory(d.root, true, stateDirectory, path.Base(stagedData))
	if err != nil {
		return err
	}
	defer staged.Close()
	info, err := staged.Stat(".")
	if err != nil {
		return err
	}
	// The inherited set-group-ID bit is the pod's fsGroup at work.
	if err := staged.Chmod(".", fs.ModePerm|info.Mode()&fs.ModeSetgid); err != nil {
		return err
	}
	return cmp.Or(files.SyncDirectory(staged, "."), files.SyncDirectory(d.root, stateDirectory), files.SyncDirectory(d.root, "."))
}

func (d *Disk) publishData() error {
	err := files.RequireType(d.root, serverapi.DataDirectory, fs.ModeDir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = d.root.Rename(stagedData, serverapi.DataDirectory); err == nil {
			err = files.SyncDirectory(d.root, ".")
		}
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, files.ErrWrongType) {
		return errors.Errorf("the disk has lost its directory %q, and an empty one is never served in its place: restore it from a backup", serverapi.DataDirectory)
	}
	return errors.Wrap(err, "open the disk's data directory")
}
