package api

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// wouldHaveActed is long enough for a restart that should not happen to have begun.
const wouldHaveActed = 5 * time.Second

// unboundFixtures are the other fixtures, with what becomes of each at an upgrade and after a restore.
var unboundFixtures = map[string]struct{ upgraded, restored func(*fixture) }{
	"half-provisioned": {pendingClaimBinds, provisionalDiskIsKept},
	"half-deleted":     {releasedVolumeWaitsForTheCommand, orphanIsKept},
	"orphan":           {orphanIsKept, orphanIsKept},
	"snapshot":         {claimRestoresTheSnapshot, claimRestoresTheSnapshot},
}

func TestFormat1AtAnUpgrade(t *testing.T) {
	tn := onOwnPlane(t)
	require.NoError(t, tn.InstallSnapshotAPI(tn.ctx))
	names := slices.Clone(boundFixtures)
	for name := range unboundFixtures {
		names = append(names, name)
	}
	fixtures := tn.loadAllLive(names...)
	d := tn.startDaemon(noElection, sameImage, stayOpen)
	tn.await("the daemon is ready", d.ready)
	tn.await("only OpenEBS's server is outdated", func() bool { return d.metric("nfsrwx_outdated_servers") == 1 })

	for _, f := range fixtures {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			f.within(t)
			if c, unbound := unboundFixtures[f.name]; unbound {
				c.upgraded(f)
				return
			}
			f.awaitInUse()
			f.holds("the server is left alone", wouldHaveActed, f.hasItsPod)
			f.assertUpgraded()
			f.assertRepairedAlike()
			f.wakeIfParked()
			f.deleteCompletely()
		})
	}
}

func TestFormat1IsClosedByDefault(t *testing.T) {
	tn := onOwnPlane(t)
	fixtures := tn.loadAllLive("plain", "ganesha", "adopted-rolled")
	tn.startDaemon(noElection)
	for _, f := range fixtures {
		f.awaitAllowed(f.claim, "nodes")
		assert.True(t, f.keepsItsDisk())
	}
}

func TestFormat1FromABackup(t *testing.T) {
	tn := onOwnPlane(t)
	require.NoError(t, tn.InstallSnapshotAPI(tn.ctx))
	tn.await("the daemon is ready", tn.startDaemon(noElection, sameImage, stayOpen).ready)
	run := func(title, name string, check func(*fixture)) {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			f := tn.newTenant(t).readFixture(name, uuid.NewUUID())
			f.createClass()
			check(f)
		})
	}
	for _, name := range boundFixtures {
		run(name+" with its PV", name, returnsWithItsPV)
		run(name+" without its PV", name, returnsWithoutItsPV)
	}
	for name, c := range unboundFixtures {
		run(name, name, func(f *fixture) {
			f.restoreAllButTheVolume()
			c.restored(f)
		})
	}
	run("half-deleted with its PV", "half-deleted", appliedVolumeIsKept)
}

// TestFormat1MigrationSurvivesAKillAtEveryWrite gives each volume one write in each life of the daemon, until none is left to make.
func TestFormat1MigrationSurvivesAKillAtEveryWrite(t *testing.T) {
	tn := onOwnPlane(t)
	fixtures := tn.loadAllLive("plain", "fast", "adopted", "parked", "rolled", "orphan", "half-deleted", "half-provisioned")
	claims := make([]*claim, len(fixtures))
	for i, f := range fixtures {
		claims[i] = f.claim
	}
	const mostLives = 30
	kills := 0
	for ; tn.killAfterOneWriteEach(claims); kills++ {
		require.Less(t, kills, mostLives, "every start writes again")
	}
	t.Logf("the daemon was killed %d times before a start wrote nothing", kills)
	require.Positive(t, kills)

	// No daemon runs now, so all of this was done by those that were killed.
	for _, f := range fixtures {
		t.Run(f.name, func(t *testing.T) {
			f.within(t)
			assert.True(t, f.isMigrated())
			assert.True(t, f.keepsItsDisk())
			switch {
			case f.name == "half-provisioned":
				pendingClaimBinds(f)
			case f.hasClaim:
				f.awaitInUse()
				f.assertUpgraded()
			}
		})
	}
}

// killAfterOneWriteEach runs a daemon whose first write for each volume is made and never answered. It reports whether there was any.
func (tn *tenant) killAfterOneWriteEach(claims []*claim) bool {
	tn.t.Helper()
	var mutex sync.Mutex
	written, last := map[int]bool{}, time.Time{}
	d := tn.startDaemon(append(tn.intercepted(func(e exchange) {
		i := slices.IndexFunc(claims, e.concerns)
		if !e.writes() || i < 0 {
			e.pass()
			return
		}
		mutex.Lock()
		if !written[i] && e.applyUnanswered() {
			tn.t.Logf("volume %d: %s %s", i, e.method, e.path)
			written[i], last = true, time.Now()
		}
		struck := written[i]
		mutex.Unlock()
		if struck {
			e.hang()
		}
	}), noElection, sameImage, stayOpen)...)
	defer d.Kill()

	var wrote bool
	var readySince time.Time
	tn.await("the daemon writes no more", func() bool {
		if readySince.IsZero() && d.ready() {
			readySince = time.Now()
		}
		mutex.Lock()
		defer mutex.Unlock()
		if wrote = len(written) > 0; wrote {
			return time.Since(last) > time.Second
		}
		return !readySince.IsZero() && time.Since(readySince) > 2*wouldHaveActed
	})
	return wrote
}

func (f *fixture) hasEvent(object metav1.Object, reason string) bool {
	events, err := f.Client.CoreV1().Events(object.GetNamespace()).List(f.ctx, metav1.ListOptions{
		FieldSelector: "reason=" + reason + ",involvedObject.uid=" + string(object.GetUID()),
	})
	require.NoError(f.t, err)
	return len(events.Items) > 0
}

// daemonsWarningsOf leaves out those of Kubernetes, which warns of a class that its cache has yet to see.
func (tn *tenant) daemonsWarningsOf(c *claim) []string {
	return tn.eventsOf(c, corev1.EventTypeWarning+",source!=persistentvolume-controller")
}

// hasItsPod reports whether the server has the pod that it had, or still has none.
func (f *fixture) hasItsPod() bool {
	pods := f.podsOf(f.claim)
	if f.pod == "" {
		return len(pods) == 0
	}
	return len(pods) == 1 && pods[0].UID == f.pod && pods[0].DeletionTimestamp == nil
}

func (f *fixture) keepsItsDisk() bool {
	backend, disk := f.backendOf(f.claim), find(f.tenant, f.volumes(), f.disk.Name)
	return backend != nil && backend.DeletionTimestamp == nil && backend.Spec.VolumeName == f.disk.Name &&
		disk != nil && disk.DeletionTimestamp == nil && disk.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
}

func (f *fixture) assertUpgraded() {
	f.t.Helper()
	f.assertSameVolume()
	assert.True(f.t, f.hasItsPod(), "no server restarts, and a parked one stays parked")
	assert.Equal(f.t, f.pv.Spec.NFS.Server, f.serviceOf(f.claim).Spec.ClusterIP)
	assert.Empty(f.t, f.daemonsWarningsOf(f.claim))
}

// assertSameVolume checks all that an upgrade and a restore both keep.
func (f *fixture) assertSameVolume() {
	f.t.Helper()
	c, pv := find(f.tenant, f.claims(), f.claim.Name), find(f.tenant, f.volumes(), f.pv.Name)
	require.Equal(f.t, f.pv.Name, c.Spec.VolumeName)
	assert.True(f.t, f.keepsItsDisk())
	assert.Equal(f.t, &corev1.NFSVolumeSource{Server: f.serviceOf(f.claim).Spec.ClusterIP, Path: f.pv.Spec.NFS.Path}, pv.Spec.NFS)
	assert.Equal(f.t, f.deployment.Spec.Template, f.deploymentOf(f.claim).Spec.Template)
	assert.Equal(f.t, f.pv.Spec.PersistentVolumeReclaimPolicy, pv.Spec.PersistentVolumeReclaimPolicy)
	// Format 1 records no mount options, so a PV that is made again gets those of a new one.
	options := slices.Clone(f.pv.Spec.MountOptions)
	if i := slices.Index(options, "nfsvers=4.1"); i >= 0 && f.pvIsLost {
		options[i] = "nfsvers=4.2"
	}
	assert.Subset(f.t, pv.Spec.MountOptions, options)
	if f.name != "adopted" {
		assert.False(f.t, f.hasEvent(c, "ServerOutdated"))
	}
}

// assertRepairedAlike shows that the migrated record still has the settings, by having the server made from it.
func (f *fixture) assertRepairedAlike() {
	f.t.Helper()
	if f.name == "adopted" || f.name == "parked" {
		return // The first would get today's server, and the second might not start.
	}
	remove(f.tenant, f.Client.AppsV1().Deployments(home), f.deployment.Name)
	f.await("the server is made again", func() bool { pods := f.podsOf(f.claim); return len(pods) == 1 && pods[0].UID != f.pod })
	stored, made := f.deployment.Spec.Template, f.deploymentOf(f.claim).Spec.Template
	assert.Subset(f.t, environmentOf(made.Spec), environmentOf(stored.Spec))
	assert.Subset(f.t, made.Labels, stored.Labels)
	assert.ElementsMatch(f.t, stored.Spec.Tolerations, made.Spec.Tolerations)
	assert.Equal(f.t, stored.Spec.NodeSelector, made.Spec.NodeSelector)
	assert.Equal(f.t, stored.Spec.Affinity.NodeAffinity, made.Spec.Affinity.NodeAffinity)
	assert.Equal(f.t, stored.Spec.Containers[0].Resources.Limits, made.Spec.Containers[0].Resources.Limits)
}

func (f *fixture) wakeIfParked() {
	f.t.Helper()
	if f.name != "parked" {
		return
	}
	user := f.newPod(f.claim)
	f.awaitServing(f.claim, f.disk.Name)
	assert.Equal(f.t, f.deployment.Spec.Template, f.deploymentOf(f.claim).Spec.Template)
	remove(f.tenant, f.Client.CoreV1().Pods(f.namespace), user.Name)
}

func (f *fixture) deleteCompletely() {
	f.t.Helper()
	remove(f.tenant, f.claims(), f.claim.Name)
	f.awaitNothingLeft(f.claim)
}

func pendingClaimBinds(f *fixture) {
	pv := f.awaitBound(f.claim)
	f.awaitInUse()
	f.awaitServing(f.claim, f.disk.Name)
	assert.Equal(f.t, &corev1.NFSVolumeSource{Server: f.service.Spec.ClusterIP, Path: "/" + volumeName(f.claim)}, pv.Spec.NFS)
}

func orphanIsKept(f *fixture) {
	f.awaitWarning(f.backendOf(f.claim), "may hold data")
	f.awaitMigrated()
	f.await("the disk is retained", f.keepsItsDisk)
	f.holds("the disk is kept", allowance+5*time.Second, f.keepsItsDisk)
}

// appliedVolumeIsKept restores the PV as kubectl apply does, with the UID of a claim that is gone.
func appliedVolumeIsKept(f *fixture) {
	f.restoreAllButTheVolume()
	pv := f.restorePV(f.pv, func(pv *corev1.PersistentVolume) { pv.Spec.ClaimRef = f.pv.Spec.ClaimRef })
	f.awaitReleased(f.claim)
	f.holds("the disk is kept", allowance+5*time.Second, f.keepsItsDisk)
	f.await("the PV has an Orphaned event", func() bool { return f.hasEvent(pv, "Orphaned") })
}

// provisionalDiskIsKept allows for a hand-over that followed the backup.
func provisionalDiskIsKept(f *fixture) {
	c := f.restoreClaim()
	f.obey(c, startEmptyCommand)
	assert.Equal(f.t, volumeName(c), f.awaitBound(c).Name)
	orphanIsKept(f)
}

func claimRestoresTheSnapshot(f *fixture) {
	f.assertCopy(f.newClaim(shippedClass, restoreOf("weekly")), f.claim, f.snapshot.GetName())
}

// restoreAllButTheVolume leaves out the claim and its PV. The server comes before them, or repair would make one of today's.
func (f *fixture) restoreAllButTheVolume() {
	if f.snapshot != nil {
		f.createReadySnapshot(f.snapshot)
		return
	}
	if f.deployment != nil {
		f.restoreServer()
	}
	f.restoreDisk()
}

// returnsWithoutItsPV restores as Velero does under the Delete policy.
func returnsWithoutItsPV(f *fixture) {
	f.restoreAllButTheVolume()
	f.restoreClaim(withoutVolume)
	f.pvIsLost = true
	f.checkRestored()
}

func returnsWithItsPV(f *fixture) {
	f.restoreAllButTheVolume()
	f.restorePV(f.pv)
	f.restoreClaim()
	f.await("the Service has the PV's address again", func() bool {
		service := f.serviceOf(f.claim)
		return service != nil && service.Spec.ClusterIP == f.pv.Spec.NFS.Server
	})
	f.checkRestored()
}

func (f *fixture) checkRestored() {
	f.t.Helper()
	f.awaitBound(f.claim)
	f.awaitInUse()
	f.wakeIfParked()
	f.awaitServing(f.claim, f.disk.Name)
	f.pod = f.podsOf(f.claim)[0].UID
	f.holds("the server is left alone", wouldHaveActed, f.hasItsPod)
	f.assertSameVolume()

	// Format 1 does not say which cluster a disk is from.
	remove(f.tenant, f.claims(), f.claim.Name)
	f.awaitWarning(find(f.tenant, f.volumes(), f.disk.Name), "another cluster still uses", "kubectl nfsrwx delete pv/"+f.disk.Name)
	f.plugin("delete", "pv/"+f.disk.Name, "--yes").exits(1, "another cluster may still use")
	f.plugin("delete", "pv/"+f.disk.Name, "--yes", "--unused-elsewhere", f.withClients(0)).exits(0)
	f.awaitNothingLeft(f.claim)
}
