package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func keptFor(period string) map[string]string { return map[string]string{"keepDeleted": period} }

func (tn *tenant) awaitKept(c *claim) time.Time {
	tn.t.Helper()
	var until time.Time
	tn.await("the volume is kept", func() bool {
		var err error
		until, err = time.Parse(time.RFC3339, find(tn, tn.volumes(), volumeName(c)).Annotations["nfsrwx.io/kept-until"])
		return err == nil
	})
	return until
}

func TestADeletedVolumeIsKeptListedBroughtBackAndEnded(t *testing.T) {
	tn := onCommonPlane(t)
	class := tn.newClass(keptFor("1d"))
	c := tn.awaitKey(tn.newVolumeCalled("uploads", class))
	disk := tn.backendOf(c).Spec.VolumeName
	tn.plugin("undelete", "absent").exits(1, "no volume is kept for a deleted claim")
	remove(tn, tn.claims(), c.Name)
	assert.WithinDuration(t, time.Now().Add(24*time.Hour), tn.awaitKept(c), time.Minute)
	assert.Regexp(t, disk+` .* Deleted +`+tn.namespace+`/uploads .* 23h\n`, tn.plugin("orphans").exits(0))
	tn.holds("it outlasts the allowance", pastAllowance, func() bool { return tn.hasServer(c) && tn.diskPolicy(c) == "Retain" })

	tn.plugin("undelete", "uploads").exits(0, "is back, with its data")
	pv := tn.awaitBound(c)
	assert.Equal(t, volumeName(c), pv.Name)
	tn.await("it is a volume like any other", func() bool {
		pv = find(tn, tn.volumes(), pv.Name)
		return wasSeenBound(pv) && pv.Annotations["nfsrwx.io/kept-until"] == "" && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
	})

	// Argo CD prunes the class too.
	remove(tn, tn.Client.StorageV1().StorageClasses(), class)
	remove(tn, tn.claims(), c.Name)
	assert.WithinDuration(t, time.Now().Add(24*time.Hour), tn.awaitKept(c), time.Minute)
	tn.plugin("delete", "pv/"+disk, "--yes", tn.withClients(0)).exits(0)
	tn.awaitNothingLeft(c)
}

func TestTheDefaultPassesOverTemporaryClaims(t *testing.T) {
	tn := onCommonPlane(t)
	pod := tn.newPodThat(&claim{}, func(pod *corev1.Pod) {
		pod.Spec.Volumes[0].VolumeSource = corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{
			Spec: tn.newClaim(shippedClass, called("lasting")).Spec,
		}}}
	})
	noted := func(name string) string {
		tn.await("there is a claim "+name, func() bool { return find(tn, tn.claims(), name) != nil })
		return tn.awaitBound(tn.awaitKey(&claim{ObjectMeta: metav1.ObjectMeta{Name: name}})).Annotations["nfsrwx.io/keep-deleted"]
	}
	assert.Equal(t, []string{"0s", ""}, []string{noted(pod.Name + "-data"), noted("lasting")})
}

func TestAClaimThatLacksRoomNamesTheKeptDisks(t *testing.T) {
	tn := onOwnPlane(t)
	tn.startDaemon()
	class := tn.newClass(keptFor("1h"))
	c := tn.awaitKey(tn.newVolume(class))
	remove(tn, tn.claims(), c.Name)
	tn.awaitKept(c)
	tn.backend.Fail(tn.namespace, "the pool is full")
	tn.awaitWarning(tn.newClaim(class), "the pool is full", "pv/"+tn.backendOf(c).Spec.VolumeName, "kubectl nfsrwx delete")
}

func TestAClaimThatIsDeletedUnderAPodSaysHowToKeepItsData(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.awaitKey(tn.newVolumeCalled("uploads", shippedClass))
	pod := tn.newPod(c)
	remove(tn, tn.claims(), c.Name)
	tn.awaitWarning(c, "is being deleted", "kubectl patch pv "+volumeName(c))
	tn.plugin("list").exits(0, "ClaimDeleting")
	tn.awaitStateAs(tn.asTenant(), "ClaimDeleting", "To keep the data")
	tn.setPolicy(c, "Retain")
	tn.plugin("describe", c.Name).exits(0, "The data stays")
	remove(tn, tn.Client.CoreV1().Pods(tn.namespace), pod.Name)
}

func TestAttachingADiskWithdrawsTheOrderToDeleteIt(t *testing.T) {
	tn := onOwnPlane(t)
	d := tn.startDaemon(noElection)
	orphan := tn.newOrphanedVolume()
	disk := tn.backendOf(orphan).Spec.VolumeName
	tn.terminate(d)
	tn.plugin("delete", "pv/"+disk, "--yes", "--timeout=1", tn.withClients(0)).exits(1, "has been ordered")
	c := tn.newClaim(shippedClass, func(c *claim) { c.Labels = map[string]string{restoreLabel: "nightly"} })
	tn.kubectl("annotate", "-n", home, "pvc", serverName(orphan), "nfsrwx.io/attach-to="+c.Namespace+"/"+c.Name+"/"+string(c.UID))
	tn.startDaemon(noElection)
	assert.Equal(t, volumeName(orphan), tn.awaitBound(c).Name)
	assert.Equal(t, disk, tn.backendOf(orphan).Spec.VolumeName)
	assert.Equal(t, "Retain", tn.diskPolicy(orphan))
}

func TestFaultsAtEveryWriteOfAnUndelete(t *testing.T) {
	withEachLastFault(t, func(tn *tenant, last writeFault) {
		d := tn.startDaemon(noElection)
		c := tn.awaitKey(tn.newVolume(tn.newClass(keptFor("1h"))))
		remove(tn, tn.claims(), c.Name)
		tn.awaitKept(c)
		tn.terminate(d)
		// Its time runs out while no daemon runs, just after the command.
		tn.plugin("undelete", c.Name, "--timeout=1").exits(1)
		tn.kubectl("annotate", "--overwrite", "pv", volumeName(c), "nfsrwx.io/kept-until=2000-01-01T00:00:00Z")
		writes := tn.stumble(last, func() bool {
			pv, back := find(tn, tn.volumes(), volumeName(c)), find(tn, tn.claims(), c.Name)
			return pv.Spec.ClaimRef.UID == back.UID && wasSeenBound(pv) && !awaitsItsPolicy(pv) && back.Annotations["nfsrwx.io/key"] != ""
		})
		assert.GreaterOrEqual(tn.t, writes, 3, "the binding, its note and the key")
		assert.Equal(tn.t, "Retain", tn.diskPolicy(c))
	})
}
