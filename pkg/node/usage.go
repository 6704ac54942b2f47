package node

import (
	"context"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/nfsrwx/nfsrwx/pkg/node/internal/mounts"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/watch"
)

// mountedAt returns the staged mount of a volume that is to be found at a path.
func (s *service) mountedAt(volume, path string) (mounts.Staged, error) {
	if volume == "" || path == "" {
		return mounts.Staged{}, status.Error(codes.InvalidArgument, "the volume's ID or path is missing")
	}
	if mount, staged := s.watcher.Mount(volume); staged {
		if found, err := mount.IsAt(path); err != nil || found {
			return mount, err
		}
	}
	return mounts.Staged{}, status.Errorf(codes.NotFound, "volume %q is not mounted at %q", volume, path)
}

func (s *service) NodeGetVolumeStats(ctx context.Context, request *csi.NodeGetVolumeStatsRequest) (*csi.NodeGetVolumeStatsResponse, error) {
	mount, err := s.mountedAt(request.GetVolumeId(), request.GetVolumePath())
	if err != nil {
		return nil, err
	}
	if s.watcher.SharesFilesystem(mount.ServerName()) {
		return nil, status.Error(codes.FailedPrecondition, "the volume is a directory among others on its disk, so its own use is not known")
	}
	if s.watcher.Health(mount.Volume) != watch.Answers {
		return nil, status.Error(codes.Unavailable, "the volume's server does not answer")
	}
	// A statfs that hangs on the pod's own mount would keep that busy.
	var fs unix.Statfs_t
	err = s.calls.run(ctx, "usage of "+mount.Volume, func(context.Context) error {
		return errors.Wrap(unix.Statfs(mount.Path, &fs), "read the volume's usage")
	})
	if err != nil {
		return nil, err
	}
	usage := func(unit csi.VolumeUsage_Unit, size int64, total, free, available uint64) *csi.VolumeUsage {
		return &csi.VolumeUsage{Unit: unit, Total: int64(total) * size, Used: int64(total-free) * size, Available: int64(available) * size}
	}
	return &csi.NodeGetVolumeStatsResponse{Usage: []*csi.VolumeUsage{
		usage(csi.VolumeUsage_BYTES, fs.Bsize, fs.Blocks, fs.Bfree, fs.Bavail), usage(csi.VolumeUsage_INODES, 1, fs.Files, fs.Ffree, fs.Ffree),
	}}, nil
}

// NodeExpandVolume has nothing to do, as a mount shows its server's size. The kubelet asks all the same when a shared PV has grown.
func (s *service) NodeExpandVolume(_ context.Context, request *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	_, err := s.mountedAt(request.GetVolumeId(), request.GetVolumePath())
	return &csi.NodeExpandVolumeResponse{}, err
}
