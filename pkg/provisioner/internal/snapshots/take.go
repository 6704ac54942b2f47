package snapshots

import (
	"context"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// take orders the snapshot of the disk, and makes the handle once the backend has its own.
func (l *Loop) take(ctx context.Context, content *snapshot.Content) (progress, error) {
	ofDisk, err := l.findOrdered(ctx, content)
	switch {
	case err != nil:
		return progress{}, err
	// Without the finalizer, the content could go unseen and leave the disk's snapshot behind.
	case ofDisk == nil && (content.DeletionTimestamp != nil || !slices.Contains(content.Finalizers, naming.ContentProtection)):
		return progress{}, nil
	case ofDisk == nil:
		return l.order(ctx, content)
	}
	backend := l.seen.Contents.Get("", snapshot.StatusOf(ofDisk).Content)
	if backend == nil || backend.Spec.VolumeSnapshotRef.UID != ofDisk.UID || backend.DeletionTimestamp != nil || snapshot.HandleOf(backend) == "" {
		return progressOf(ofDisk, nil), nil
	}
	source, err := snapshot.ReadSource(ofDisk)
	if err != nil {
		return progress{}, obstacle(err.Error())
	}
	// As with a disk: deleting the servers' namespace must not take the data of backups along.
	var retain contentPatch
	retain.Spec.DeletionPolicy, retain.Metadata.Annotations = snapshotv1.VolumeSnapshotContentRetain, map[string]string{naming.AnnotationContent: content.Name}
	if err := l.patchContent(ctx, backend, retain); err != nil {
		return progress{}, err
	}
	return progressOf(ofDisk, &snapshot.Handle{
		Format: volume.Format, Namespace: ofDisk.Namespace, Name: ofDisk.Name, UID: ofDisk.UID, Driver: backend.Spec.Driver, ID: snapshot.HandleOf(backend), Source: source,
	}), nil
}

// findOrdered returns the disk's snapshot of a content that has no handle yet, or nil. It has the content's name, and may outlive the volume.
func (l *Loop) findOrdered(ctx context.Context, content *snapshot.Content) (*snapshot.Snapshot, error) {
	for namespace := range l.Cache.Namespaces {
		found, err := l.find(ctx, types.NamespacedName{Namespace: namespace, Name: content.Name})
		if err != nil {
			return nil, err
		}
		if found != nil && found.Annotations[naming.AnnotationContent] == content.Name &&
			ptr.Deref(found.Spec.Source.PersistentVolumeClaimName, "") == naming.Server(namespace, ptr.Deref(content.Spec.Source.VolumeHandle, "")).Name {
			return found, nil
		}
	}
	return nil, nil
}

func (l *Loop) order(ctx context.Context, content *snapshot.Content) (progress, error) {
	ref := content.Spec.VolumeSnapshotRef
	asked, err := l.Client.Find(ctx, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
	if err != nil {
		return progress{}, err
	} else if asked == nil || asked.UID != ref.UID {
		return progress{}, l.discard(ctx, content)
	}
	o := l.sourceOf(content)
	if err := l.checkSource(o, ref); err != nil {
		return progress{}, err
	}
	if o.Pooled() {
		return l.takeInPool(ctx, content, o)
	}
	class, err := l.backendClass(ctx, content, o.Disk(), asked.Labels[naming.LabelBackup] != "")
	if err == nil {
		err = l.flush(ctx, o)
	}
	if err != nil {
		return progress{}, err
	}
	return progress{}, l.create(ctx, snapshot.OfDisk(content.Name, class, o.Claim, o.Backend), content)
}

// sourceOf returns the zero value unless a content's volume is ours, and still there.
func (l *Loop) sourceOf(content *snapshot.Content) volume.Objects {
	if pv := l.Cache.Volumes.Get("", ptr.Deref(content.Spec.Source.VolumeHandle, "")); pv != nil && volume.IsOurs(pv) {
		return l.Cache.ObjectsOf(pv)
	}
	return volume.Objects{}
}

func (l *Loop) checkSource(o volume.Objects, ref corev1.ObjectReference) error {
	switch {
	case slices.ContainsFunc(o.Guests, func(guest *corev1.PersistentVolumeClaim) bool { return guest.Namespace == ref.Namespace }) && (o.Claim == nil || o.Claim.Namespace != ref.Namespace):
		return obstaclef("this snapshot's claim is a guest of another claim's volume; take the snapshot of that claim")
	// A tenant can name our class for any claim.
	case o.PV == nil || o.Claim == nil || o.Claim.Namespace != ref.Namespace:
		return obstaclef("this snapshot's claim is not bound to a volume of nfsrwx; create the snapshot again with the VolumeSnapshotClass of that claim's driver")
	case !volume.IsCSI(o.PV):
		return obstaclef("claim %s has a PV of type nfs, and Kubernetes takes snapshots only of type csi. While no pod uses it, an administrator converts it with: kubectl nfsrwx convert %s",
			o.Claim.Name, volume.NameOf(o.Claim))
	case l.Cache.Namespaces[o.Server.Namespace] == nil:
		return obstaclef("its server cannot be managed: %s", volume.AdviseRights(o.Server.Namespace))
	case !o.Bound() || o.Disk() == nil || o.DisplacedDisk() != "" || o.Backend.DeletionTimestamp != nil:
		return obstaclef("claim %s has lost its disk; see its events", o.Claim.Name)
	}
	return nil
}

// flush has an async server write out what it has acknowledged. One that has stopped did so then.
func (l *Loop) flush(ctx context.Context, o volume.Objects) error {
	record, err := volume.ReadRecord(o.Backend)
	if err != nil {
		return obstacle(err.Error())
	}
	if line, _ := record.Settings.ParsedExportsLine(); record.Settings.Durability != settings.Async && !line.Async() {
		return nil
	}
	if _, busy := l.flushing.LoadOrStore(o.Server, true); busy {
		return errors.Errorf("server %s is flushing for another snapshot", o.Server)
	}
	defer l.flushing.Delete(o.Server)
	for _, pod := range o.Pods {
		if pod.Status.Phase != corev1.PodRunning {
			continue
		}
		if err := l.Identity.API(pod).Flush(ctx); err != nil {
			return obstaclef("the volume has durability async, so its server must write its data to the disk first, and that failed: %v. The server needs this release's image, and a network policy must let the daemon reach its status port", err)
		}
	}
	return nil
}
