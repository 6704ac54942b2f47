package api

import (
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// This file has what becomes of the fixtures' snapshots. Their volumes are gone.

// createLiveSnapshots needs the snapshot controller to be stopped. Each object is named after the UID of the one before it, and a handle holds those.
func (f *fixture) createLiveSnapshots() {
	f.t.Helper()
	uids := newUIDs{}
	for i, stored := range f.savedSnapshots {
		api, s := f.snapshotAPI().VolumeSnapshots(stored.Namespace), withUIDs(f.t, uids, stored)
		made := create(f.tenant, api, &snapshot{ObjectMeta: liveMeta(s.ObjectMeta), Spec: s.Spec})
		uids[stored.UID] = made.UID
		made.Status = withUIDs(f.t, uids, stored.Status)
		var err error
		f.savedSnapshots[i], err = api.UpdateStatus(f.ctx, made, metav1.UpdateOptions{})
		require.NoError(f.t, err)
	}
	f.savedContents = withUIDs(f.t, uids, f.savedContents)
	for _, stored := range f.savedContents {
		made := create(f.tenant, f.contents(), &content{ObjectMeta: liveMeta(stored.ObjectMeta), Spec: stored.Spec})
		made.Status = stored.Status
		_, err := f.contents().UpdateStatus(f.ctx, made, metav1.UpdateOptions{})
		require.NoError(f.t, err)
	}
}

// storeSnapshotIn gives a backend the data that the fixture's last content names.
func (f *fixture) storeSnapshotIn(backend *standin.Snapshotter) {
	f.t.Helper()
	if len(f.savedContents) == 0 {
		return
	}
	f.snapshotter = backend
	_, err := backend.CreateSnapshot(f.ctx, &csi.CreateSnapshotRequest{Name: *f.savedContents[len(f.savedContents)-1].Status.SnapshotHandle, SourceVolumeId: volumeName(f.claim)})
	require.NoError(f.t, err)
}

func (f *fixture) backendHasTheSnapshot() bool {
	return slices.Contains(f.snapshotter.Sources(), volumeName(f.claim))
}

// claimRestoresTheSnapshot is for one that an administrator took of a disk.
func claimRestoresTheSnapshot(class string) func(*fixture) {
	return func(f *fixture) {
		f.assertCopy(f.newClaim(class, restoreOf("weekly")), f.claim, f.savedSnapshots[0].Name)
	}
}

// restoreSnapshotOfDisk binds it to its handle, as Velero does.
func (f *fixture) restoreSnapshotOfDisk() {
	f.t.Helper()
	stored, taken := f.savedSnapshots[0], f.savedContents[0]
	taken.Spec.Source, taken.Spec.VolumeSnapshotRef.UID = snapshotv1.VolumeSnapshotContentSource{SnapshotHandle: taken.Status.SnapshotHandle}, ""
	create(f.tenant, f.contents(), &content{ObjectMeta: restoredMeta(taken.ObjectMeta), Spec: taken.Spec})
	stored.Spec.Source = snapshotv1.VolumeSnapshotSource{VolumeSnapshotContentName: &taken.Name}
	create(f.tenant, f.snapshotAPI().VolumeSnapshots(home), &snapshot{ObjectMeta: restoredMeta(stored.ObjectMeta), Spec: stored.Spec})
}

func tenantRestoresAndDeletesTheSnapshot(f *fixture) {
	own, ofDisk := f.savedSnapshots[0], f.savedSnapshots[1]
	f.assertRestores(own, ofDisk.Name)
	assert.Equal(f.t, f.savedContents[0].Status, f.awaitReady(own).Status, "backups hold the handle")

	f.deleteSnapshot(own)
	f.await("nothing of the snapshot is left", func() bool {
		return !f.backendHasTheSnapshot() && find(f.tenant, f.snapshotAPI().VolumeSnapshots(home), ofDisk.Name) == nil &&
			!slices.ContainsFunc(f.savedContents, func(c *content) bool { return find(f.tenant, f.contents(), c.Name) != nil })
	})
}

// handleAloneRestoresTheSnapshot has no more of it than a backup keeps.
func handleAloneRestoresTheSnapshot(f *fixture) {
	s := f.bindHandle(f.savedContents[0].Status.SnapshotHandle, snapshotv1.VolumeSnapshotContentDelete)
	imported := "nfsrwx-import-" + string(f.awaitReady(s).UID)
	itsContent := f.kubectl("get", "volumesnapshot", imported, "-n", home, "-o=jsonpath={.spec.source.volumeSnapshotContentName}")
	assert.Equal(f.t, f.savedContents[1].Status.SnapshotHandle, find(f.tenant, f.contents(), itsContent).Spec.Source.SnapshotHandle)
	assert.Equal(f.t, f.savedSnapshots[0].Status.RestoreSize.String(), find(f.tenant, f.snapshots(), s.Name).Status.RestoreSize.String())
	f.assertRestores(s, imported)

	f.deleteSnapshot(s)
	f.await("the import is gone", func() bool { return find(f.tenant, f.contents(), itsContent) == nil })
	assert.True(f.t, f.backendHasTheSnapshot(), "only the cluster that took it deletes it")
}

// assertRestores deletes the copy again, as its backend claim would hold the disk's snapshot.
func (f *fixture) assertRestores(s *snapshot, ofDisk string) {
	f.t.Helper()
	c := f.newClaim(snapshotClass, restoreOf(s.Name))
	f.assertCopy(c, f.claim, ofDisk)
	remove(f.tenant, f.claims(), f.awaitKey(c).Name)
}
