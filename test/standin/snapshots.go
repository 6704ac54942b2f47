package standin

import (
	"context"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/pkg/errors"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nfsrwx/nfsrwx/test/backend/driver"
	"github.com/nfsrwx/nfsrwx/test/cluster"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

const (
	// Driver is the CSI driver of the disks that can be snapshotted.
	Driver = "disks.example.com"
	// CSIClass is the name of a class of Provisioner that gives such disks.
	CSIClass = "csi-disk"
	// Fails is a parameter of a VolumeSnapshotClass of Driver: the error that its snapshots meet.
	Fails = "fails"
)

// Snapshotter is Driver's controller. Its snapshots hold no data.
type Snapshotter struct {
	csi.UnimplementedControllerServer

	mutex sync.Mutex
	taken map[string]*csi.Snapshot
}

// Serve runs upstream's snapshot controller and sidecar on a control plane until ctx ends. Planes that share a Snapshotter share a backend.
func (s *Snapshotter) Serve(ctx context.Context, plane *cluster.ControlPlane) error {
	programs, err := tools.BuildGoTools(ctx)
	if err != nil {
		return err
	}
	if err := plane.InstallSnapshotAPI(ctx); err != nil {
		return err
	}
	socket := filepath.Join(plane.Dir, "snapshots.sock")
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return errors.WithStack(err)
	}
	server := grpc.NewServer()
	csi.RegisterIdentityServer(server, driver.Identity{Name: Driver})
	csi.RegisterControllerServer(server, s)
	go server.Serve(listener) //nolint:errcheck // A sidecar that loses the socket says so.
	context.AfterFunc(ctx, server.Stop)
	for program, args := range map[string][]string{"snapshot-controller": nil, "csi-snapshotter": {"--csi-address=" + socket}} {
		args = append(args, "--kubeconfig="+plane.Kubeconfig, "--retry-interval-max=3s", "--kube-api-qps=100", "--kube-api-burst=100")
		if _, err := proc.Start(exec.CommandContext(ctx, filepath.Join(programs, program), args...), filepath.Join(plane.Dir, program+".log")); err != nil {
			return err
		}
	}
	return nil
}

// Sources returns the disk of each snapshot that exists, in order.
func (s *Snapshotter) Sources() (disks []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for snapshot := range maps.Values(s.taken) {
		disks = append(disks, snapshot.GetSourceVolumeId())
	}
	slices.Sort(disks)
	return disks
}

// ControllerGetCapabilities says that snapshots can be made and looked up.
func (*Snapshotter) ControllerGetCapabilities(context.Context, *csi.ControllerGetCapabilitiesRequest) (*csi.ControllerGetCapabilitiesResponse, error) {
	return driver.Capable(csi.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT, csi.ControllerServiceCapability_RPC_LIST_SNAPSHOTS), nil
}

// CreateSnapshot makes one that is ready at once.
func (s *Snapshotter) CreateSnapshot(_ context.Context, request *csi.CreateSnapshotRequest) (*csi.CreateSnapshotResponse, error) {
	if failure := request.GetParameters()[Fails]; failure != "" {
		return nil, status.Error(codes.InvalidArgument, failure)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.taken == nil {
		s.taken = map[string]*csi.Snapshot{}
	}
	name, size := request.GetName(), resource.MustParse(MinimumSize)
	s.taken[name] = &csi.Snapshot{SnapshotId: name, SourceVolumeId: request.GetSourceVolumeId(), SizeBytes: size.Value(), CreationTime: timestamppb.Now(), ReadyToUse: true}
	return &csi.CreateSnapshotResponse{Snapshot: s.taken[name]}, nil
}

// ListSnapshots finds one by its ID.
func (s *Snapshotter) ListSnapshots(_ context.Context, request *csi.ListSnapshotsRequest) (*csi.ListSnapshotsResponse, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	response := &csi.ListSnapshotsResponse{}
	if found := s.taken[request.GetSnapshotId()]; found != nil {
		response.Entries = []*csi.ListSnapshotsResponse_Entry{{Snapshot: found}}
	}
	return response, nil
}

// DeleteSnapshot deletes one, if it exists.
func (s *Snapshotter) DeleteSnapshot(_ context.Context, request *csi.DeleteSnapshotRequest) (*csi.DeleteSnapshotResponse, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.taken, request.GetSnapshotId())
	return &csi.DeleteSnapshotResponse{}, nil
}
