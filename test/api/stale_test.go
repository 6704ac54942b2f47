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
		return []string{"annotate", "-n", home, "pvc", serverName(c), "nfsrwx.io/provisional-"}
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

// A PV that was made for a claim that has gone would stand in the way of the one in its backup.
func TestNoVolumeIsMadeAgainOnTheCachesWord(t *testing.T) {
	tn := onOwnPlane(t)
	c := tn.newClaim(shippedClass)
	var claimsWatch sync.RWMutex
	var looks atomic.Int32
	tn.startDaemon(append(tn.intercepted(func(e exchange) {
		if e.path == "/api/v1/persistentvolumeclaims" {
			e.passThrough(&claimsWatch)
			return
		}
		if e.method == http.MethodGet && strings.HasSuffix(e.path, "/persistentvolumeclaims/"+c.Name) {
			looks.Add(1)
		}
		e.pass()
	}), noElection)...)
	b := tn.backUp(tn.awaitKey(c))
	tn.setPolicy(c, "Retain")

	claimsWatch.Lock()
	catchUp := sync.OnceFunc(claimsWatch.Unlock)
	defer catchUp()
	erase(tn, tn.Client.CoreV1().PersistentVolumeClaims(tn.namespace), c.Name)
	erase(tn, tn.Client.CoreV1().PersistentVolumes(), volumeName(c))
	looks.Store(0)
	// The second look shows that the first is over.
	tn.await("the daemon has made up its mind", func() bool { return looks.Load() > 1 || find(tn, tn.volumes(), volumeName(c)) != nil })
	require.Nil(t, find(tn, tn.volumes(), volumeName(c)))

	catchUp()
	b.restorePV(b.pv)
	b.awaitSameVolume(tn, b.restoreClaim(), corev1.PersistentVolumeReclaimDelete)
}
