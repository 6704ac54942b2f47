package api

import (
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	typed "github.com/kubernetes-csi/external-snapshotter/client/v8/clientset/versioned/typed/volumesnapshot/v1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

type (
	snapshot = snapshotv1.VolumeSnapshot
	content  = snapshotv1.VolumeSnapshotContent
)

// snapshotClass gives csi volumes on disks that can be snapshotted.
const snapshotClass = "with-snapshots"

// serveSnapshots gives a plane the snapshot API, and a backend with one class for it.
func (tn *tenant) serveSnapshots(backend *standin.Snapshotter) *standin.Snapshotter {
	tn.t.Helper()
	require.NoError(tn.t, backend.Serve(tn.ctx, tn.ControlPlane))
	tn.newClass(nil, named(standin.CSIClass), func(class *storagev1.StorageClass) { class.Provisioner = standin.Provisioner })
	tn.newClass(map[string]string{"backendStorageClass": standin.CSIClass}, named(snapshotClass), ofCSIDriver)
	tn.newSnapshotClass("disks", standin.Driver, nil)
	return backend
}

func (tn *tenant) snapshotAPI() typed.SnapshotV1Interface { return typed.NewForConfigOrDie(tn.Config) }

func (tn *tenant) snapshots() typed.VolumeSnapshotInterface {
	return tn.snapshotAPI().VolumeSnapshots(tn.namespace)
}

func (tn *tenant) contents() typed.VolumeSnapshotContentInterface {
	return tn.snapshotAPI().VolumeSnapshotContents()
}

func (tn *tenant) newSnapshotClass(name, driver string, parameters map[string]string) *string {
	tn.t.Helper()
	return &create(tn, tn.snapshotAPI().VolumeSnapshotClasses(), &snapshotv1.VolumeSnapshotClass{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Driver: driver, Parameters: parameters, DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete,
	}).Name
}

// newSnapshot takes a nil class for the default.
func (tn *tenant) newSnapshot(c *claim, class *string) *snapshot {
	tn.t.Helper()
	return create(tn, tn.snapshots(), &snapshot{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "snapshot-"},
		Spec:       snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: &c.Name}, VolumeSnapshotClassName: class},
	})
}

func (tn *tenant) stateOf(s *snapshot) (ready bool, problem string) {
	status := ptr.Deref(find(tn, tn.snapshots(), s.Name).Status, snapshotv1.VolumeSnapshotStatus{})
	if status.Error != nil {
		problem = ptr.Deref(status.Error.Message, "")
	}
	return ptr.Deref(status.ReadyToUse, false), problem
}

// awaitReady returns the snapshot's content.
func (tn *tenant) awaitReady(s *snapshot) *content {
	tn.t.Helper()
	tn.awaitSnapshot(s, "is ready", func(ready bool, _ string) bool { return ready })
	return find(tn, tn.contents(), *find(tn, tn.snapshots(), s.Name).Status.BoundVolumeSnapshotContentName)
}

func (tn *tenant) awaitSnapshotError(s *snapshot, says string) {
	tn.t.Helper()
	tn.awaitSnapshot(s, "says "+says, func(ready bool, problem string) bool { return !ready && strings.Contains(problem, says) })
}

func (tn *tenant) awaitSnapshot(s *snapshot, what string, condition func(ready bool, problem string) bool) {
	tn.t.Helper()
	var ready bool
	var problem string
	defer func() {
		if tn.t.Failed() {
			tn.t.Logf("the snapshot's error was %q", problem)
		}
	}()
	tn.await("the snapshot "+what, func() bool {
		ready, problem = tn.stateOf(s)
		return condition(ready, problem)
	})
}

func (tn *tenant) deleteSnapshot(s *snapshot) {
	tn.t.Helper()
	remove(tn, tn.snapshots(), s.Name)
	tn.await("the snapshot is gone", func() bool { return find(tn, tn.snapshots(), s.Name) == nil })
}

// bindHandle makes a snapshot for a handle, as Velero does at a restore.
func (tn *tenant) bindHandle(handle *string, policy snapshotv1.DeletionPolicy) *snapshot {
	tn.t.Helper()
	s := create(tn, tn.snapshots(), &snapshot{
		ObjectMeta: metav1.ObjectMeta{Name: "restored-" + rand.String(8)},
		Spec:       snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{VolumeSnapshotContentName: new("content-" + rand.String(8))}},
	})
	create(tn, tn.contents(), &content{ObjectMeta: metav1.ObjectMeta{Name: *s.Spec.Source.VolumeSnapshotContentName}, Spec: snapshotv1.VolumeSnapshotContentSpec{
		Driver: provisioner, DeletionPolicy: policy, Source: snapshotv1.VolumeSnapshotContentSource{SnapshotHandle: handle},
		VolumeSnapshotRef: corev1.ObjectReference{Namespace: s.Namespace, Name: s.Name},
	}})
	return s
}

// awaitNoSnapshotObjects waits until the plane has no content, whichever its driver.
func (tn *tenant) awaitNoSnapshotObjects() {
	tn.t.Helper()
	tn.await("no snapshot or content is left", func() bool { return tn.kubectl("get", "volumesnapshots,volumesnapshotcontents", "-A", "-o=name") == "" })
}
