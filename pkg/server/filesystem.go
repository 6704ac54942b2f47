package server

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/procfs"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/xfs"
)

// committing are the filesystems on which nfsd makes a name durable before it answers. It never calls fsync for that, but a hook that only these have,
// or in the last two a server that has answered already. Any other may acknowledge a rename that a power cut undoes.
var committing = []string{"ext3", "ext4", "xfs", "zfs", "nfs", "nfs4"}

// laxInterval bounds what a power cut can undo there.
const laxInterval = 200 * time.Millisecond

// diskMount is what is served, and backendMount what the backend has given. They differ for a pool's image, which is mounted over the latter.
var diskMount = sync.OnceValue(func() procfs.MountInfo {
	mounts := diskMounts()
	return mounts[len(mounts)-1]
})

var backendMount = sync.OnceValue(func() procfs.MountInfo { return diskMounts()[0] })

// diskMounts returns an empty one if the mount table cannot be read.
func diskMounts() (found []procfs.MountInfo) {
	mounts, _ := procfs.GetMounts()
	for _, mount := range mounts {
		if mount.MountPoint == serverapi.DiskPath {
			found = append(found, *mount)
		}
	}
	if found == nil {
		return []procfs.MountInfo{{}}
	}
	return found
}

// laxFilesystem names a filesystem on which the engine cannot keep the volume's durability, or returns "". Our Ganesha calls fsync.
func laxFilesystem(config serverapi.Config, filesystem string) string {
	if line, _ := serverapi.ParseExportsLine(config.ExportsLine); config.Ganesha || config.Async || line.Async() || slices.Contains(committing, filesystem) {
		return ""
	}
	return filesystem
}

// refuseLax is for a new volume only. A disk that holds data is always served.
func refuseLax(config serverapi.Config, disk *store.Disk) error {
	if filesystem := laxFilesystem(config, diskMount().FSType); filesystem != "" && config.Layout == serverapi.LayoutData && config.Origin == "" && disk.IsBlank() {
		return errors.Errorf("the disk has %s, on which Linux's NFS server acknowledges renames and removals that a power cut undoes. "+
			"Use a backend with ext4 or XFS, or set the class's serverType to ganesha. For data that you can lose, set its durability to async", filesystem)
	}
	return nil
}

// flushOften runs until ctx ends. A flush covers the whole filesystem, which may be the node's, so a quiet volume causes none.
func flushOften(ctx context.Context, disk *store.Disk) {
	for flushed := uint64(0); ctx.Err() == nil; time.Sleep(laxInterval) {
		// An answer follows the change that it acknowledges.
		if _, sent := peers.Traffic(); sent != flushed && ctx.Err() == nil {
			if err := disk.Flush(); err != nil {
				klog.ErrorS(nil, "Cannot flush", "cause", err.Error())
			}
			flushed = sent
		}
	}
}

// sharesFilesystem reports whether statfs counts others' files too, as for a directory of the node.
var sharesFilesystem = sync.OnceValue(func() bool {
	root := diskMount().Root
	return root != "/" && root != "" && !hasProject(serverapi.DiskPath)
})

// hasProject reports whether a directory has a project quota, whose figures statfs then gives.
func hasProject(path string) bool {
	directory, err := os.Open(path)
	if err != nil {
		return false
	}
	defer directory.Close()
	project, _ := xfs.ProjectOf(directory) // Not every filesystem has them.
	return project != 0
}
