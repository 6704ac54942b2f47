package backend

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/nfsrwx/nfsrwx/test/backend/driver"
)

// sizeStep is what sizes are rounded up to a multiple of.
const sizeStep = 32 << 20

// controller is CSI's controller service. A snapshot is a disk that is never attached.
type controller struct {
	csi.UnimplementedControllerServer
	pool   *Pool
	fenced bool
}

func roundUp(size *csi.CapacityRange) int64 {
	return (size.GetRequiredBytes() + sizeStep - 1) / sizeStep * sizeStep
}

// diskName is short enough for a serial number.
func diskName(requested string) string {
	return fmt.Sprintf("disk-%.6x", sha256.Sum256([]byte(requested)))
}

func (*controller) ControllerGetCapabilities(context.Context, *csi.ControllerGetCapabilitiesRequest) (*csi.ControllerGetCapabilitiesResponse, error) {
	return driver.Capable(
		csi.ControllerServiceCapability_RPC_CREATE_DELETE_VOLUME, csi.ControllerServiceCapability_RPC_CLONE_VOLUME,
		csi.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT, csi.ControllerServiceCapability_RPC_EXPAND_VOLUME,
	), nil
}

func (c *controller) CreateVolume(ctx context.Context, request *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	name, from := diskName(request.GetName()), request.GetVolumeContentSource()
	source := cmp.Or(from.GetVolume().GetVolumeId(), from.GetSnapshot().GetSnapshotId())
	if request.GetParameters()[IgnoresSource] != "" {
		source = ""
	}
	size, err := c.pool.create(ctx, name, source, roundUp(request.GetCapacityRange()), c.fenced)
	return &csi.CreateVolumeResponse{Volume: &csi.Volume{VolumeId: name, CapacityBytes: size, ContentSource: from, VolumeContext: request.GetParameters()}}, err
}

func (c *controller) DeleteVolume(ctx context.Context, request *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	return &csi.DeleteVolumeResponse{}, c.pool.remove(ctx, request.GetVolumeId())
}

func (c *controller) ControllerExpandVolume(ctx context.Context, request *csi.ControllerExpandVolumeRequest) (*csi.ControllerExpandVolumeResponse, error) {
	size := roundUp(request.GetCapacityRange())
	return &csi.ControllerExpandVolumeResponse{CapacityBytes: size, NodeExpansionRequired: true}, c.pool.grow(ctx, request.GetVolumeId(), size)
}

func (c *controller) CreateSnapshot(ctx context.Context, request *csi.CreateSnapshotRequest) (*csi.CreateSnapshotResponse, error) {
	name := diskName(request.GetName())
	size, err := c.pool.create(ctx, name, request.GetSourceVolumeId(), 0, true)
	return &csi.CreateSnapshotResponse{Snapshot: &csi.Snapshot{
		SnapshotId: name, SourceVolumeId: request.GetSourceVolumeId(), SizeBytes: size, CreationTime: timestamppb.Now(), ReadyToUse: true,
	}}, err
}

func (c *controller) DeleteSnapshot(ctx context.Context, request *csi.DeleteSnapshotRequest) (*csi.DeleteSnapshotResponse, error) {
	return &csi.DeleteSnapshotResponse{}, c.pool.remove(ctx, request.GetSnapshotId())
}
