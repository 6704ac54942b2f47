package cache

import (
	"context"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
)

// Snapshots holds the cluster's VolumeSnapshots and their contents.
type Snapshots struct {
	Snapshots *Kind[*snapshot.Snapshot]
	Contents  *Kind[*snapshot.Content]
}

// NewSnapshots returns empty caches, and sends no request.
func NewSnapshots(client toolscache.Getter) Snapshots {
	return Snapshots{
		Snapshots: newKind[*snapshot.Snapshot](&snapshot.Snapshot{}, source{client: client, resource: "volumesnapshots"}, trim),
		Contents:  newKind[*snapshot.Content](&snapshot.Content{}, source{client: client, resource: "volumesnapshotcontents"}, trim),
	}
}

// Start fills the caches, and keeps them fresh. It reports false only once ctx has ended.
func (s Snapshots) Start(ctx context.Context) bool {
	go s.Snapshots.Informer.RunWithContext(ctx)
	go s.Contents.Informer.RunWithContext(ctx)
	return toolscache.WaitFor(ctx, "", s.Snapshots.Informer.HasSyncedChecker(), s.Contents.Informer.HasSyncedChecker())
}

// trimSnapshot keeps, of a bound snapshot that we did not make, only that it is bound.
func trimSnapshot(s *snapshot.Snapshot) {
	if snapshot.StatusOf(s).Content != "" && s.Annotations[naming.AnnotationContent] == "" {
		*s = snapshot.Snapshot{ObjectMeta: identityOf(s), Status: &snapshotv1.VolumeSnapshotStatus{BoundVolumeSnapshotContentName: s.Status.BoundVolumeSnapshotContentName}}
	}
}

// trimContent keeps, of another driver's content, what a handle is made from.
func trimContent(content *snapshot.Content) {
	if !naming.IsProvisioner(content.Spec.Driver) {
		content.ObjectMeta = identityOf(content)
	}
}
