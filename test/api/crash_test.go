package api

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// daemonWrite tells one of the daemon's writes from the others by its method, and a part of its path and of its body.
type daemonWrite struct{ name, method, path, body string }

// These are all the writes for one volume, in order. TestWritesPerVolume holds the daemon to that.
var (
	provisionWrites = []daemonWrite{
		{"create the backend claim", http.MethodPost, "/persistentvolumeclaims", ""},
		{"create the Service", http.MethodPost, "/services", ""},
		{"create the Deployment", http.MethodPost, "/deployments", ""},
		{"permit initialising", http.MethodPatch, "/pods/", `/initialise":"`},
		{"withdraw the permission", http.MethodPatch, "/pods/", `/initialise":null`},
		{"retain the disk", http.MethodPatch, "/persistentvolumes/disk-", `/disk-of":"`},
		{"hand over", http.MethodPatch, "/persistentvolumeclaims/", `/phase":"InUse"`},
		{"create the PV", http.MethodPost, "/persistentvolumes", ""},
		{"note the binding", http.MethodPatch, "/persistentvolumes/pvc-", `/bound":"`},
		{"give the claim its key", http.MethodPatch, "/persistentvolumeclaims/", `/key":"`},
	}
	deleteWrites = []daemonWrite{
		{"store the order", http.MethodPatch, "/persistentvolumes/pvc-", `/phase":"Deleting"`},
		{"delete the Deployment", http.MethodDelete, "/deployments/", ""},
		{"delete the Service", http.MethodDelete, "/services/", ""},
		{"give the disk its policy back", http.MethodPatch, "/persistentvolumes/disk-", `/disk-of":null`},
		{"delete the backend claim", http.MethodDelete, "/persistentvolumeclaims/", ""},
		{"delete the PV", http.MethodDelete, "/persistentvolumes/pvc-", ""},
		{"remove the PV's finalizer", http.MethodPatch, "/persistentvolumes/pvc-", "finalizers"},
	}
	allWrites = slices.Concat(provisionWrites, deleteWrites)
	// These come only to a volume whose claim is deleted before it binds.
	abandonWrites = []daemonWrite{
		{"store the order to discard", http.MethodPatch, "/persistentvolumeclaims/", `/phase":"Deleting"`},
		{"add a late disk to that order", http.MethodPatch, "/persistentvolumeclaims/", `/disks-to-delete":"`},
		{"note the orphan", http.MethodPatch, "/persistentvolumeclaims/", `/phase":"Orphaned"`},
		{"hide the backend claim", http.MethodPatch, "/persistentvolumeclaims/", `/hidden":"true"`},
		{"hide the PV", http.MethodPatch, "/persistentvolumes/pvc-", `/reclaim-policy":"Delete"`},
		{"note that the PV is held", http.MethodPatch, "/persistentvolumeclaims/", `/phase":"Restored"`},
	}
	// This one comes before those of a delete, to a volume that is kept.
	keepVolume = daemonWrite{"keep the volume", http.MethodPatch, "/persistentvolumes/pvc-", `/kept-until":"`}
	// This one comes only to a volume whose state changes after it has its key.
	writeState = daemonWrite{"write the state", http.MethodPatch, "/persistentvolumeclaims/", `/state":"`}
	// These come once for all volumes.
	keepKey   = daemonWrite{"keep the daemon's key and its ticket", http.MethodPatch, "/secrets/nfsrwx-", ""}
	listNodes = daemonWrite{"list the nodes", http.MethodPost, "/configmaps", "nfsrwx-nodes"}
)

func (w daemonWrite) matches(r request) bool {
	return r.method == w.method && strings.Contains(r.path, w.path) && bytes.Contains(r.body, []byte(w.body))
}

// identify fails the test for a write that is not listed.
func (tn *tenant) identify(r request) daemonWrite {
	known := append(slices.Concat(allWrites, abandonWrites), keepVolume, writeState, listNodes, keepKey)
	i := slices.IndexFunc(known, func(w daemonWrite) bool { return w.matches(r) })
	if i < 0 {
		tn.t.Errorf("no fault is tried at the write %s %s %q; add it to the list", r.method, r.path, r.body)
		return daemonWrite{}
	}
	return known[i]
}

type writeFault string

const (
	killBefore writeFault = "kill before"
	killAfter  writeFault = "kill after"
	errorReply writeFault = "error reply"
	lostReply  writeFault = "lost reply"
)

// trial is a volume that meets one fault at one write.
type trial struct {
	*claim
	write daemonWrite
	fault writeFault
	// abandoned says that the claim is deleted before the daemon can recover.
	abandoned bool
	csi       bool
	struck    atomic.Bool
}

func (tr *trial) kills() bool { return tr.fault == killBefore || tr.fault == killAfter }

func (tr *trial) ofDelete() bool {
	return tr.write == keepVolume || slices.Contains(deleteWrites, tr.write)
}

// name is the claim's, and tells which trial a failure is about.
func (tr *trial) name() string {
	return strings.NewReplacer(" ", "-", "'", "").Replace(strings.ToLower(fmt.Sprintf("%s.%s.abandoned-%t", tr.fault, tr.write.name, tr.abandoned)))
}

// planTrials puts Delete's first, so that their allowance passes while the others run.
func planTrials() []*trial {
	var trials []*trial
	for _, write := range slices.Concat([]daemonWrite{keepVolume}, deleteWrites, provisionWrites) {
		for _, fault := range []writeFault{killBefore, killAfter, errorReply, lostReply} {
			trials = append(trials, &trial{write: write, fault: fault})
			if slices.Contains(provisionWrites, write) {
				trials = append(trials, &trial{write: write, fault: fault, abandoned: true})
			}
		}
	}
	// Each write meets both kinds of volume, and the next seed gives every trial the other kind.
	for i, tr := range trials {
		tr.csi = (uint64(i+i/2+i/8)+*operationSeed)%2 == 0
	}
	return trials
}

// strike deals a trial its fault. One that waits for the kill gets no further write, so a single kill cuts volumes off at every step.
func (tn *tenant) strike(e exchange, tr *trial) {
	switch {
	case tr.struck.Load() && tr.kills():
		e.hang()
		return
	case tr.struck.Load() || !tr.write.matches(e.request):
		e.pass()
		return
	case (tr.fault == killAfter || tr.fault == lostReply) && !e.applyUnanswered():
		return
	}
	if tr.abandoned && !tr.kills() {
		assert.NoError(tn.t, tn.claims().Delete(tn.ctx, tr.Name, metav1.DeleteOptions{}))
	}
	tr.struck.Store(true)
	switch tr.fault {
	case killBefore, killAfter:
		e.hang()
	case errorReply:
		e.refuse()
	case lostReply:
		e.cut()
	}
}

func claimsOf(trials []*trial, wanted func(*trial) bool) []*claim {
	var claims []*claim
	for _, tr := range trials {
		if wanted(tr) {
			claims = append(claims, tr.claim)
		}
	}
	return claims
}

// runToTheFaults starts a daemon, and returns it when every trial has met its fault.
func (tn *tenant) runToTheFaults(trials []*trial) *daemon {
	tn.t.Helper()
	// The daemon's first write may come before a claim's creation has returned.
	var creating sync.RWMutex
	var claims []*claim
	classes := map[bool]string{false: tn.newClass(keptFor("10s")), true: tn.newClass(keptFor("10s"), ofCSIDriver)}
	made := func() []*claim {
		creating.RLock()
		defer creating.RUnlock()
		return claims
	}
	begin := func(tr *trial) {
		creating.Lock()
		defer creating.Unlock()
		tr.claim = tn.newClaim(classes[tr.csi], func(c *claim) { c.Name = tr.name() })
		claims = append(claims, tr.claim)
	}
	d := tn.startDaemon(append(tn.intercepted(func(e exchange) {
		if e.writes() {
			tn.identify(e.request)
			if i := tn.indexOfClaim(e.request, made()); i >= 0 {
				tn.strike(e, trials[i])
				return
			}
		}
		e.pass()
	}), noElection)...)

	// All at once, the first would finish no sooner than the last, which a busy machine stretches towards the guard.
	const atOnce = 16
	for _, tr := range trials[:atOnce] {
		begin(tr)
	}
	for i, tr := range trials {
		if tr.ofDelete() {
			tn.awaitBound(tr.claim)
			remove(tn, tn.claims(), tr.Name)
		} else {
			tn.await("the daemon comes to "+tr.Name, tr.struck.Load)
		}
		if i+atOnce < len(trials) {
			begin(trials[i+atOnce])
		}
	}
	for _, tr := range trials {
		if tr.ofDelete() {
			tn.await("the daemon comes to "+tr.Name, tr.struck.Load)
		}
	}
	return d
}

func TestFaultsAtEveryWrite(t *testing.T) {
	tn := onBusyPlane(t)
	audit := tn.startAudit()
	trials := planTrials()
	d := tn.runToTheFaults(trials)
	// These must recover without the help of a restart.
	tn.awaitSettled(claimsOf(trials, func(tr *trial) bool { return !tr.kills() })...)

	d.Kill()
	for _, c := range claimsOf(trials, func(tr *trial) bool { return tr.kills() && tr.abandoned }) {
		remove(tn, tn.claims(), c.Name)
	}
	d = tn.startDaemon(append(tn.throughProxy(func(r request) bool {
		if r.writes() {
			tn.identify(r)
		}
		return true
	}), noElection)...)
	kept := claimsOf(trials, func(tr *trial) bool { return !tr.abandoned && !tr.ofDelete() })
	tn.awaitSettled(kept...)
	// A fault in Provision must not spoil the Delete that comes later.
	for _, c := range kept {
		tn.awaitKey(c)
		remove(tn, tn.claims(), c.Name)
	}
	orphans := tn.awaitAllSettled(func() *daemon { return d })
	audit.catchUp()

	for _, tr := range trials {
		// From the disk's Retain until the binding is noted, nothing shows the next daemon that the disk may go.
		inTheGap := (tr.write.name == "retain the disk" && tr.fault == killAfter) || ((tr.write.name == "hand over" || tr.write.name == "create the PV") && tr.kills()) ||
			(tr.write.name == "note the binding" && tr.fault == killBefore)
		// After an error the daemon may hand over before it sees that the claim is gone.
		if tr.kills() || !tr.abandoned {
			assert.Equal(t, inTheGap && tr.abandoned, slices.Contains(orphans, serverName(tr.claim)), "whether %s leaves an orphan", tr.Name)
		}
	}
	t.Logf("%d writes, %d trials, %d orphans", len(allWrites), len(trials), len(orphans))
}

// crash runs a daemon in which claims[i] gets allowed(i) writes, and kills it when each has come to the next.
// So one kill leaves volumes cut off at every step.
func (tn *tenant) crash(claims []*claim, allowed func(i int) int) {
	tn.t.Helper()
	var mutex sync.Mutex
	attempts := make([]int, len(claims))
	d := tn.startDaemon(append(tn.throughProxy(func(r request) bool {
		if !r.writes() {
			return true
		}
		i := tn.indexOfClaim(r, claims)
		mutex.Lock()
		defer mutex.Unlock()
		if i < 0 {
			return true
		}
		attempts[i]++
		return attempts[i] <= allowed(i)
	}), noElection)...)
	tn.await("every volume is at its step", func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		for i, made := range attempts {
			if made <= allowed(i) {
				return false
			}
		}
		return true
	})
	d.Kill()
}

func TestWritesPerVolume(t *testing.T) {
	tn := onOwnPlane(t)
	var mutex sync.Mutex
	var writes []daemonWrite
	variables := append(tn.throughProxy(func(r request) bool {
		mutex.Lock()
		defer mutex.Unlock()
		if r.writes() && !listNodes.matches(r) && !keepKey.matches(r) {
			// The library may repeat its writes to the PV while its cache lags.
			ofLibrary := strings.Contains(r.path, "/persistentvolumes/pvc-") || strings.HasSuffix(r.path, "/persistentvolumes")
			if write := tn.identify(r); !ofLibrary || !slices.Contains(writes, write) {
				writes = append(writes, write)
			}
		}
		return true
	}), noElection)
	d := tn.startDaemon(variables...)
	c := tn.awaitKey(tn.newVolume(shippedClass))
	assert.InDelta(t, 1, d.metric(`nfs_volume_provisioner_persistentvolume_create_total{process="create"}`), 0)
	tn.terminate(d)

	d = tn.startDaemon(variables...)
	tn.await("the daemon is ready", d.ready)
	tn.kubelet.Linger(tn.namespace, true)
	remove(tn, tn.claims(), c.Name)
	tn.await("the PV is gone", func() bool { return find(tn, tn.volumes(), volumeName(c)) == nil })
	assert.InDelta(t, 1, d.metric(`nfs_volume_provisioner_persistentvolume_delete_total{process="delete"}`), 0)
	assert.Zero(t, d.metric(`nfs_volume_provisioner_persistentvolume_create_failed_total{process="create"}`))
	assert.Zero(t, d.metric(`nfs_volume_provisioner_persistentvolume_delete_failed_total{process="delete"}`))
	tn.terminate(d)

	// The backend claim outlasts the PV while its pod stops. A start in that gap must not take the disk for an orphan.
	d = tn.startDaemon(variables...)
	tn.await("the daemon is ready", d.ready)
	require.Equal(t, corev1.PersistentVolumeReclaimDelete, tn.disksOf(c)[0].Spec.PersistentVolumeReclaimPolicy)
	tn.kubelet.Linger(tn.namespace, false)
	tn.awaitNothingLeft(c)
	mutex.Lock()
	defer mutex.Unlock()
	assert.Equal(t, allWrites, writes)
}

func TestNameAloneMakesNothingOurs(t *testing.T) {
	tn := onOwnPlane(t)
	claims := map[string]*claim{"PVC": tn.newClaim(shippedClass), "Deployment": tn.newClaim(shippedClass), "Service": tn.newClaim(shippedClass)}
	create(tn, tn.Client.CoreV1().PersistentVolumeClaims(home), &claim{
		ObjectMeta: metav1.ObjectMeta{Name: serverName(claims["PVC"])},
		Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, Resources: claims["PVC"].Spec.Resources},
	})
	tn.kubectl("create", "deployment", "-n", home, serverName(claims["Deployment"]), "--image=other")
	tn.kubectl("create", "service", "clusterip", "-n", home, serverName(claims["Service"]), "--tcp=80")
	tn.startDaemon()
	for kind, c := range claims {
		tn.awaitWarning(c, kind+" openebs/"+serverName(c), "was not made for this claim")
	}

	mended := claims["Service"]
	remove(tn, tn.Client.CoreV1().Services(home), serverName(mended))
	remove(tn, tn.claims(), claims["PVC"].Name)
	remove(tn, tn.claims(), claims["Deployment"].Name)
	tn.awaitBound(mended)
	tn.await("our own backend claim is collected", func() bool { return tn.backendOf(claims["Deployment"]) == nil })
	require.NotNil(t, tn.deploymentOf(claims["Deployment"]))
	assert.Equal(t, "other", tn.deploymentOf(claims["Deployment"]).Spec.Template.Spec.Containers[0].Image)
	require.NotNil(t, tn.backendOf(claims["PVC"]))
	assert.Nil(t, tn.backendOf(claims["PVC"]).DeletionTimestamp)
	assert.Nil(t, tn.deploymentOf(claims["PVC"]))
}
