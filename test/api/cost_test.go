package api

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

func TestRequestsPerVolume(t *testing.T) {
	tn := onOwnPlane(t)
	var mutex sync.Mutex
	var requests []request
	tn.startDaemon(append(tn.throughProxy(func(r request) bool {
		mutex.Lock()
		defer mutex.Unlock()
		requests = append(requests, r)
		return true
	}), noElection)...)
	makeVolume := func() (made []string, dryRuns int) {
		c := tn.awaitKey(tn.newVolume(shippedClass))
		tn.await("the claim is told", func() bool { return len(tn.eventsOf(c, corev1.EventTypeNormal)) >= 2 })
		<-time.After(2 * time.Second)
		mutex.Lock()
		defer mutex.Unlock()
		for _, r := range requests {
			made = append(made, r.method+" "+r.path)
			if r.dryRun {
				dryRuns++
			}
		}
		requests = nil
		return made, dryRuns
	}
	_, dryRuns := makeVolume()
	assert.Equal(t, 1, dryRuns, "a class's first PV is tried before the hand-over")
	// A cache that lags costs a retry now and then, but not every time.
	const most, tries = 11, 10
	made, _ := makeVolume()
	for try := 1; try < tries && len(made) > most; try++ {
		made, _ = makeVolume()
	}
	assert.LessOrEqual(t, len(made), most, "%q", made)
}

// The cache keeps little of a claim that names another provisioner.
func TestAClaimOfAnotherProvisionerCanTakeOverAVolume(t *testing.T) {
	tn := onCommonPlane(t)
	class := tn.newClass(nil, func(class *storagev1.StorageClass) {
		class.ReclaimPolicy, class.AllowVolumeExpansion = new(corev1.PersistentVolumeReclaimRetain), new(true)
	})
	first := tn.newVolume(class)
	remove(tn, tn.claims(), first.Name)
	tn.awaitReleased(first)
	tn.kubectl("patch", "pv", volumeName(first), "-p", `{"spec":{"claimRef":null}}`)
	second := tn.newClaim(class, func(c *claim) {
		c.Spec.VolumeName, c.Annotations = volumeName(first), map[string]string{"volume.kubernetes.io/storage-provisioner": "example.com/other"}
	})
	tn.awaitBound(second)
	status := tn.awaitKey(second).Status
	assert.Equal(t, second.Spec.AccessModes, status.AccessModes)
	assert.True(t, status.Capacity.Storage().Equal(resource.MustParse("10Gi")))
}

func TestObjectsPastAListsFirstPageAreSeen(t *testing.T) {
	// The others' names sort before ours.
	const page, others = 500, "a-others"
	tn := onOwnPlane(t)
	d := tn.startDaemon(noElection)
	class := tn.newClass(nil)
	idle, used := tn.newVolume(class), tn.newVolume(class)
	tn.playStatus(idle, `{}`)
	tn.playStatus(used, `{}`)
	tn.newPod(used)
	tn.terminate(d)

	core := tn.Client.CoreV1()
	tn.kubectl("create", "namespace", others)
	tn.await("the namespace has its account", func() bool { return find(tn, core.ServiceAccounts(others), "default") != nil })
	for i := range page {
		name := metav1.ObjectMeta{Name: fmt.Sprint("a-", i)}
		disk := standin.Disk(name.Name, "disks", standin.DefaultZone, resource.MustParse("1Gi"), nil)
		create(tn, tn.volumes(), disk)
		create(tn, core.PersistentVolumeClaims(others), &claim{ObjectMeta: name, Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: new("none"), AccessModes: disk.Spec.AccessModes, Resources: corev1.VolumeResourceRequirements{Requests: disk.Spec.Capacity},
		}})
		create(tn, core.Pods(others), &corev1.Pod{ObjectMeta: name, Spec: corev1.PodSpec{SchedulerName: "none", Containers: []corev1.Container{{Name: "app", Image: "app"}}}})
	}

	tn.kubectl("annotate", "--overwrite", "pv", volumeName(used), "nfsrwx.io/format=4")
	assert.Equal(t, 1, tn.exitCode(tn.startDaemon(noElection)), "the pre-upgrade phase reads every PV")
	tn.kubectl("annotate", "--overwrite", "pv", volumeName(used), "nfsrwx.io/format="+presentFormat)

	tn.kubectl("annotate", "storageclass", class, configAnnotation+"=[{name: idleAfter, value: 10}]")
	tn.startDaemon(noElection, "KUBE_FEATURE_WatchListClient=false")
	tn.await("the idle volume is parked", func() bool { return len(tn.podsOf(idle)) == 0 })
	tn.holds("the used one runs", 4*time.Second, func() bool { return len(tn.podsOf(used)) == 1 })
}
