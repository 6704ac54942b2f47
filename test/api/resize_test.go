package api

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/version"
)

// newGrowable makes a volume whose disk, like a cloud's, has 10Gi though it asked for 1Gi. It returns the backend's class too.
func (tn *tenant) newGrowable(backendGrows bool) (*claim, string) {
	tn.t.Helper()
	expands := func(allowed bool) func(*storagev1.StorageClass) {
		return func(class *storagev1.StorageClass) { class.AllowVolumeExpansion = &allowed }
	}
	backend := tn.newClass(nil, asBackend("Immediate"), expands(backendGrows))
	return tn.newVolume(tn.newClass(map[string]string{"backendStorageClass": backend}, expands(true))), backend
}

func (tn *tenant) request(c *claim, size string) {
	tn.t.Helper()
	tn.kubectl("patch", "pvc", c.Name, "-n", tn.namespace, `--patch={"spec":{"resources":{"requests":{"storage":"`+size+`"}}}}`)
}

// playResizer waits until the backend is asked for the size, and sets its claim's status.
func (tn *tenant) playResizer(c *claim, asked, status string) {
	tn.t.Helper()
	tn.await("the backend is asked for "+asked, func() bool { return tn.backendOf(c).Spec.Resources.Requests.Storage().String() == asked })
	tn.kubectl("patch", "pvc", serverName(c), "-n", tn.servers, "--subresource=status", "--type=merge", `--patch={"status":`+status+`}`)
}

func (tn *tenant) awaitSize(c *claim, size string, conditions ...corev1.PersistentVolumeClaimConditionType) {
	tn.t.Helper()
	tn.await(fmt.Sprint("the claim has ", size, " and the conditions ", conditions), func() bool {
		found := find(tn, tn.claims(), c.Name)
		return found.Status.Capacity.Storage().String() == size && slices.Equal(growthConditions(found), conditions)
	})
	assert.Equal(tn.t, size, find(tn, tn.volumes(), volumeName(c)).Spec.Capacity.Storage().String())
}

// growthConditions leaves out the one that Kubernetes 1.37 puts on every claim.
func growthConditions(claim *corev1.PersistentVolumeClaim) (kinds []corev1.PersistentVolumeClaimConditionType) {
	for _, condition := range claim.Status.Conditions {
		if condition.Type != corev1.PersistentVolumeClaimUnused {
			kinds = append(kinds, condition.Type)
		}
	}
	return kinds
}

const (
	grownTo20     = `{"capacity":{"storage":"20Gi"},"conditions":null}`
	awaitsKubelet = `{"conditions":[{"type":"FileSystemResizePending","status":"True"}]}`
)

func TestASizeIsReportedOnlyWhenItIsReal(t *testing.T) {
	tn := onCommonPlane(t)
	c, backend := tn.newGrowable(false)
	server := tn.podsOf(c)[0]
	tn.request(c, "5Gi")
	tn.holds("what the disk already has needs nothing", 2*time.Second, func() bool { return len(growthConditions(find(tn, tn.claims(), c.Name))) == 0 })

	tn.request(c, "15Gi")
	tn.awaitWarning(c, backend, "does not allow expansion")
	tn.awaitSize(c, "10Gi", "Resizing", "ControllerResizeError")
	tn.kubectl("patch", "storageclass", backend, `--patch={"allowVolumeExpansion":true}`)
	tn.playResizer(c, "15Gi", `{"conditions":[{"type":"ControllerResizeError","status":"True","message":"the pool is full"}]}`)
	tn.awaitWarning(c, "the pool is full")
	tn.playResizer(c, "15Gi", awaitsKubelet)
	tn.awaitSize(c, "10Gi", "Resizing")
	tn.playResizer(c, "15Gi", grownTo20)
	tn.awaitSize(c, "20Gi")
	running, err := tn.Client.Discovery().ServerVersion()
	require.NoError(t, err)
	allocated := "15Gi"
	// An older API server drops that field.
	if version.MustParseGeneric(running.GitVersion).LessThan(version.MajorMinor(1, 32)) {
		allocated = "0"
	}
	assert.Equal(t, allocated, find(tn, tn.claims(), c.Name).Status.AllocatedResources.Storage().String())
	assert.Less(t, strings.Count(common.daemon.log(), "update the status of PVC "+c.Namespace+"/"+c.Name), 20, "no write is repeated in a loop")
	assert.Equal(t, server.UID, tn.podsOf(c)[0].UID)
}

func TestAFilesystemThatGrowsOnlyAtMountGetsOneRestart(t *testing.T) {
	tn := onCommonPlane(t)
	c, _ := tn.newGrowable(true)
	old := tn.podsOf(c)[0]
	tn.request(c, "20Gi")
	tn.playResizer(c, "20Gi", awaitsKubelet)
	var restarted []corev1.Pod
	tn.await("the server is being restarted", func() bool {
		restarted = tn.podsOf(c)
		return len(restarted) == 1 && restarted[0].UID != old.UID
	})
	tn.holds("that happens once", 5*time.Second, func() bool { return tn.stays(placed{claim: c, pod: restarted[0]}) })
}

func TestADiskThatGrowsOnlyOfflineIsLetGoUntilItHas(t *testing.T) {
	tn := onCommonPlane(t)
	c, _ := tn.newGrowable(true)
	tn.request(c, "20Gi")
	tn.playResizer(c, "20Gi", `{"conditions":[{"type":"ControllerResizeError","status":"True","message":"rpc error: code = FailedPrecondition desc = attached"}]}`)
	stopped := func() bool { return len(tn.podsOf(c)) == 0 }
	tn.await("the server is stopped", stopped)
	tn.holds("it stays so", 3*time.Second, stopped)
	tn.playResizer(c, "20Gi", awaitsKubelet)
	tn.await("the server is back", func() bool { return !stopped() })
	tn.playResizer(c, "20Gi", grownTo20)
	tn.awaitSize(c, "20Gi")
}
