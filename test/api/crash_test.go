package api

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The daemon's writes for one volume. A test fails if there are fewer, and TestWritesPerVolume if there are more.
const (
	// Three objects, the grant and its withdrawal, Retain, the hand-over, the PV.
	provisionWrites = 8
	// Deployment, Service, the disk's policy, the backend claim, the PV, its finalizer.
	deleteWrites  = 6
	libraryWrites = 3
	// handOverWrite is the one that clears the provisional mark.
	handOverWrite = 7
)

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
		i := slices.IndexFunc(claims, r.concerns)
		if _, disk, isDisk := strings.Cut(r.path, "/persistentvolumes/disk-"); isDisk {
			i = slices.IndexFunc(claims, func(c *claim) bool { backend := tn.backendOf(c); return backend != nil && string(backend.UID) == disk })
		}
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

func TestCrashAtEveryStep(t *testing.T) {
	tn := onOwnPlane(t)
	var claims []*claim
	for range 2 * provisionWrites {
		claims = append(claims, tn.newClaim(shippedClass))
	}
	tn.crash(claims, func(i int) int { return i % provisionWrites })
	kept, abandoned := claims[:provisionWrites], claims[provisionWrites:]
	for _, c := range abandoned {
		remove(tn, tn.claims(), c.Name)
	}

	d := tn.startDaemon(noElection)
	for _, c := range kept {
		assert.Equal(t, tn.awaitBound(c).Spec.NFS.Server, tn.serviceOf(c).Spec.ClusterIP)
		tn.assertHandedOver(c)
		assert.Empty(t, tn.warningsOf(c))
	}
	for _, c := range abandoned[:handOverWrite] {
		tn.awaitNothingLeft(c)
	}
	orphan := abandoned[handOverWrite]
	tn.awaitWarning(tn.backendOf(orphan), "may hold data")
	assert.InDelta(t, 1, d.metric("nfsrwx_orphaned_disks"), 0)
	tn.terminate(d)

	doomed := kept[:deleteWrites]
	for _, c := range doomed {
		remove(tn, tn.claims(), c.Name)
	}
	tn.crash(doomed, func(i int) int { return i })
	tn.startDaemon(noElection)
	for _, c := range doomed {
		tn.awaitNothingLeft(c)
	}
	for _, c := range append(kept[deleteWrites:], orphan) {
		assert.True(t, tn.hasServer(c))
	}
}

func TestWritesPerVolume(t *testing.T) {
	tn := onOwnPlane(t)
	var mutex sync.Mutex
	var writes []string
	variables := append(tn.throughProxy(func(r request) bool {
		mutex.Lock()
		defer mutex.Unlock()
		// The library may repeat its writes to the PV while its cache lags.
		if ofLibrary := strings.Contains(r.path, "/persistentvolumes/pvc-") || strings.HasSuffix(r.path, "/persistentvolumes"); r.writes() && !ofLibrary {
			writes = append(writes, r.method+" "+r.path)
		}
		return true
	}), noElection)
	d := tn.startDaemon(variables...)
	c := tn.newVolume(shippedClass)
	assert.InDelta(t, 1, d.metric(`nfs_volume_provisioner_persistentvolume_create_total{process="create"}`), 0)
	tn.terminate(d)

	d = tn.startDaemon(variables...)
	tn.await("the daemon is ready", d.ready)
	remove(tn, tn.claims(), c.Name)
	tn.awaitNothingLeft(c)
	assert.InDelta(t, 1, d.metric(`nfs_volume_provisioner_persistentvolume_delete_total{process="delete"}`), 0)
	assert.Zero(t, d.metric(`nfs_volume_provisioner_persistentvolume_create_failed_total{process="create"}`))
	assert.Zero(t, d.metric(`nfs_volume_provisioner_persistentvolume_delete_failed_total{process="delete"}`))
	mutex.Lock()
	defer mutex.Unlock()
	assert.Len(t, writes, provisionWrites+deleteWrites-libraryWrites)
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
