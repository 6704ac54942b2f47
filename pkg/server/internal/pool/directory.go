package pool

import (
	"encoding/json"
	"path/filepath"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

// This file reads and writes one volume's directory, wherever that is.

const (
	manifestFile, dataDirectory = "manifest.json", "data"
	blockSize                   = 4096
	maxManifest                 = 2 * serverapi.MaxRecord
)

var errNoProject = errors.New("its directory has lost its project, so nothing would hold it to its size")

func (p *Pool) dataPath(path string) string { return filepath.Join(p.root.Name(), path, dataDirectory) }

// examine goes by the quota of a directory with no manifest, so that its room is not promised twice. Only a snapshot has no limit.
func (p *Pool) examine(path string) (found volume) {
	if found.project, found.damage = p.projectOf(path); found.damage != nil {
		return found
	}
	manifest, err := p.readManifest(path)
	if found.size, found.digest, found.damage = manifest.Size, manifest.Digest(), err; err != nil || manifest.Snapshot {
		usage, _ := p.disk.Usage(found.project) // A disk that cannot say fails the next order too.
		if found.size = max(found.size, usage.Size); usage.Size == 0 {
			found.holds = costOfFiles(usage)
		}
	}
	return found
}

func (p *Pool) projectOf(path string) (uint32, error) {
	data, err := p.root.Open(path + "/" + dataDirectory)
	if err != nil {
		return 0, errors.Wrap(err, "open its directory")
	}
	defer data.Close()
	project, err := p.disk.ProjectOf(data)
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

func costOfFiles(usage serverapi.Usage) int64 {
	return serverapi.CostOfFiles(int64(usage.BytesUsed), int64(usage.InodesUsed))
}
