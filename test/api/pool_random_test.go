package api

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// everyManifest returns the directories on all the disks that exist, by their paths.
func (tn *tenant) everyManifest() map[string]manifest {
	all := map[string]manifest{}
	for _, disk := range strings.Fields(tn.kubectl("get", "pv", `-o=jsonpath={..metadata.name}`)) {
		for identity, m := range manifestsOn(tn.kubelet.PoolDisk(disk)) {
			all[filepath.Join(tn.kubelet.PoolDisk(disk), "volumes", identity)] = m
		}
	}
	return all
}

// awaitEveryDirectoryReported waits until each has one PV, which is bound, or that is reported as an orphan.
func (tn *tenant) awaitEveryDirectoryReported() {
	tn.t.Helper()
	tn.await("every directory has a claim, or is reported", func() bool {
		pvs, err := tn.Client.CoreV1().PersistentVolumes().List(tn.ctx, metav1.ListOptions{})
		require.NoError(tn.t, err)
		all := tn.everyManifest()
		if len(slices.DeleteFunc(slices.Clone(pvs.Items), func(pv corev1.PersistentVolume) bool { return pv.Annotations["nfsrwx.io/layout"] != "pool" })) != len(all) {
			return false
		}
		for path := range all {
			i := slices.IndexFunc(pvs.Items, func(pv corev1.PersistentVolume) bool {
				return pv.Annotations["nfsrwx.io/identity"] == filepath.Base(path)
			})
			if i < 0 || (pvs.Items[i].Status.Phase != corev1.VolumeBound && !strings.Contains(strings.Join(tn.warningsOf(&pvs.Items[i]), ""), "kubectl nfsrwx import")) {
				return false
			}
		}
		return true
	})
}

// TestFaultsAtEveryWriteOfAPool lets no daemon get further than one new write. Each write is first refused, and then made with no answer while the daemon is killed.
func TestFaultsAtEveryWriteOfAPool(t *testing.T) {
	tn := onOwnPlane(t)
	var (
		mutex  sync.Mutex
		tries  = map[string]int{}
		killed atomic.Bool
		d      *daemon
	)
	variables := append(tn.intercepted(func(e exchange) {
		mutex.Lock()
		write := e.method + e.path + resourceVersions.ReplaceAllString(string(e.body), "")
		if e.method != "PATCH" {
			write = e.method + e.path
		}
		if e.writes() && !strings.Contains(e.path, "/secrets") && !strings.Contains(e.path, "/configmaps") {
			tries[write]++
		}
		try := tries[write]
		mutex.Unlock()
		switch {
		case killed.Load():
			e.hang()
		case try == 1:
			e.refuse()
		case try != 2:
			e.pass()
		case e.applyUnanswered():
			killed.Store(true)
			e.hang()
		}
	}), noElection)
	kills := 0
	until := func(what string, condition func() bool) {
		tn.await(what, func() bool {
			if d == nil || killed.Load() {
				if d != nil {
					d.Kill()
					kills++
				}
				killed.Store(false)
				d = tn.startDaemon(variables...)
			}
			return condition()
		})
	}
	class := tn.newPooledClass(nil)
	c := tn.newClaim(class)
	until("the claim is bound", func() bool { return tn.isBound(c) })
	p, file := tn.poolOf(c), tn.write(c)
	until("it has its state", func() bool { return find(tn, tn.claims(), c.Name).Annotations["nfsrwx.io/state"] == "Serving" })
	tn.request(c, "2Gi")
	until("it has grown", func() bool { return find(tn, tn.claims(), c.Name).Status.Capacity.Storage().String() == "2Gi" })
	assert.Equal(t, c.Name, contentOf(file))
	assert.Len(t, tn.everyManifest(), 1)
	assert.Len(t, strings.Fields(tn.kubectl("get", "pvc", "-n", home, "-o=name")), 1)

	remove(tn, tn.claims(), c.Name)
	until("the volume is gone", func() bool { return find(tn, tn.volumes(), volumeName(c)) == nil })
	assert.NoFileExists(t, file)
	until("the pool is gone", func() bool {
		return !strings.Contains(tn.kubectl("get", "pv,pvc,deployments,services", "-n", home, "--no-headers"), p.server)
	})
	assert.GreaterOrEqual(t, kills, 15)
}

var resourceVersions = regexp.MustCompile(`"resourceVersion":"\d+"`)

// TestRandomOperationsOnPools makes, writes, clones, grows and deletes volumes, while daemons and servers are killed and objects removed. SEED repeats a run's choices.
func TestRandomOperationsOnPools(t *testing.T) {
	tn := onBusyPlane(t)
	seed := uint64(time.Now().UnixNano())
	if _, err := fmt.Sscan(os.Getenv("SEED"), &seed); err != nil {
		t.Logf("SEED=%d", seed)
	}
	random, d, class := rand.New(rand.NewPCG(seed, 0)), tn.startDaemon(noElection), tn.newPooledClass(nil)
	var live []*claim
	written := map[*claim]string{}
	try := func(args ...string) { _, _ = tn.Kubectl(tn.ctx, append(args, "--wait=false")...) }
	for range 120 {
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
		if len(live) < 3 || random.IntN(3) == 0 {
			live = append(live, tn.newClaim(class, asking(fmt.Sprint(200+random.IntN(1000), "Mi"))))
			continue
		}
		i := random.IntN(len(live))
		c, pools := live[i], strings.Fields(tn.kubectl("get", "pvc", "-n", home, "-l", standin.PoolLabel, "-o=jsonpath={..metadata.name}"))
		switch operation, pv := random.IntN(14), find(tn, tn.volumes(), volumeName(c)); {
		case operation < 2:
			remove(tn, tn.claims(), c.Name)
			delete(written, c)
			live = slices.Delete(live, i, i+1)
		case operation == 2:
			d.Kill()
			d = tn.startDaemon(noElection)
		case operation == 3:
			try("delete", "pods", "-n", home, "-l", standin.PoolLabel)
		case operation == 4 && len(pools) > 0:
			try("delete", "-n", home, []string{"deployment", "service", "pvc"}[random.IntN(3)], pools[random.IntN(len(pools))])
		case pv == nil || !tn.isBound(c):
		// A pool that has lost its backend claim needs one PV to be made again from.
		case operation == 5 && i > 0 && len(written) > 8:
			tn.dropPV(pv.Name)
		default:
			disk, _, _ := strings.Cut(pv.Annotations["nfsrwx.io/disk"], "/")
			if path := fileOf(tn.kubelet.PoolDisk(disk), c); disk != "" && written[c] == "" {
				require.NoError(t, os.WriteFile(path, []byte(c.Name), 0o600))
				written[c] = path
			}
		}
	}
	for _, c := range live {
		tn.awaitBound(c)
		tn.awaitState(c, "Serving")
	}
	tn.awaitEveryDirectoryReported()
	all := tn.everyManifest()
	for c, path := range written {
		assert.Equal(t, c.Name, contentOf(path))
		assert.Contains(t, all, filepath.Dir(filepath.Dir(path)), "its disk is still there")
	}
	assert.NotEmpty(t, written)
}
