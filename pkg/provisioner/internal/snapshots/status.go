package snapshots

import (
	"context"
	"fmt"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
)

// obstacle is a cause that the tenant is told, on its VolumeSnapshot.
type obstacle string

func (o obstacle) Error() string { return string(o) }

func obstaclef(format string, args ...any) error { return obstacle(fmt.Sprintf(format, args...)) }

// progress is how far a snapshot has come.
type progress struct {
	// handle is nil until the backend has fixed the snapshot's data. Velero then lets the application go on.
	handle  *snapshot.Handle
	taken   *metav1.Time
	ready   bool
	problem string
	// underWay says that a pool is starting, growing or copying.
	underWay bool
}

// follow takes a content's snapshot, or finds the one that its handle names.
func (l *Loop) follow(ctx context.Context, content *snapshot.Content) (progress, error) {
	text := snapshot.HandleOf(content)
	if text == "" {
		return l.take(ctx, content)
	}
	handle, err := snapshot.ParseHandle(text)
	if err != nil {
		return progress{}, obstacle(err.Error())
	}
	if handle.Layout == serverapi.LayoutPool {
		return l.findInPool(handle)
	}
	ofDisk, err := l.locate(ctx, content, handle)
	if ofDisk == nil {
		return progress{}, err
	}
	return progressOf(ofDisk, &handle), nil
}

func progressOf(ofDisk *snapshot.Snapshot, handle *snapshot.Handle) progress {
	status := snapshot.StatusOf(ofDisk)
	found := progress{handle: handle, ready: status.Ready && handle != nil}
	if ofDisk.Status != nil && handle != nil {
		found.taken = ofDisk.Status.CreationTime
	}
	switch {
	case ofDisk.DeletionTimestamp != nil:
		found.ready, found.problem = false, fmt.Sprintf("the snapshot of the volume's disk, %s/%s, is being deleted", ofDisk.Namespace, ofDisk.Name)
	case !status.Ready && status.Error != "":
		found.problem = "the backend cannot take the snapshot: " + status.Error
	}
	return found
}

// publish writes the content's status, which the snapshot controller copies to the tenant's VolumeSnapshot. A handle never changes.
func (l *Loop) publish(ctx context.Context, content *snapshot.Content, found progress) error {
	old := ptr.Deref(content.Status, snapshotv1.VolumeSnapshotContentStatus{})
	status := *old.DeepCopy()
	status.ReadyToUse = &found.ready
	if found.handle != nil && status.SnapshotHandle == nil {
		status.SnapshotHandle, status.RestoreSize = new(found.handle.String()), new(found.handle.Asked.Value())
		if given := content.Spec.Source.SnapshotHandle; given != nil {
			status.SnapshotHandle = given
		}
	}
	if found.taken != nil && status.CreationTime == nil {
		status.CreationTime = new(found.taken.UnixNano())
	}
	if message := events.Plain(found.problem); message == "" {
		status.Error = nil
	} else if message != snapshot.MessageOf(status.Error) {
		status.Error = &snapshotv1.VolumeSnapshotError{Time: new(metav1.Now()), Message: &message}
	}
	if equality.Semantic.DeepEqual(old, status) {
		return nil
	}
	content = content.DeepCopy()
	content.Status = &status
	_, err := l.Client.VolumeSnapshotContents().UpdateStatus(ctx, content, metav1.UpdateOptions{})
	return errors.Wrapf(err, "write the status of VolumeSnapshotContent %s", content.Name)
}
