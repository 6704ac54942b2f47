package api

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// Each test finds the cause on the user's claim, mends it, and sees the claim go on by itself.

func TestMissingBackendClass(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newClaim(tn.newClass(map[string]string{"backendStorageClass": tn.namespace}))
	tn.awaitWarning(c, fmt.Sprintf("StorageClass %q does not exist", tn.namespace))
	assert.True(t, tn.hasNothing(c))
	tn.newClass(nil, asBackend(storagev1.VolumeBindingImmediate), named(tn.namespace))
	tn.awaitBound(c)
}

func TestBackendsOwnError(t *testing.T) {
	tn := onCommonPlane(t)
	tn.backend.Fail(tn.namespace, "the pool is full")
	c := tn.newClaim(shippedClass)
	tn.awaitWarning(c, "the pool is full")
	tn.backend.Fail(tn.namespace, "")
	tn.awaitBound(c)
}

func TestAnotherNodeIsTriedForTheDisk(t *testing.T) {
	tn := onCommonPlane(t)
	tn.backend.Fail(tn.namespace, "no room on this node")
	c := tn.newClaim(tn.newClass(map[string]string{"serverNodeSelector": "kubernetes.io/os: linux"}))
	tn.awaitWarning(c, "no room on this node")
	const selected = "volume.kubernetes.io/selected-node"
	first := tn.backendOf(c).Annotations[selected]
	tn.await("another node is selected", func() bool { next := tn.backendOf(c); return next != nil && next.Annotations[selected] != first })
	tn.backend.Fail(tn.namespace, "")
	tn.awaitBound(c)
}

func TestMendedClassReplacesWhatWasMade(t *testing.T) {
	tn := onCommonPlane(t)
	absent := tn.newClass(nil, neverBinds)
	class := tn.newClass(nil, withConfig("- {name: BackendStorageClass, value: "+absent+"}"))
	c := tn.newClaim(class)
	tn.await("the backend claim is made", func() bool { return tn.backendOf(c) != nil })
	tn.holds("no server comes before its disk", 2*time.Second, func() bool { return tn.deploymentOf(c) == nil && tn.serviceOf(c) == nil })
	tn.kubectl("annotate", "--overwrite", "storageclass", class, configAnnotation+"=[{name: BackendStorageClass, value: disk}]")
	tn.awaitBound(c)
	assert.Equal(t, "disk", *tn.backendOf(c).Spec.StorageClassName)
	tn.assertHandedOver(c)
}

func TestNoNodeForTheServer(t *testing.T) {
	t.Parallel()
	for _, mode := range []storagev1.VolumeBindingMode{storagev1.VolumeBindingImmediate, storagev1.VolumeBindingWaitForFirstConsumer} {
		t.Run(string(mode), func(t *testing.T) {
			tn := onCommonPlane(t)
			c := tn.newClaim(tn.newClass(map[string]string{
				"backendStorageClass": tn.newClass(nil, asBackend(mode)), "serverNodeSelector": tn.namespace + ": yes",
			}))
			tn.awaitWarning(c, "No matching nodes found for given affinity rules")
			tn.kubectl("label", "node", "node-b", tn.namespace+"=yes")
			tn.awaitBound(c)
		})
	}
}

func TestUnschedulableServer(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newClaim(tn.newClass(map[string]string{"claimSettings": "all"}), func(c *claim) {
		c.Annotations = map[string]string{configAnnotation: "- {name: NFSServerResourceRequests, value: {cpu: 5000}}"}
	})
	tn.awaitWarning(c, "no node can run the server pod", "Insufficient cpu")
	first := tn.backendOf(c)
	tn.kubectl("annotate", "-n", tn.namespace, "pvc", c.Name, configAnnotation+"-")
	tn.awaitBound(c)
	assert.Equal(t, first.UID, tn.backendOf(c).UID, "the disk is not to blame")
	assert.NotContains(t, tn.backendOf(c).Annotations["nfsrwx.io/settings"], "serverRequests")
	tn.assertHandedOver(c)
}

func TestServerThatCannotStart(t *testing.T) {
	t.Parallel()
	for says, fault := range map[string]standin.Fault{
		"manifest unknown": {Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "manifest unknown"}},
		"the kernel has no nfsd": {
			Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"},
			LastEnd: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "the kernel has no nfsd"},
		},
	} {
		t.Run(says, func(t *testing.T) {
			tn := onCommonPlane(t)
			tn.kubelet.Fail(tn.namespace, fault)
			c := tn.newClaim(shippedClass)
			tn.awaitWarning(c, says, "node ")
			tn.kubelet.Mend(tn.namespace)
			tn.awaitBound(c)
		})
	}
}

// These causes lie in what all volumes share, so they take turns on one control plane.
func TestRefusalsByTheCluster(t *testing.T) {
	tn := onOwnPlane(t)
	tn.startDaemon()
	quota := func(limit string) {
		tn.kubectl("create", "quota", "limit", "-n", home, "--hard="+limit)
		tn.await("the quota counts", func() bool {
			return len(find(tn, tn.Client.CoreV1().ResourceQuotas(home), "limit").Status.Used) > 0
		})
	}
	enforce := func(profile string) {
		tn.kubectl("label", "--overwrite", "namespace", home, "pod-security.kubernetes.io/enforce="+profile)
	}

	quota("requests.storage=1Mi")
	enforce("baseline")
	c := tn.newClaim(shippedClass)
	tn.awaitWarning(c, "create PVC", "exceeded quota", "requests.storage")
	tn.kubectl("delete", "quota", "limit", "-n", home)
	tn.awaitWarning(c, "violates PodSecurity", "kubectl label --overwrite namespace openebs")
	quota("pods=1")
	enforce("privileged")
	tn.awaitWarning(c, "the server pod was refused", "exceeded quota", "pods=1")
	tn.kubectl("delete", "quota", "limit", "-n", home)
	tn.awaitBound(c)

	tn.kubectl("annotate", "storageclass", "disk", "storageclass.kubernetes.io/is-default-class-")
	c = tn.newClaim(shippedClass)
	tn.awaitWarning(c, "no default StorageClass")
	tn.kubectl("annotate", "storageclass", shippedClass, "storageclass.kubernetes.io/is-default-class=true")
	tn.awaitWarning(c, "the cluster's default class, openebs-rwx, is also served by")
	require.True(t, tn.hasNothing(c))
	tn.kubectl("annotate", "storageclass", shippedClass, configAnnotation+"=[{name: BackendStorageClass, value: disk}]", "--overwrite")
	tn.awaitBound(c)

	policy := tn.refuseNFSVolumes("NFS volumes are not allowed here")
	tn.await("the policy is in force", func() bool {
		_, err := tn.Kubectl(tn.ctx, "create", "--dry-run=server", "-f", "test/api/testdata/static-volume.yaml")
		return err != nil
	})
	c = tn.newClaim(shippedClass)
	tn.awaitWarning(c, "cannot be saved", "NFS volumes are not allowed here")
	abandoned := tn.newClaim(shippedClass)
	tn.awaitWarning(abandoned, "cannot be saved")
	remove(tn, tn.claims(), abandoned.Name)
	tn.awaitNothingLeft(abandoned)
	tn.kubectl("delete", "validatingwebhookconfiguration", policy)
	tn.awaitBound(c)
}

func TestStuckClaimsDoNotDelayHealthyOnes(t *testing.T) {
	tn := onOwnPlane(t)
	// More claims than workers wait, with no cause to report, for longer than this test may take.
	const stuck = 170
	tn.startDaemon("OPENEBS_IO_NFS_SERVER_BACKEND_PVC_TIMEOUT=1h")
	absent := tn.newClass(nil, neverBinds)
	class := tn.newClass(map[string]string{"backendStorageClass": absent})
	var last *claim
	for range stuck {
		last = tn.newClaim(class)
	}
	tn.await("the last stuck claim has its backend claim", func() bool { return tn.backendOf(last) != nil })
	healthy := tn.newClaim(shippedClass)
	tn.awaitBound(healthy)
	assert.Empty(t, tn.warningsOf(healthy))
}
