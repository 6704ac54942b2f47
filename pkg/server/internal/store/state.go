package store

import (
	"encoding/json"
	"path"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

const (
	stateDirectory = ".nfsrwx"
	stateFile      = "volume.json"
	maxStateSize   = 64 << 10
	// formatVersion rises when an older server would misread the disk.
	formatVersion = 1
)

var errDamagedState = errors.New("not a state file")

// state is the content of stateFile.
type state struct {
	Version  int              `json:"version"`
	Layout   serverapi.Layout `json:"layout"`
	Identity string           `json:"identity,omitempty"`
	// The permissions last applied to the whole tree.
	UID  *uint32 `json:"uid,omitempty"`
	GID  *uint32 `json:"gid,omitempty"`
	Mode string  `json:"mode,omitempty"`
}

func (d *Disk) readState() (state, error) {
	directory, err := files.OpenDirectory(d.root, false, stateDirectory)
	if err != nil {
		return state{}, err
	}
	defer directory.Close()
	content, err := files.Read(directory, stateFile, maxStateSize)
	if err != nil {
		return state{}, err
	}
	var s state
	// A newer format may not fit the other fields, and must still be known as newer.
	if err := json.Unmarshal(content, &s); s.Version < 1 || err != nil && s.Version <= formatVersion {
		return state{}, errDamagedState
	}
	return s, nil
}

// writeState gives a root-layout disk its mark too.
func (d *Disk) writeState(s state) error {
	content, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if s.Layout == serverapi.LayoutRoot {
		d.writeMark(s.Identity, content)
	}
	directory, err := files.OpenDirectory(d.root, true, stateDirectory)
	if err != nil {
		return err
	}
	defer directory.Close()
	return files.Replace(directory, stateFile, append(content, '\n'))
}

// confirm refuses a disk that the pod spec does not describe.
func (s state) confirm(config serverapi.Config) error {
	switch {
	case s.Version > formatVersion:
		return errors.Errorf("the disk has format %d, newer than this server's %d: use the server image that last served it, or a later one", s.Version, formatVersion)
	case s.Identity != config.Identity && s.Identity != "":
		return errors.Errorf("the disk was replaced: %s says that it belongs to volume %.36q, not to %q: bind the backend claim to this volume's own disk, or restore that from a backup",
			path.Join(stateDirectory, stateFile), s.Identity, config.Identity)
	case s.Layout != config.Layout:
		return errors.Errorf("the disk has layout %.16q, but the server's pod says %q: bind the backend claim to this volume's own disk, or undo the change to the pod's environment", s.Layout, config.Layout)
	default:
		return nil
	}
}
