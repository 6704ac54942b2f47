package store

import (
	"context"
	"io/fs"
	"reflect"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

// confirmRootLayout knows the volume's disk by its mark. One that has none yet comes from 0.11, an import, an earlier release or a backup of its files.
func (d *Disk) confirmRootLayout(ctx context.Context, config serverapi.Config, grant Grant) (state, error) {
	current, marked := d.readMark(config.Identity)
	var err error
	if marked {
		err = current.confirm(config)
	} else {
		current, err = d.confirmUnmarked(ctx, config, grant)
	}
	if err == nil {
		d.current = current
		d.keepRootState()
	}
	return current, err
}

func (d *Disk) confirmUnmarked(ctx context.Context, config serverapi.Config, grant Grant) (state, error) {
	stored, err := d.readState()
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, files.ErrWrongType) && !errors.Is(err, errDamagedState) {
		return state{}, errors.Wrapf(err, "read %s/%s on the disk; check the backend's health", stateDirectory, stateFile)
	}
	isOthers := stored.Identity != "" && stored.Identity != config.Identity
	if stored.Identity = config.Identity; err == nil {
		// No grant makes a disk of another layout or format readable.
		if refusal := stored.confirm(config); refusal != nil {
			return state{}, errors.Errorf("%v. If this is the right disk and %s is only left over, delete that from a pod that mounts the backend claim", refusal, stateDirectory)
		}
		if !isOthers {
			return stored, nil
		}
	}
	if isOthers = isOthers || len(d.marks()) > 0; isOthers || d.isBlank() {
		if err := grant.wait(ctx, config.Identity); errors.Is(err, errDenied) {
			return state{}, errors.Errorf("the disk was replaced: it is %s, and is never served in the place of volume %q: bind the backend claim to this volume's own disk, or restore that from a backup. "+
				"If it is the right disk after all, annotate the backend claim with nfsrwx.io/accept-disk=<the name of the disk's PV>",
				map[bool]string{true: "another volume's", false: "blank"}[isOthers], config.Identity)
		} else if err != nil {
			return state{}, err
		}
	}
	// The permissions count as applied, since nothing says which of the files' own are a client's choice.
	given := config.Permissions
	return state{Version: formatVersion, Layout: serverapi.LayoutRoot, Identity: config.Identity, UID: given.UID, GID: given.GID, Mode: given.Mode}, nil
}

// keepRootState puts back a mark or a state file that is missing or changed.
func (d *Disk) keepRootState() {
	inFile, _ := d.readState()
	if inMark, _ := d.readMark(d.current.Identity); !reflect.DeepEqual(inFile, d.current) || !reflect.DeepEqual(inMark, d.current) {
		d.recordState(d.current)
	}
}

// recordState is for changes that the next start can work out again, so a full disk does not stop this one.
func (d *Disk) recordState(s state) {
	if err := d.writeState(s); err != nil {
		klog.ErrorS(nil, "Cannot update the disk's state file", "cause", err.Error())
	}
}
