package pool

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/xfs"
)

// This file reads and writes one volume's directory, wherever that is.

const (
	manifestFile, dataDirectory = "manifest.json", "data"
	blockSize                   = 4096
	maxManifest                 = 2 * serverapi.MaxRecord
)

var errNoProject = errors.New("its directory has lost its project, so nothing would hold it to its size")

func (p *Pool) dataPath(path string) string { return filepath.Join(p.disk.Path, path, dataDirectory) }

// examine takes the size of a volume with no manifest from its quota, so that its room is not promised twice.
func (p *Pool) examine(path string) (found volume) {
	if found.project, found.damage = p.projectOf(path); found.damage != nil {
		return found
	}
	manifest, err := p.readManifest(path)
	if found.size, found.damage = manifest.Size, err; err != nil {
		usage, _ := p.usageOf(path)
		found.size = usage.Size
	}
	return found
}

func (p *Pool) projectOf(path string) (uint32, error) {
	data, err := p.root.Open(path + "/" + dataDirectory)
	if err != nil {
		return 0, errors.Wrap(err, "open its directory")
	}
	defer data.Close()
	project, err := xfs.ProjectOf(data)
	if err == nil && project == 0 {
		err = errNoProject
	}
	return project, err
}

func (p *Pool) readManifest(path string) (manifest serverapi.Directory, err error) {
	content, err := files.Read(p.root, path+"/"+manifestFile, maxManifest)
	if err == nil {
		err = json.Unmarshal(content, &manifest)
	}
	if err == nil {
		err = manifest.Check()
	}
	if err != nil {
		return serverapi.Directory{}, errors.Wrap(err, "read its manifest")
	}
	return manifest, nil
}

// usageOf gives the figures that df shows. Its Size is 0 for a directory that has no limit, as XFS then gives the whole pool's.
func (p *Pool) usageOf(path string) (serverapi.Usage, error) {
	var own, all unix.Statfs_t
	if err := cmp.Or(unix.Statfs(p.dataPath(path), &own), unix.Statfs(p.disk.Path, &all)); err != nil || own.Blocks == all.Blocks {
		return serverapi.Usage{}, err
	}
	return serverapi.Usage{Size: int64(own.Blocks) * own.Bsize, BytesUsed: (own.Blocks - own.Bfree) * uint64(own.Bsize), InodesUsed: own.Files - own.Ffree}, nil
}
