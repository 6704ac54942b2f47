package api

import (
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

// Each volume changes after the daemon's cache has condemned it, just before a request of the daemon's arrives.
func TestNothingIsDeletedOnTheCachesWord(t *testing.T) {
	tn := onOwnPlane(t)
	type ambush struct {
		method, path string
		change       []string
		seen         atomic.Int32
	}
	var ambushes atomic.Pointer[[]*ambush]
	ambushes.Store(new([]*ambush))
	tn.startDaemon(append(tn.throughProxy(func(r request) bool {
		for _, a := range *ambushes.Load() {
			if r.method == a.method && strings.HasSuffix(r.path, a.path) && a.seen.Add(1) == 1 {
				_, err := tn.Kubectl(tn.ctx, a.change...)
				assert.NoError(t, err)
			}
		}
		return true
	}), noElection)...)

	retained := tn.newVolume(shippedClass)
	tn.kubelet.Fail(tn.namespace, standin.Fault{})
	beforeRead, beforeDelete := tn.newClaim(shippedClass), tn.newClaim(shippedClass)
	tn.await("the servers exist", func() bool { return tn.hasServer(beforeRead) && tn.hasServer(beforeDelete) })
	handOver := func(c *claim) []string {
		return []string{"annotate", "-n", home, "pvc", serverName(c), "--overwrite", "nfsrwx.io/phase=InUse"}
	}
	ambushes.Store(&[]*ambush{
		{method: http.MethodGet, path: "/persistentvolumes/" + volumeName(retained), change: []string{
			"patch", "pv", volumeName(retained), "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`,
		}},
		{method: http.MethodGet, path: "/persistentvolumeclaims/" + serverName(beforeRead), change: handOver(beforeRead)},
		{method: http.MethodDelete, path: "/persistentvolumeclaims/" + serverName(beforeDelete), change: handOver(beforeDelete)},
	})
	for _, c := range []*claim{retained, beforeRead, beforeDelete} {
		remove(tn, tn.claims(), c.Name)
	}
	for _, a := range *ambushes.Load() {
		tn.await("the daemon comes to "+a.method+" "+a.path, func() bool { return a.seen.Load() > 0 })
	}
	tn.holds("every disk stays", 5*time.Second, func() bool {
		kept := tn.backendOf(beforeDelete)
		return tn.hasServer(retained) && tn.hasServer(beforeRead) && kept != nil && kept.DeletionTimestamp == nil
	})
}

func TestNothingIsRestoredForAClaimThatOnlyTheCacheHas(t *testing.T) {
	tn := onOwnPlane(t)
	c := tn.newClaim(shippedClass)
	// The second daemon's cache is sure to have the key.
	first := tn.startDaemon(noElection)
	b := tn.backUp(tn.awaitKey(c))
	tn.terminate(first)
	tn.setPolicy(c, "Retain")
	var claimsWatch sync.RWMutex
	var looks atomic.Int32
	tn.await("the daemon is ready", tn.startDaemon(append(tn.intercepted(func(e exchange) {
		if e.path == "/api/v1/persistentvolumeclaims" {
			e.passThrough(&claimsWatch)
			return
		}
		if e.method == http.MethodGet && strings.HasSuffix(e.path, "/persistentvolumeclaims/"+c.Name) {
			looks.Add(1)
		}
		e.pass()
	}), noElection)...).ready)

	claimsWatch.Lock()
	catchUp := sync.OnceFunc(claimsWatch.Unlock)
	defer catchUp()
	erase(tn, tn.Client.CoreV1().PersistentVolumeClaims(tn.namespace), c.Name)
	erase(tn, tn.Client.CoreV1().PersistentVolumes(), volumeName(c))
	current := func() *corev1.PersistentVolume { return find(tn, tn.volumes(), volumeName(c)) }
	looks.Store(0)
	// The second look shows that the first is over.
	tn.await("the daemon has made up its mind", func() bool { return looks.Load() > 1 || current() != nil })
	require.Nil(t, current(), "a PV made now would stand in the way of the one in the backup")

	restored := b.restorePV(b.pv, func(pv *corev1.PersistentVolume) { pv.Spec.ClaimRef = b.pv.Spec.ClaimRef })
	isCopy := func() bool { return !wasSeenBound(current()) }
	tn.await("the daemon has judged the PV", func() bool { return !isCopy() || len(tn.warningsOf(restored)) > 0 })
	require.True(t, isCopy(), "a PV that is taken for bound loses its disk")

	catchUp()
	b.awaitSameVolume(tn, b.restoreClaim(), corev1.PersistentVolumeReclaimDelete)
}
