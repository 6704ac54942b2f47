package mounts

import (
	"strings"

	"github.com/moby/sys/mount"
	"github.com/moby/sys/mountinfo"
	"github.com/pkg/errors"
)

// Container runtimes make a bind writable again unless the pod itself asks for less. So a PV that only reads needs a filesystem that only reads.
// That is the twin: a second mount on the same connection, which differs from the staged one in ro alone.
const twinSuffix = ".twin"

// Twin returns that mount, and makes it if need be, which needs the server.
func (s Staged) Twin() (Staged, error) {
	all, err := s.withTwin()
	if err != nil || len(all) > 1 {
		return all[len(all)-1], err
	}
	path, mode := s.Path+twinSuffix, "ro"
	if s.ReadOnly() {
		mode = "rw"
	}
	if err := makeMountPoint(path); err != nil {
		return s, err
	}
	// The kernel lists rw or ro first.
	_, options, _ := strings.Cut(s.options, ",")
	if err := mount.Mount(s.source, path, fsType, mode+","+options); err != nil {
		return s, errors.Errorf("%v%s", err, cleanUp(path))
	}
	if all, err = s.withTwin(); err == nil && len(all) == 1 {
		err = errors.Errorf("%s was mounted, but the mount table lacks it", path)
	}
	_ = s.SetReadAhead() // The staged mount has reported the error.
	return all[len(all)-1], err
}

// withTwin returns the mount itself, and then its twin if it has one.
func (s Staged) withTwin() ([]Staged, error) {
	found, err := table(func(info *mountinfo.Info) bool { return info.Mountpoint == s.Path+twinSuffix })
	if len(found) == 0 {
		return []Staged{s}, err
	}
	return []Staged{s, stagedOf(found[0])}, nil
}
