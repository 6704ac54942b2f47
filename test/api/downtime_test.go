package api

import (
	"bytes"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// downtime is one case's view of a daemon that is killed and started again, once for all cases.
type downtime struct {
	*tenant
	// stop and start return when every case has asked for the same, and it has happened.
	stop, start func()
	// traps holds a func(exchange) bool for each case that has one. It sees the daemon's requests, and says whether it has taken one.
	traps *sync.Map
}

func (d downtime) trap(take func(exchange) bool) { d.traps.Store(d.namespace, take) }

// TestAcrossADowntime shares one control plane, and one stop of its daemon, among its cases.
func TestAcrossADowntime(t *testing.T) {
	tn := onOwnPlane(t)
	cases := map[string]func(downtime){
		"a PV that was released before the daemon saw it is kept": releasedUnseenIsKept,
		"a restored disk outlives its terminating backend claim":  restoredDiskIsRetainedAtStart,
		"a displaced disk outlives a delete that is resumed":      displacedDiskOutlivesASecondTry,
		"a server without claim and backend claim is removed":     serverWithoutClaimsIsRemoved,
		"an Orphaned event is no failure of the backend":          orphanedEventIsNoBackendFailure,
		"a key fits a backend claim that repair made":             keyFitsARepairedBackendClaim,
		"a late PV meets a whole restore":                         func(d downtime) { latePVSparesARestore(d, true) },
		"a late PV meets half a restore":                          func(d downtime) { latePVSparesARestore(d, false) },
		"a claim that is put back wakes a parked server":          claimPutBackWakesItsServer,
	}
	var traps sync.Map
	variables := append(tn.intercepted(func(e exchange) {
		for _, take := range traps.Range {
			if take.(func(exchange) bool)(e) {
				return
			}
		}
		e.pass()
	}), noElection)
	first := tn.startDaemon(variables...)

	var running, beforeStop, beforeStart sync.WaitGroup
	defer running.Wait()
	stopped, started := make(chan struct{}), make(chan struct{})
	defer close(started)
	for name, run := range cases {
		beforeStop.Add(1)
		beforeStart.Add(1)
		allowStop, allowStart := sync.OnceFunc(beforeStop.Done), sync.OnceFunc(beforeStart.Done)
		running.Go(func() {
			// A case that fails, or that -run leaves out, must not hold the others up.
			defer allowStart()
			defer allowStop()
			t.Run(name, func(t *testing.T) {
				run(downtime{tn.newTenant(t), func() { allowStop(); <-stopped }, func() { allowStart(); <-started }, &traps})
			})
		})
	}
	beforeStop.Wait()
	first.Kill()
	traps.Clear()
	close(stopped)
	beforeStart.Wait()
	tn.await("the daemon is ready", tn.startDaemon(variables...).ready)
}

func (b *backup) loseAndAwait() {
	b.t.Helper()
	b.loseEverything()
	b.await("the volume is lost", func() bool { return b.hasNothing(b.claim) })
}

// stopAndLose returns the backup of a volume that has vanished while the daemon is stopped.
func (d downtime) stopAndLose() *backup {
	d.t.Helper()
	b := d.newBackedUpVolume(shippedClass)
	d.stop()
	b.loseAndAwait()
	return b
}

// withOldClaimRef restores the PV as `kubectl apply` does.
func (b *backup) withOldClaimRef(pv *corev1.PersistentVolume) { pv.Spec.ClaimRef = b.pv.Spec.ClaimRef }

func releasedUnseenIsKept(d downtime) {
	d.stop()
	b := d.backUp(d.newLegacyVolume(shippedClass))
	defer d.explainOnFailure(b.claim)
	b.loseAndAwait()
	b.restoreDisk()
	b.restoreServer()
	// The delay makes the PV look like one that was in use before its release.
	require.NoError(d.t, d.PauseControllers(true))
	resume := sync.OnceFunc(func() { assert.NoError(d.t, d.PauseControllers(false)) })
	defer resume()
	pv := b.restorePV(b.pv, b.withOldClaimRef)
	d.holds("the PV is not released yet", 15*time.Second, func() bool { return find(d.tenant, d.volumes(), pv.Name).Status.Phase != corev1.VolumeReleased })
	resume()
	d.awaitReleased(b.claim)

	d.start()
	d.await("the restored Service has been replaced by one at the PV's address", func() bool {
		service := d.serviceOf(b.claim)
		return service != nil && service.Spec.ClusterIP == pv.Spec.NFS.Server
	})
	d.holds("the volume is kept", pastAnyDelete, func() bool { return d.hasServer(b.claim) })
	assert.True(d.t, d.keeps(b.disk.Name))
	d.awaitEvent(pv, "Orphaned")
	assert.NotEmpty(d.t, d.orphanReason(b.disk.Name), "the plugin lists the disk")
}

func restoredDiskIsRetainedAtStart(d downtime) {
	b := d.stopAndLose()
	defer d.explainOnFailure(b.claim)
	b.restoreBackend(fromSnapshot)
	b.restoreServer()
	d.await("a pod holds the backend claim", func() bool { pods := d.podsOf(b.claim); return len(pods) == 1 && pods[0].Spec.NodeName != "" })
	disk := d.backendOf(b.claim).Spec.VolumeName
	require.False(d.t, d.keeps(disk), "a new disk has its class's policy")
	remove(d.tenant, d.Client.CoreV1().PersistentVolumeClaims(home), b.backend.Name)

	d.start()
	d.await("the disk is set to Retain", func() bool { return d.keeps(disk) })
	removed(d.tenant, d.Client.AppsV1().Deployments(home), b.deployment.Name)
	d.awaitBareOrphan(b.claim, disk)
}

func displacedDiskOutlivesASecondTry(d downtime) {
	b := d.newBackedUpVolume(shippedClass)
	defer d.explainOnFailure(b.claim)
	d.pauseRepair(b.claim, "true")
	d.kubectl("delete", "-n", home, "deployment,pvc", b.backend.Name)
	b.restoreBackend(fromSnapshot)
	d.await("the backend claim has a new disk", func() bool { return d.backendOf(b.claim).Status.Phase == corev1.ClaimBound })
	newer := d.backendOf(b.claim).Spec.VolumeName
	d.pauseRepair(b.claim, "false")
	d.awaitEvent(b.disk, "Orphaned")
	d.await("the volume has taken the new disk", func() bool {
		return d.keeps(newer) && d.hasServer(b.claim) && !strings.HasPrefix(find(d.tenant, d.volumes(), b.pv.Name).Annotations["nfsrwx.io/disk"], b.disk.Name)
	})

	var held atomic.Bool
	d.trap(func(e exchange) bool {
		if e.method != http.MethodDelete || !strings.HasSuffix(e.path, "/persistentvolumes/"+b.pv.Name) {
			return false
		}
		held.Store(true)
		e.hang()
		return true
	})
	remove(d.tenant, d.claims(), b.claim.Name)
	d.await("only the PV is left to delete", func() bool { return held.Load() && d.backendOf(b.claim) == nil })
	require.True(d.t, d.keeps(b.disk.Name), "the first try keeps the older disk")
	d.stop()
	d.start()
	d.awaitBareOrphan(b.claim, b.disk.Name)
}

func serverWithoutClaimsIsRemoved(d downtime) {
	d.kubelet.Fail(d.namespace, standin.Fault{})
	c := d.newClaim(shippedClass)
	defer d.explainOnFailure(c)
	d.await("the server has a pod", func() bool { return d.hasServer(c) && len(d.podsOf(c)) == 1 })
	d.stop()
	remove(d.tenant, d.claims(), c.Name)
	remove(d.tenant, d.Client.CoreV1().PersistentVolumeClaims(home), serverName(c))
	// The pod holds the backend claim, and its replacement cannot be scheduled.
	remove(d.tenant, d.Client.CoreV1().Pods(home), d.podsOf(c)[0].Name)
	d.await("the backend claim is gone", func() bool { return d.backendOf(c) == nil })
	d.start()
	d.awaitNothingLeft(c)
}

func orphanedEventIsNoBackendFailure(d downtime) {
	b := d.stopAndLose()
	defer d.explainOnFailure(b.claim)
	d.start()
	// The backend claim stays Pending until its disk arrives.
	d.awaitEvent(b.restoreBackend(), "Orphaned")
	// Kubernetes itself binds these two, and only a bound claim shows its server's state.
	b.restorePV(b.pv)
	c := b.restoreClaim()
	d.awaitBound(c)
	state := func() string { return d.plugin("describe", c.Name, "-ojson").document(0).Items[0].State }
	assert.NotContains(d.t, []string{"BackendFailed", "Serving"}, state())
	b.restorePV(b.disk)
	b.awaitItsDisk(d.tenant, c)
	assert.Equal(d.t, "Serving", state())
}

func keyFitsARepairedBackendClaim(d downtime) {
	b := d.stopAndLose()
	defer d.explainOnFailure(b.claim)
	b.restorePV(b.disk)
	b.restorePV(b.pv, b.withOldClaimRef)
	d.start()
	d.await("repair has made the backend claim", func() bool { return d.backendOf(b.claim) != nil })
	// Without a volumeName, the key is the claim's only proof.
	c := b.restoreClaim(withoutVolume)
	b.awaitItsDisk(d.tenant, c)
	b.awaitSameVolume(d.tenant, c, corev1.PersistentVolumeReclaimDelete)
}

// latePVSparesARestore lets the daemon's making of a lost PV arrive only after the claim that it names has been replaced.
func latePVSparesARestore(d downtime, withServer bool) {
	b := d.newBackedUpVolume(shippedClass)
	defer d.explainOnFailure(b.claim)
	d.stop()
	d.start()
	var held atomic.Bool
	proceed := make(chan struct{})
	release := sync.OnceFunc(func() { close(proceed) })
	defer release()
	d.trap(func(e exchange) bool {
		if e.writes() && strings.HasSuffix(e.path, "/persistentvolumes") && bytes.Contains(e.body, []byte(b.pv.Name)) {
			held.Store(true)
			<-proceed
		}
		return false
	})
	core := d.Client.CoreV1()
	erase(d.tenant, core.PersistentVolumes(), b.pv.Name)
	d.await("the daemon makes the PV again", held.Load)

	erase(d.tenant, core.PersistentVolumeClaims(d.namespace), b.claim.Name)
	erase(d.tenant, core.PersistentVolumeClaims(home), b.backend.Name)
	erase(d.tenant, core.PersistentVolumes(), b.disk.Name)
	remove(d.tenant, d.Client.AppsV1().Deployments(home), b.deployment.Name)
	remove(d.tenant, core.Services(home), b.service.Name)
	d.await("the volume is lost", func() bool { return d.hasNothing(b.claim) })
	b.restorePV(b.disk)
	if withServer {
		b.restoreBackend()
		b.restoreServer()
	}
	c := b.restoreClaim()
	release()
	b.awaitItsDisk(d.tenant, c)
}

// Only old pods are left: the earlier claim's user, and the parked server's, which is stopping and so does not count as serving.
func claimPutBackWakesItsServer(d downtime) {
	b := d.newBackedUpVolume(d.newClass(map[string]string{"idleAfter": "1h"}))
	defer d.explainOnFailure(b.claim)
	old := d.podsOf(b.claim)[0]
	d.stop()
	d.podThatOutlives(b.claim)
	d.kubelet.Linger(d.namespace, true)
	d.kubectl("patch", "-n", home, "deployment", b.deployment.Name, "-p", `{"metadata":{"annotations":{"nfsrwx.io/parked":"idle"}},"spec":{"replicas":0}}`)
	d.await("the server is stopping", func() bool { return d.podsOf(b.claim)[0].DeletionTimestamp != nil })
	c := b.putBack()

	d.start()
	d.holds("the claim waits for a server", 5*time.Second, func() bool { return !d.isBound(c) })
	d.kubelet.Linger(d.namespace, false)
	b.awaitItsDisk(d.tenant, c)
	assert.NotEqual(d.t, old.UID, d.podsOf(b.claim)[0].UID)
}
