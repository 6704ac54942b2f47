package node

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/pkg/errors"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/mounts"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/watch"
)

func (s *service) NodePublishVolume(ctx context.Context, request *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	volume, staging, target, capability := request.GetVolumeId(), request.GetStagingTargetPath(), request.GetTargetPath(), request.GetVolumeCapability()
	if err := checkMount(capability, volume, staging, target); err != nil {
		return nil, err
	}
	// The kubelet does not stage again what someone has unmounted, or what has a new address.
	if err := s.stage(ctx, volume, staging); err != nil {
		return nil, err
	}
	mount, staged := s.watcher.Mount(volume)
	// A kubelet that has restarted asks again for every pod.
	if published, err := mount.IsAt(target); staged && (published || err != nil) {
		return &csi.NodePublishVolumeResponse{}, err
	}
	if !staged || s.watcher.Health(volume) != watch.Answers {
		// The runtime would hang on it, and the pod could then not be deleted.
		return nil, status.Error(codes.Unavailable, "the volume's server does not answer; see the claim's events")
	}
	pod, pv := podOf(target, volume)
	readOnly, err := s.cluster.OnlyReads(ctx, pv)
	if err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	flags := mounts.FlagsOf(capability.GetMount().GetMountFlags(), readOnly || request.GetReadonly())
	if flags.ReadOnly() != mount.ReadOnly() && !request.GetReadonly() {
		if mount, err = s.twinOf(ctx, mount); err != nil {
			return nil, err
		}
	}
	if group := capability.GetMount().GetVolumeMountGroup(); group != "" && !flags.ReadOnly() && !hasStarted(pod) {
		if err := s.applyGroup(ctx, mount, pv, group); err != nil {
			return nil, err
		}
	}
	return &csi.NodePublishVolumeResponse{}, s.calls.run(ctx, target, func(context.Context) error { return mount.Publish(target, flags) })
}

// twinOf has a key of its own, for the same reason as applyGroup.
func (s *service) twinOf(ctx context.Context, mount mounts.Staged) (mounts.Staged, error) {
	if err := s.calls.run(ctx, "twin of "+mount.Volume, func(context.Context) error {
		_, err := mount.Twin()
		return err
	}); err != nil {
		return mount, err
	}
	return mount.Twin()
}

// hasStarted reports whether a pod has had its volumes before: under their old kind, or until its node rebooted. It may have changed the root's mode since.
func hasStarted(pod string) bool {
	_, err := os.Lstat(filepath.Join(pod, "containers"))
	return pod != "" && err == nil
}

// applyGroup has a key of its own: it needs the server, and must not keep a pod from ending.
func (s *service) applyGroup(ctx context.Context, mount mounts.Staged, pv, text string) error {
	group, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return status.Errorf(codes.InvalidArgument, "fsGroup is %q; give a group's number", text)
	}
	return s.calls.run(ctx, "group of "+mount.Volume, func(ctx context.Context) error {
		err := mounts.ShareWithGroup(mount.Path, int(group))
		if errors.Is(err, mounts.ErrGroupKept) {
			// The pod may be able to write as it is.
			s.cluster.Warn(ctx, pv, naming.EventFSGroupIgnored, "a pod has fsGroup "+text+", but "+err.Error())
			return nil
		}
		if name, owner := mounts.ClosedTo(mount.Path, uint32(group)); err == nil && name != "" {
			s.cluster.Warn(ctx, pv, naming.EventFilesNotWritable, fmt.Sprintf("a pod has fsGroup %d, which applies only to the root directory and new files. It cannot write to %.100q, among others, unless it runs as user %d. "+
				"To give the group every file, run this at the volume's mount point, in a pod that runs as root: chgrp -R %[1]d . && chmod -R g+rwX .", group, name, owner))
		}
		return err
	})
}

func (s *service) NodeUnpublishVolume(ctx context.Context, request *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	target := request.GetTargetPath()
	if err := checkNames(request.GetVolumeId(), target); err != nil {
		return nil, err
	}
	return &csi.NodeUnpublishVolumeResponse{}, s.calls.run(ctx, target, func(context.Context) error { return mounts.Unpublish(target) })
}
