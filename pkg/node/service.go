package node

import (
	"cmp"
	"context"
	"net/netip"
	"path/filepath"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/pkg/errors"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/node/internal/cluster"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/mounts"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/watch"
)

const (
	// serverPatience ends before the call does, so that the pod's event gives the cause.
	serverPatience = callLimit - 15*time.Second
	proofInterval  = 2 * time.Second
)

// service is CSI's node service. A volume's ID is the name of its PV.
type service struct {
	csi.UnimplementedNodeServer
	node    string
	cluster *cluster.Client
	watcher *watch.Watcher
	calls   calls
}

// checkNames keeps an ID from leading out of the staging directory.
func checkNames(volume string, paths ...string) error {
	if len(validation.IsDNS1123Subdomain(volume)) > 0 {
		return status.Errorf(codes.InvalidArgument, "the volume's ID is %q; it must be the name of its PV", volume)
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			return status.Errorf(codes.InvalidArgument, "%q is no absolute path", path)
		}
	}
	return nil
}

// checkMount ignores the access mode, which is taken from each pod's PV.
func checkMount(capability *csi.VolumeCapability, volume string, paths ...string) error {
	if capability.GetMount() == nil {
		return status.Error(codes.InvalidArgument, "the volume can only be mounted as a filesystem")
	}
	return checkNames(volume, paths...)
}

func (s *service) NodeStageVolume(ctx context.Context, request *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	if err := checkMount(request.GetVolumeCapability(), request.GetVolumeId(), request.GetStagingTargetPath()); err != nil {
		return nil, err
	}
	return &csi.NodeStageVolumeResponse{}, s.stage(ctx, request.GetVolumeId(), request.GetStagingTargetPath())
}

func (s *service) stage(ctx context.Context, volume, staging string) error {
	return s.calls.run(ctx, staging, func(ctx context.Context) error {
		mount, err := s.ensureMounted(ctx, volume, staging)
		if err != nil {
			return err
		}
		s.watcher.Add(*mount)
		if err := mount.SetReadAhead(); err != nil {
			klog.ErrorS(err, "Sequential reads will be slower", "volume", volume)
		}
		return nil
	})
}

// findStaged returns nil for a volume that is not mounted.
func findStaged(staging, volume string) (found *mounts.Staged, podHasIt bool, err error) {
	if found, err = mounts.Find(staging, volume); found == nil {
		return nil, false, err
	}
	binds, err := found.Binds()
	return found, len(binds) > 0, err
}

func (s *service) ensureMounted(ctx context.Context, volume, staging string) (*mounts.Staged, error) {
	found, podHasIt, err := findStaged(staging, volume)
	if err != nil || toStage(found, podHasIt, netip.Addr{}) == keepMount {
		return found, err
	}
	export, err := s.cluster.Locate(ctx, volume)
	if errors.Is(err, cluster.ErrNoVolume) {
		return nil, status.Error(codes.NotFound, err.Error())
	} else if err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	next := toStage(found, false, export.Server.Addr())
	if next == keepMount {
		return found, nil
	}
	if next == replaceMount {
		if err := mounts.Unstage(staging, volume, true, true); err != nil {
			return nil, err
		}
	}
	return s.mount(ctx, volume, staging, export)
}

func (s *service) mount(ctx context.Context, volume, staging string, export cluster.Export) (*mounts.Staged, error) {
	server := cmp.Or(export.Pool, volume)
	defer s.watcher.Expect(server)()
	// Waiting here spares the pod of a parked volume the kubelet's back-off, and unlike mount(2) it can be cut short.
	waiting, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	var cause error
	if wait.PollUntilContextCancel(waiting, 500*time.Millisecond, true, func(context.Context) (bool, error) {
		cause = s.watcher.Reach(ctx, server, export.Server)
		return cause == nil, nil
	}) != nil {
		return nil, status.Errorf(codes.DeadlineExceeded, "the volume's server does not answer at %s (%v); see the claim's events", export.Server.Addr(), cause)
	}
	export.Server = watch.WayTo(export.Server)
	// The kernel shares the connection of an earlier mount that some container still has a copy of.
	s.watcher.EndDeadConnections(server, export.Server)
	// The server may restart under mount(2), and the watcher knows only finished mounts.
	mounting, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go func() {
		_ = wait.PollUntilContextCancel(mounting, proofInterval, false, func(ctx context.Context) (bool, error) {
			_ = s.watcher.Reach(ctx, server, export.Server) // The next try makes up for a failure.
			return false, nil
		})
	}()
	klog.InfoS("Mounting", "volume", volume, "server", export.Server)
	mount, err := mounts.Stage(staging, volume, export.Pool, export.Server, export.Path, export.Options)
	if err == nil {
		s.watcher.Add(*mount)
	}
	return mount, err
}

func (s *service) NodeUnstageVolume(ctx context.Context, request *csi.NodeUnstageVolumeRequest) (*csi.NodeUnstageVolumeResponse, error) {
	volume, staging := request.GetVolumeId(), request.GetStagingTargetPath()
	if err := checkNames(volume, staging); err != nil {
		return nil, err
	}
	return &csi.NodeUnstageVolumeResponse{}, s.calls.run(ctx, staging, func(ctx context.Context) error {
		_, podHasIt, err := findStaged(staging, volume)
		if err != nil {
			return err
		}
		next := toUnstage(s.watcher.Health(volume), podHasIt)
		if next == awaitServer {
			return status.Error(codes.Unavailable, "the volume stays mounted while its server may come back")
		}
		klog.InfoS("Unmounting", "volume", volume, "force", next == discardWrites)
		err = mounts.Unstage(staging, volume, next == discardWrites, next != unmount)
		if err == nil {
			s.watcher.Remove(ctx, volume)
		}
		return err
	})
}
