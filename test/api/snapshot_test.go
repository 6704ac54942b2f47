package api

import (
	"strings"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

func TestATenantTakesRestoresAndDeletesASnapshot(t *testing.T) {
	tn := onOwnPlane(t)
	d := tn.startDaemon(noElection)
	tn.await("the daemon has looked for the API", func() bool { return strings.Contains(d.log(), "has no VolumeSnapshot API") })
	backend := tn.serveSnapshots(&standin.Snapshotter{})
	source := tn.awaitKey(tn.newVolume(snapshotClass))
	disk := tn.backendOf(source).Spec.VolumeName

	s := tn.newSnapshot(source, nil)
	taken := tn.awaitReady(s)
	ofOldName := tn.newSnapshot(source, new("openebs-nfsrwx"))
	tn.awaitReady(ofOldName)
	assert.Equal(t, []string{disk, disk}, backend.Sources())
	assert.Equal(t, "1Gi", find(tn, tn.snapshots(), s.Name).Status.RestoreSize.String(), "what a claim must ask for")
	tn.plugin("snapshot", source.Name, s.Name).exits(1, "a VolumeSnapshot of its own")
	tn.plugin("snapshot", source.Name, "twice", "--class=disks").exits(0)
	twice := create(tn, tn.snapshots(), &snapshot{ObjectMeta: metav1.ObjectMeta{Name: "twice"}, Spec: s.Spec})
	tn.awaitReady(twice)
	unsure := tn.newClaim(snapshotClass, restoreOf("twice"))
	tn.awaitWarning(unsure, "delete the one that you do not mean")
	remove(tn, tn.claims(), unsure.Name)
	tn.kubectl("delete", "volumesnapshot", "-n", home, tn.namespace+".twice")
	tn.deleteSnapshot(twice)
	tn.deleteSnapshot(ofOldName)
	remove(tn, tn.claims(), source.Name)
	tn.awaitNothingLeft(source)

	tn.assertCopy(tn.newClaim(snapshotClass, restoreOf(s.Name)), source, taken.Name)
	tn.awaitWarning(tn.newClaim(snapshotClass, restoreOf(s.Name), asking("1Mi")), "at least that")
	stranger := tn.newTenant(t)
	stranger.awaitWarning(stranger.newClaim(snapshotClass, restoreOf(s.Name)), "no snapshot named")
	stolen := create(stranger, stranger.snapshots(), &snapshot{
		ObjectMeta: metav1.ObjectMeta{Name: "stolen"}, Spec: snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{VolumeSnapshotContentName: &taken.Name}},
	})
	stranger.awaitWarning(stranger.newClaim(snapshotClass, restoreOf(stolen.Name)), "is not ready")
	stranger.kubectl("delete", "pvc", "--all", "-n", stranger.namespace)
	stranger.deleteSnapshot(stolen)
	assert.Equal(t, []string{disk}, backend.Sources())

	tn.kubectl("delete", "pvc", "--all", "-n", tn.namespace)
	tn.deleteSnapshot(s)
	tn.awaitNoSnapshotObjects()
	assert.Empty(t, backend.Sources())
}

func TestASnapshotSaysWhyItCannotBeTaken(t *testing.T) {
	tn := onOwnPlane(t)
	backend := tn.serveSnapshots(&standin.Snapshotter{})
	tn.registerNodePlugin()
	tn.startDaemon(noElection)
	onCSI := map[string]string{"backendStorageClass": standin.CSIClass}
	c, old, local := tn.newVolume(snapshotClass), tn.awaitKey(tn.newVolume(tn.newClass(onCSI))), tn.newVolume(tn.newClass(nil, ofCSIDriver))
	async := tn.newVolume(tn.newClass(map[string]string{"backendStorageClass": standin.CSIClass, "durability": "async"}, ofCSIDriver))
	foreign := tn.newClaim(standin.CSIClass, func(c *claim) { c.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce} })
	tn.awaitBound(foreign)

	ofNFS := tn.newSnapshot(old, nil)
	tn.awaitSnapshotError(ofNFS, "kubectl nfsrwx convert "+tn.namespace+"/"+old.Name)
	tn.awaitSnapshotError(tn.newSnapshot(old, new("disks")), "kubectl nfsrwx convert")
	tn.awaitSnapshotError(tn.newSnapshot(old, new("mistyped")), "not found")
	ofAsync := tn.newSnapshot(async, nil)
	tn.awaitSnapshotError(ofAsync, "must write its data to the disk first")
	tn.playStatus(async, "{}")
	tn.awaitReady(ofAsync)
	tn.plugin("convert", old.Name).exits(0)
	tn.awaitReady(ofNFS)

	tn.newSnapshotClass("full", standin.Driver, map[string]string{standin.Fails: "the pool is full"})
	with := func(name, key, value string) *snapshot {
		return tn.newSnapshot(c, tn.newSnapshotClass(name, csiDriver, map[string]string{key: value}))
	}
	for says, s := range map[string]*snapshot{
		"has no CSI driver":                  tn.newSnapshot(local, nil),
		"not bound to a volume of nfsrwx":    tn.newSnapshot(foreign, new("nfsrwx")),
		"has 2 VolumeSnapshotClasses":        tn.newSnapshot(c, nil),
		"the pool is full":                   with("on-full", "backendSnapshotClass", "full"),
		`"absent", but the backend's`:        with("on-absent", "backendSnapshotClass", "absent"),
		`the parameter "type"`:               with("misplaced", "type", "bak"),
		"is not the handle of a snapshot of": tn.bindHandle(new("snap-0123"), snapshotv1.VolumeSnapshotContentDelete),
	} {
		tn.awaitSnapshotError(s, says)
	}
	tn.kubectl("annotate", "volumesnapshotclass/full", "snapshot.storage.kubernetes.io/is-default-class=true")
	tn.kubectl("patch", "volumesnapshotclass/disks", "--type=merge", "-p", `{"metadata":{"labels":{"velero.io/csi-volumesnapshot-class":"true"}},"deletionPolicy":"Retain"}`)
	tn.awaitSnapshotError(tn.newSnapshot(c, nil), "the pool is full")
	tn.awaitReady(create(tn, tn.snapshots(), &snapshot{
		ObjectMeta: metav1.ObjectMeta{Name: "of-velero", Labels: map[string]string{"velero.io/backup-name": "nightly"}},
		Spec:       snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: &c.Name}},
	}))
	tn.awaitReady(with("as-typed", "BackendSnapshotClass", " disks\n"))

	tn.kubectl("delete", "volumesnapshots", "--all", "-n", tn.namespace)
	tn.awaitNoSnapshotObjects()
	assert.Empty(t, backend.Sources())
}

func TestAHandleAloneRestoresASnapshotInAnyCluster(t *testing.T) {
	tn := onOwnPlane(t)
	backend := tn.serveSnapshots(&standin.Snapshotter{})
	tn.registerNodePlugin()
	tn.startDaemon()
	source := tn.newVolume(snapshotClass)
	s := tn.newSnapshot(source, nil)
	taken := tn.awaitReady(s)
	handle := taken.Status.SnapshotHandle
	tn.kubectl("patch", "volumesnapshotcontent", taken.Name, "--type=merge", "-p", `{"spec":{"deletionPolicy":"Retain"}}`)
	remove(tn, tn.contents(), taken.Name)
	tn.deleteSnapshot(s)
	tn.await("the content is gone", func() bool { return find(tn, tn.contents(), taken.Name) == nil })
	tn.kubectl("create", "deployment", "velero", "-n", tn.namespace, "--image=velero")
	tn.plugin("doctor").exits(0, "is kept for a backup", "volumesnapshot/"+taken.Name, "without --features=EnableCSI")

	// Waiting for a second turn while holding the first could block for ever.
	plane, err := startBarePlane()
	if plane != nil {
		t.Cleanup(plane.stop)
	}
	require.NoError(t, err)
	require.NoError(t, plane.install())
	other := plane.newTenant(t)
	other.serveSnapshots(backend)
	other.startDaemon(noElection)
	imported := other.bindHandle(handle, snapshotv1.VolumeSnapshotContentDelete)
	restored := other.newClaim(snapshotClass, restoreOf(imported.Name))
	other.assertCopy(restored, source, "nfsrwx-import-"+string(other.awaitReady(imported).UID))
	ofDisk := find(tn, tn.contents(), tn.kubectl("get", "volumesnapshot", taken.Name, "-n", home, "-o=jsonpath={.status.boundVolumeSnapshotContentName}"))
	ofDisk.Spec.Source, ofDisk.Spec.VolumeSnapshotRef.UID = snapshotv1.VolumeSnapshotContentSource{SnapshotHandle: ofDisk.Status.SnapshotHandle}, ""
	create(other, other.contents(), &content{ObjectMeta: metav1.ObjectMeta{Name: ofDisk.Name}, Spec: ofDisk.Spec})
	other.deleteSnapshot(imported)
	require.NotNil(t, find(other, other.contents(), ofDisk.Name), "a restored copy of the backend's content allows no delete")
	remove(other, other.contents(), ofDisk.Name)
	other.awaitNoSnapshotObjects()
	require.Len(t, backend.Sources(), 1, "only the cluster that took it deletes it")

	again := tn.bindHandle(handle, snapshotv1.VolumeSnapshotContentRetain)
	tn.assertCopy(tn.newClaim(snapshotClass, restoreOf(again.Name)), source, taken.Name)
	// This is what deleting the servers' namespace does.
	for range 2 {
		tn.kubectl("delete", "volumesnapshots", "--all", "-n", home)
		c := tn.newClaim(snapshotClass, restoreOf(again.Name))
		imported := "nfsrwx-import-" + string(tn.awaitReady(again).UID)
		tn.assertCopy(c, source, imported)
		tn.kubectl("wait", "volumesnapshot", imported, "-n", home, "--for=jsonpath={.status.readyToUse}=true")
	}
	tn.deleteSnapshot(again)
	require.Len(t, backend.Sources(), 1)
	// Velero deletes a backup's snapshot through a copy of its content that nothing binds.
	expired := &content{ObjectMeta: metav1.ObjectMeta{Name: "expired", Finalizers: taken.Finalizers}, Spec: taken.Spec}
	expired.Spec.Source, expired.Spec.VolumeSnapshotRef = snapshotv1.VolumeSnapshotContentSource{SnapshotHandle: handle}, corev1.ObjectReference{Namespace: "none", Name: "none"}
	remove(tn, tn.contents(), create(tn, tn.contents(), expired).Name)
	tn.await("the backend has deleted it", func() bool { return len(backend.Sources()) == 0 })
	tn.awaitSnapshotError(tn.bindHandle(handle, snapshotv1.VolumeSnapshotContentRetain), "can not find snapshot")
}

func TestASnapshotHasTheSizeThatItsVolumeHadAndOutlastsItsRestore(t *testing.T) {
	tn := onOwnPlane(t)
	backend := tn.serveSnapshots(&standin.Snapshotter{})
	tn.startDaemon(noElection)
	onCSI := map[string]string{"backendStorageClass": standin.CSIClass}
	source := tn.awaitKey(tn.newVolume(tn.newClass(onCSI, ofCSIDriver, func(class *storagev1.StorageClass) { class.AllowVolumeExpansion = new(true) })))
	tn.request(source, "640Gi")
	s := tn.newSnapshot(source, nil)
	taken := tn.awaitReady(s)
	assert.Equal(t, standin.MinimumSize, find(tn, tn.snapshots(), s.Name).Status.RestoreSize.String())
	tn.assertCopy(tn.newClaim(snapshotClass, cloneOf(source.Name), asking(standin.MinimumSize)), source, serverName(source))

	waiting := tn.newClaim(tn.newClass(onCSI, ofCSIDriver, func(class *storagev1.StorageClass) {
		class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
	}), restoreOf(s.Name), asking(standin.MinimumSize))
	tn.holds("the claim waits for a pod", 2*time.Second, func() bool { return tn.backendOf(waiting) == nil })
	remove(tn, tn.snapshots(), s.Name)
	tn.newPodThat(waiting, func(*corev1.Pod) {})
	tn.assertCopy(waiting, source, taken.Name)
	tn.awaitNoSnapshotObjects()
	assert.Empty(t, backend.Sources())
}
