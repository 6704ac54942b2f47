package store

import (
	"io/fs"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// confirmRootLayout accepts a disk with no usable state: 0.11 wrote none, and
// tenants can delete or overwrite ours.
func (d *Disk) confirmRootLayout(config serverapi.Config) (state, error) {
	current, err := d.readState()
	switch {
	case err == nil:
		if err := current.confirm(config); err != nil {
			return state{}, errors.Errorf("%v. If this is the right disk and %s was only copied here with another volume's files, delete it from a pod that mounts the backend claim", err, stateDirectory)
		}
		if current.Identity != "" {
			return current, nil
		}
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errWrongType), errors.Is(err, errDamagedState):
		if current, err = d.inferState(config); err != nil {
			return state{}, err
		}
	default:
		return state{}, errors.Wrapf(err, "read %s/%s on the disk; check the backend's health", stateDirectory, stateFile)
	}
	current.Identity = config.Identity
	d.recordState(current)
	return current, nil
}

// inferState counts a setting as applied if the root already shows it, as 0.11
// did, so that adopting a tree does not rewrite it.
func (d *Disk) inferState(config serverapi.Config) (state, error) {
	inferred := state{Version: formatVersion, Layout: serverapi.LayoutRoot}
	wanted, err := newChange(config.Permissions, inferred)
	if err != nil {
		return state{}, err
	}
	top, err := statEntry(d.root, ".")
	if err != nil {
		return state{}, errors.Wrap(err, "examine the disk")
	}
	if !differs(wanted.uid, top.uid) {
		inferred.UID = wanted.uid
	}
	if !differs(wanted.gid, top.gid) {
		inferred.GID = wanted.gid
	}
	if wanted.mode.Apply(top.bits, true) == top.bits {
		inferred.Mode = config.Permissions.Mode
	}
	return inferred, nil
}

// recordState is for changes that the next start can work out again, so a full disk does not stop this one.
func (d *Disk) recordState(s state) {
	if err := d.writeState(s); err != nil {
		klog.ErrorS(nil, "Cannot update the disk's state file", "cause", err.Error())
	}
}
