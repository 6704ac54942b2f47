package api

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nfsrwx/nfsrwx/test/cluster"
	"github.com/nfsrwx/nfsrwx/test/standin"
)

func cloneOf(name string) func(*claim) {
	return func(c *claim) {
		c.Spec.DataSource = &corev1.TypedLocalObjectReference{Kind: "PersistentVolumeClaim", Name: name}
	}
}

func restoreOf(name string) func(*claim) {
	return func(c *claim) {
		c.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: new("snapshot.storage.k8s.io"), Kind: "VolumeSnapshot", Name: name}
	}
}

// createReadySnapshot plays the snapshot controller too.
func (tn *tenant) createReadySnapshot(snapshot *unstructured.Unstructured) {
	tn.t.Helper()
	body, err := snapshot.MarshalJSON()
	require.NoError(tn.t, err)
	require.NoError(tn.t, tn.Client.Discovery().RESTClient().Post().AbsPath(cluster.SnapshotsPath, "namespaces", home, "volumesnapshots").
		SetHeader("Content-Type", "application/json").Body(body).Do(tn.ctx).Error())
	tn.kubectl("patch", "-n", home, "volumesnapshot", snapshot.GetName(), "--subresource=status", "--type=merge", "-p", `{"status":{"readyToUse":true,"restoreSize":"10Gi"}}`)
}

func asking(size string) func(*claim) {
	return func(c *claim) { c.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse(size) }
}

func (tn *tenant) assertCopy(c, source *claim, backendSource string) {
	tn.t.Helper()
	tn.awaitBound(c)
	backend := tn.backendOf(c).Spec
	assert.Equal(tn.t, backendSource, backend.DataSource.Name)
	assert.Equal(tn.t, standin.MinimumSize, backend.Resources.Requests.Storage().String(), "no smaller than the source's disk")
	assert.Subset(tn.t, environmentOf(tn.podsOf(c)[0].Spec), map[string]string{"NFSRWX_IDENTITY": string(c.UID), "NFSRWX_ORIGIN": string(source.UID), "FILEPERMISSIONS_UID": ""})
}

func TestAClaimIsClonedThroughItsBackend(t *testing.T) {
	tn := onCommonPlane(t)
	class := tn.newClass(map[string]string{"uid": "7"})
	clone := tn.newClaim(class, cloneOf("source"))
	tn.awaitWarning(clone, `the claim to clone, "source", does not exist`)
	require.Nil(t, tn.backendOf(clone))
	source := tn.newClaim(class, func(c *claim) { c.Name = "source" })
	tn.assertCopy(clone, source, serverName(source))

	foreign := tn.newClaim("disk", func(c *claim) { c.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce} })
	tn.awaitBound(foreign)
	otherBackend := tn.newClass(map[string]string{"backendStorageClass": tn.newClass(nil, neverBinds)})
	for says, refused := range map[string]*claim{
		"create the claim again with at least that": tn.newClaim(class, cloneOf("source"), asking("1Mi")),
		"is not a volume of " + provisioner:         tn.newClaim(class, cloneOf(foreign.Name)),
		"cannot copy":                               tn.newClaim(otherBackend, cloneOf("source")),
		"has no VolumeSnapshot API":                 tn.newClaim(class, restoreOf("nightly")),
	} {
		tn.awaitWarning(refused, says)
		assert.Nil(t, tn.backendOf(refused), says)
	}
}

func TestACopyThatNeverBoundIsCollected(t *testing.T) {
	tn := onCommonPlane(t)
	source := tn.newVolume(shippedClass)
	tn.kubelet.Fail(tn.namespace, standin.Fault{})
	clone := tn.newClaim(shippedClass, cloneOf(source.Name))
	tn.await("the copy is made", func() bool { return len(tn.disksOf(clone)) == 1 })
	remove(tn, tn.claims(), clone.Name)
	tn.awaitNothingLeft(clone)
	assert.True(t, tn.hasServer(source))
}

func TestACopyIsCollectedIfItsClaimGoesWhileItIsOrdered(t *testing.T) {
	tn := onOwnPlane(t)
	var ordered atomic.Bool
	orderCopy := daemonWrite{method: http.MethodPost, path: "/persistentvolumeclaims", body: "short-lived"}
	tn.startDaemon(append(tn.intercepted(func(e exchange) {
		if orderCopy.matches(e.request) {
			assert.NoError(t, tn.claims().Delete(tn.ctx, "short-lived", metav1.DeleteOptions{}))
			defer ordered.Store(true)
		}
		e.pass()
	}), noElection)...)
	source := tn.newVolume(shippedClass)
	clone := tn.newClaim(shippedClass, cloneOf(source.Name), func(c *claim) { c.Name = "short-lived" })
	tn.await("the copy is ordered", ordered.Load)
	tn.awaitNothingLeft(clone)
	assert.True(t, tn.hasServer(source))
}

func TestAPendingCloneKeepsItsSourceWhenItsClassIsCorrected(t *testing.T) {
	tn := onCommonPlane(t)
	parameters := map[string]string{"backendStorageClass": tn.newClass(nil, asBackend(storagev1.VolumeBindingWaitForFirstConsumer))}
	source := tn.newVolume(tn.newClass(parameters))
	class := tn.newClass(parameters, withConfig("[{name: serverNodeSelector, value: 'disk: absent'}]"))
	clone := tn.newClaim(class, cloneOf(source.Name))
	tn.await("the clone has a backend claim and a pod", func() bool { return tn.backendOf(clone) != nil && len(tn.podsOf(clone)) == 1 })
	tn.kubectl("annotate", "storageclass", class, configAnnotation+"-")
	tn.assertCopy(clone, source, serverName(source))
}

func TestACopyKeepsItsFilesystem(t *testing.T) {
	tn := onCommonPlane(t)
	on := func(filesystem string) string {
		backend := tn.newClass(map[string]string{"csi.storage.k8s.io/fstype": filesystem}, asBackend(storagev1.VolumeBindingImmediate))
		return tn.newClass(map[string]string{"backendStorageClass": backend})
	}
	source := tn.newVolume(on("ext4"))
	refused := tn.newClaim(on("xfs"), cloneOf(source.Name))
	tn.awaitWarning(refused, "holds ext4", "would mount it as xfs", "copy the files")
	assert.Nil(t, tn.backendOf(refused))
	tn.assertCopy(tn.newClaim(on("EXT4"), cloneOf(source.Name)), source, serverName(source))
}

func TestAClaimIsLeftToItsPopulator(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newClaim(shippedClass, func(c *claim) {
		c.Spec.DataSourceRef = &corev1.TypedObjectReference{APIGroup: new("volsync.backube"), Kind: "ReplicationDestination", Name: "nightly"}
	})
	// This is what the populators' library does.
	prime := tn.awaitKey(tn.newVolume(shippedClass))
	assert.Nil(t, tn.backendOf(c))
	tn.kubectl("patch", "pv", volumeName(prime), "-p", fmt.Sprintf(`{"spec":{"claimRef":{"name":%q,"uid":%q,"resourceVersion":null}}}`, c.Name, c.UID))
	assert.Equal(t, volumeName(prime), tn.awaitBound(c).Name)
	remove(tn, tn.claims(), prime.Name)
	tn.awaitKey(c)
	tn.holds("it keeps the volume", pastAllowance, func() bool { return tn.hasServer(prime) })
	assert.Empty(t, tn.warningsOf(c))
	remove(tn, tn.claims(), c.Name)
	tn.awaitNothingLeft(prime)
}
