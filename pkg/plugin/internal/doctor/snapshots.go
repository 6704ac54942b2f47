package doctor

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

func (d *Doctor) checkSnapshots(ctx context.Context) {
	if d.install == nil {
		return
	}
	classes, err := d.Reader.Snapshots.VolumeSnapshotClasses().List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) || d.about("platform", "").failed(errors.Wrap(err, "list VolumeSnapshotClasses")) {
		return
	}
	for _, class := range classes.Items {
		if class.Driver == naming.Longhorn && class.Parameters["type"] == "snap" {
			d.about("platform", "longhorn").addf(Warning, "a snapshot of class %s is deleted with its volume. For one that outlives it, use a class with the parameter type: bak", class.Name)
		}
	}
	for _, driver := range []string{naming.Driver, naming.Provisioner} {
		if d.usesCSI && !slices.ContainsFunc(classes.Items, func(class snapshot.Class) bool { return class.Driver == driver }) {
			d.about("snapshot", driver).addf(Warning, "it has no VolumeSnapshotClass, so snapshots and Velero's backups may fail. The daemon makes one when it starts; if it does not, its log says why")
		}
	}
	d.checkKeptSnapshots(ctx)
}

// checkKeptSnapshots lists the disks' snapshots whose handle no content has. A backup may still have it, so they are no fault.
func (d *Doctor) checkKeptSnapshots(ctx context.Context) {
	t := d.about("snapshot", "")
	ofDisks, err := d.Reader.Snapshots.VolumeSnapshots(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: naming.LabelClaimNamespace})
	if t.failed(errors.Wrap(err, "list VolumeSnapshots")) {
		return
	}
	contents, err := d.Reader.Snapshots.VolumeSnapshotContents().List(ctx, metav1.ListOptions{})
	if t.failed(errors.Wrap(err, "list VolumeSnapshotContents")) {
		return
	}
	names, handled := sets.New[string](), sets.New[types.UID]()
	for i := range contents.Items {
		handle, _ := snapshot.ParseHandle(snapshot.HandleOf(&contents.Items[i])) // Another driver's has no UID.
		names.Insert(contents.Items[i].Name)
		handled.Insert(handle.UID)
	}
	for i := range ofDisks.Items {
		s := &ofDisks.Items[i]
		if content := s.Annotations[naming.AnnotationContent]; content != "" && !names.Has(content) && !handled.Has(s.UID) && s.DeletionTimestamp == nil {
			d.about("snapshot", volume.NameOf(s).String()).addf(OK, "taken of %s on %s, and kept for a backup or under Retain. If none needs it: kubectl delete -n %s volumesnapshot %s",
				volume.ClaimOf(s).NamespacedName, s.CreationTimestamp.UTC().Format("2006-01-02"), s.Namespace, s.Name)
		}
	}
}
