package api

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pastAnyDelete is long enough for a delete that was held up, and then wrongly let go, to have happened.
const pastAnyDelete = 2 * allowance

func underRetain(class *storagev1.StorageClass) {
	class.ReclaimPolicy = new(corev1.PersistentVolumeReclaimRetain)
}

// newBackedUpVolume returns once the daemon has nothing more to write for the volume.
func (tn *tenant) newBackedUpVolume(class string) *backup {
	tn.t.Helper()
	return tn.backUp(tn.awaitKey(tn.newVolume(class)))
}

func (tn *tenant) hasEvent(object metav1.Object, reasons ...string) bool {
	tn.t.Helper()
	events, err := tn.Client.CoreV1().Events(object.GetNamespace()).List(tn.ctx, metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(object.GetUID())})
	require.NoError(tn.t, err)
	return slices.ContainsFunc(events.Items, func(event corev1.Event) bool { return slices.Contains(reasons, event.Reason) })
}

func (tn *tenant) awaitEvent(object metav1.Object, reason string) {
	tn.t.Helper()
	tn.await(object.GetName()+" has the event "+reason, func() bool { return tn.hasEvent(object, reason) })
}

// keeps reports whether a disk exists, and would outlive its backend claim.
func (tn *tenant) keeps(disk string) bool {
	pv := find(tn, tn.volumes(), disk)
	return pv != nil && pv.DeletionTimestamp == nil && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
}

// hasOnlyDisks looks for pods by their names, as one may have lost its labels.
func (tn *tenant) hasOnlyDisks(c *claim) bool {
	tn.t.Helper()
	if tn.backendOf(c) != nil || tn.deploymentOf(c) != nil || tn.serviceOf(c) != nil || find(tn, tn.volumes(), volumeName(c)) != nil {
		return false
	}
	pods, err := tn.Client.CoreV1().Pods(tn.servers).List(tn.ctx, metav1.ListOptions{})
	require.NoError(tn.t, err)
	return !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return strings.HasPrefix(pod.Name, serverName(c)) })
}

// awaitBareOrphan waits until one disk is all that is left of a volume, and both its event and the plugin report it.
func (tn *tenant) awaitBareOrphan(c *claim, name string) {
	tn.t.Helper()
	tn.await("only a disk is left", func() bool {
		require.True(tn.t, tn.keeps(name), "disk %s is kept", name)
		return tn.hasOnlyDisks(c) && len(tn.disksOf(c)) == 1
	})
	tn.awaitEvent(find(tn, tn.volumes(), name), "Orphaned")
	assert.NotEmpty(tn.t, tn.orphanReason(name), "the plugin lists the disk")
	tn.holds("the disk stays, and nothing else returns", 3*time.Second, func() bool { return tn.keeps(name) && tn.hasOnlyDisks(c) })
}

// awaitItsDisk waits until a claim is bound to the volume of the backup, and that serves from the disk that it had.
func (b *backup) awaitItsDisk(owner *tenant, c *claim) {
	b.t.Helper()
	b.await("the claim is bound", func() bool {
		require.True(b.t, b.keeps(b.disk.Name), "the disk is kept")
		return owner.isBound(c)
	})
	require.Equal(b.t, b.pv.Name, find(owner, owner.claims(), c.Name).Spec.VolumeName)
	b.awaitServing(b.claim, b.disk.Name)
}

// awaitSeenBound waits until the PV has the evidence without which its release deletes nothing.
func (b *backup) awaitSeenBound() {
	b.t.Helper()
	b.await("the daemon has seen the PV bound", func() bool {
		pv := find(b.tenant, b.volumes(), b.pv.Name)
		return pv != nil && pv.Status.Phase == corev1.VolumeBound && wasSeenBound(pv) && !awaitsItsPolicy(pv)
	})
}

// explainOnFailure logs what is left of a volume. Call it with defer, as a test's context ends before its cleanup.
func (tn *tenant) explainOnFailure(c *claim) {
	if tn.t.Failed() {
		tn.t.Logf("the volume is left with:\n%s", tn.describe(c))
	}
}
