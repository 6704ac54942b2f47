package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// These are merge patches.
const (
	withoutLabels   = `{"metadata":{"labels":null}}`
	withoutDiskMark = `{"metadata":{"annotations":{"nfsrwx.io/disk-of":null,"nfsrwx.io/reclaim-policy":null}}}`
)

var serviceEdits = []struct{ name, patch string }{
	{"type", `{"spec":{"type":"ExternalName","externalName":"nfs.invalid"}}`},
	{"selector", `{"spec":{"selector":{"openebs.io/nfs-server":"another"}}}`},
	{"port", `{"spec":{"ports":[{"name":"nfs","port":2050,"targetPort":2049}]}}`},
	{"target port", `{"spec":{"ports":[{"name":"nfs","port":2049,"targetPort":2050}]}}`},
}

// This is how users of OpenEBS 0.11 remove a volume under Retain.
func TestVolumeRemovedByHandLeavesOnlyItsDisk(t *testing.T) {
	tn := onCommonPlane(t)
	b := tn.newBackedUpVolume(tn.newClass(nil, underRetain))
	defer tn.explainOnFailure(b.claim)
	remove(tn, tn.claims(), b.claim.Name)
	tn.awaitReleased(b.claim)
	// The pauses are those of a person who types.
	const typing = 2 * time.Second
	remove(tn, tn.Client.CoreV1().Services(home), b.service.Name)
	time.Sleep(typing)
	remove(tn, tn.Client.AppsV1().Deployments(home), b.deployment.Name)
	time.Sleep(typing)
	remove(tn, tn.Client.CoreV1().PersistentVolumeClaims(home), b.backend.Name)
	remove(tn, tn.volumes(), b.pv.Name)
	tn.awaitBareOrphan(b.claim, b.disk.Name)
}

func TestErasedPVReturnsAsItWas(t *testing.T) {
	tn := onCommonPlane(t)
	b := tn.newBackedUpVolume(shippedClass)
	defer tn.explainOnFailure(b.claim)
	current := func() *corev1.PersistentVolume { return find(tn, tn.volumes(), b.pv.Name) }
	tn.kubectl("patch", "pv", b.pv.Name, "-p", `{"metadata":{"labels":{"team":"blue"}},"spec":{"mountOptions":["nfsvers=4.2","hard","noatime","lookupcache=all"]}}`)
	before := current()
	// This also gives the daemon time to note them.
	tn.holds("the edits stay", 5*time.Second, func() bool { return equality.Semantic.DeepEqual(before.Spec, current().Spec) })

	erase(tn, tn.Client.CoreV1().PersistentVolumes(), b.pv.Name)
	tn.await("the PV is back and bound", func() bool {
		pv := current()
		return pv != nil && pv.Status.Phase == corev1.VolumeBound && !awaitsItsPolicy(pv)
	})
	after := current()
	assert.Equal(t, before.Labels, after.Labels)
	after.Spec.ClaimRef.ResourceVersion = before.Spec.ClaimRef.ResourceVersion
	require.Equal(t, before.Spec, after.Spec)

	b.awaitItsDisk(tn, b.claim)
	b.awaitSeenBound()
	remove(tn, tn.claims(), b.claim.Name)
	tn.awaitNothingLeft(b.claim)
}

func TestBackendClassUnderRetain(t *testing.T) {
	t.Parallel()
	// The claim stays Pending until the test mends its server.
	begin := func(tn *tenant) (*claim, string) {
		tn.kubelet.Fail(tn.namespace, standin.Fault{})
		c := tn.newClaim(tn.newClass(map[string]string{"backendStorageClass": tn.newClass(nil, asBackend(storagev1.VolumeBindingImmediate), underRetain)}))
		tn.await("there is a disk", func() bool { return tn.hasServer(c) && len(tn.disksOf(c)) == 1 })
		disk := tn.disksOf(c)[0].Name
		// The played backend does not read its class's policy.
		tn.kubectl("patch", "pv", disk, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
		return c, disk
	}
	t.Run("a disk that nobody had is removed", func(t *testing.T) {
		tn := onCommonPlane(t)
		c, _ := begin(tn)
		defer tn.explainOnFailure(c)
		remove(tn, tn.claims(), c.Name)
		tn.awaitNothingLeft(c)
	})
	t.Run("a disk that is kept is reported", func(t *testing.T) {
		tn := onCommonPlane(t)
		c, disk := begin(tn)
		defer tn.explainOnFailure(c)
		tn.kubelet.Mend(tn.namespace)
		tn.awaitKey(c)
		remove(tn, tn.claims(), c.Name)
		tn.awaitBareOrphan(c, disk)
	})
}

func TestEditedServiceIsMended(t *testing.T) {
	t.Parallel()
	for _, edit := range serviceEdits {
		t.Run(edit.name, func(t *testing.T) {
			tn := onCommonPlane(t)
			b := tn.newBackedUpVolume(shippedClass)
			defer tn.explainOnFailure(b.claim)
			tn.kubectl("patch", "-n", home, "service", b.service.Name, "--type=merge", "-p", edit.patch)
			was := b.service.Spec
			tn.await("the Service is as it was", func() bool {
				service := tn.serviceOf(b.claim)
				return service != nil && service.Spec.Type == was.Type && service.Spec.ClusterIP == was.ClusterIP &&
					equality.Semantic.DeepEqual(service.Spec.Selector, was.Selector) && equality.Semantic.DeepEqual(service.Spec.Ports, was.Ports)
			})
			tn.awaitServing(b.claim, b.disk.Name)
		})
	}
}

func TestVolumeThatLostItsLabelsIsDeletedWhole(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"deployment", "service", "pod", "pvc"} {
		t.Run(kind, func(t *testing.T) {
			tn := onCommonPlane(t)
			b := tn.newBackedUpVolume(shippedClass)
			defer tn.explainOnFailure(b.claim)
			name := serverName(b.claim)
			if kind == "pod" {
				name = tn.podsOf(b.claim)[0].Name
			}
			tn.kubectl("patch", "-n", home, kind, name, "--type=merge", "-p", withoutLabels)
			// Such an event would take the object for a stranger's, and advise removing it.
			tn.holds("repair is not blocked", 4*time.Second, func() bool { return !tn.hasEvent(b.claim, "RepairBlocked") })
			remove(tn, tn.claims(), b.claim.Name)
			tn.await("nothing of the volume is left", func() bool { return tn.hasOnlyDisks(b.claim) && len(tn.disksOf(b.claim)) == 0 })
		})
	}
}

// The annotations held the disk's own policy, so the daemon may no longer know whether to delete it.
func TestDiskThatLostItsAnnotationsGoesOrIsReported(t *testing.T) {
	tn := onCommonPlane(t)
	b := tn.newBackedUpVolume(shippedClass)
	defer tn.explainOnFailure(b.claim)
	tn.kubectl("patch", "pv", b.disk.Name, "--type=merge", "-p", withoutDiskMark)
	remove(tn, tn.claims(), b.claim.Name)
	tn.await("the server and the PV are gone", func() bool { return tn.hasOnlyDisks(b.claim) })
	if tn.keeps(b.disk.Name) {
		tn.awaitBareOrphan(b.claim, b.disk.Name)
	} else {
		tn.awaitNothingLeft(b.claim)
	}
}

// Every claim is terminating for a moment, and for longer if the controller manager lags.
func TestTerminatingPendingClaimIsHandedNothing(t *testing.T) {
	tn := onCommonPlane(t)
	tn.kubelet.Fail(tn.namespace, standin.Fault{})
	c := tn.newClaim(shippedClass, func(c *claim) { c.Finalizers = []string{"example.com/hold"} })
	defer tn.explainOnFailure(c)
	tn.await("there is a disk", func() bool { return tn.hasServer(c) && len(tn.disksOf(c)) == 1 })
	remove(tn, tn.claims(), c.Name)
	tn.holds("the disk is not handed over", 5*time.Second, func() bool {
		backend := tn.backendOf(c)
		return backend == nil || isProvisional(backend)
	})
	erase(tn, tn.Client.CoreV1().PersistentVolumeClaims(tn.namespace), c.Name)
	tn.awaitNothingLeft(c)
}
