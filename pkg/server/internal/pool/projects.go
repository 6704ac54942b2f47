package pool

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/files"
)

const (
	stateDirectory, projectsFile = ".nfsrwx", "projects"
	// projectBatch spares most new volumes a write. A restart skips the rest of its batch.
	projectBatch = 1024
)

// projects hands out IDs that were never used, so that no volume inherits another's use of a quota.
type projects struct {
	mutex sync.Mutex
	// The disk counts those below reserved as used.
	unused, reserved uint32
}

// load goes by the highest ID that a directory has, if that is more than the file says.
func (p *projects) load(root *os.Root, highest uint32) error {
	content, err := files.Read(root, stateDirectory+"/"+projectsFile, 32)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	stored, err := strconv.ParseUint(strings.TrimSpace(string(content)), 10, 32)
	if err != nil && len(content) > 0 {
		klog.ErrorS(nil, "Ignoring the count of projects", "cause", err.Error())
		stored = 0
	}
	p.unused = max(uint32(stored), highest+1)
	p.reserved = p.unused
	return nil
}

func (p *projects) next(root *os.Root) (uint32, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.unused == p.reserved {
		if p.reserved > math.MaxUint32-2*projectBatch {
			return 0, serverapi.ErrNoRoom
		}
		if err := p.reserve(root, p.reserved+projectBatch); err != nil {
			return 0, errors.Wrap(err, "save the count of projects")
		}
	}
	p.unused++
	return p.unused - 1, nil
}

func (p *projects) reserve(root *os.Root, below uint32) error {
	directory, err := files.OpenDirectory(root, true, stateDirectory)
	if err != nil {
		return err
	}
	defer directory.Close()
	if err := files.Replace(directory, projectsFile, fmt.Appendln(nil, below)); err != nil {
		return err
	}
	p.reserved = below
	return nil
}
