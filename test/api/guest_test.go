package api

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func (tn *tenant) guestVolumes() []string {
	return slices.DeleteFunc(strings.Fields(tn.kubectl("get", "pv", `-o=jsonpath={range .items[*]}{.metadata.name}@{.spec.claimRef.namespace} {end}`)), func(pv string) bool {
		return !strings.HasPrefix(pv, "guest-") || !strings.HasSuffix(pv, "@"+tn.namespace)
	})
}

func TestAGuestSharesAVolumeAndNeverDeletesIt(t *testing.T) {
	tn := onOwnPlane(t)
	tn.startDaemon(noElection)
	other := tn.newTenant(t)
	class := tn.newClass(map[string]string{"idleAfter": "10s"}, ofCSIDriver)
	c, old := tn.awaitKey(tn.newVolumeCalled("uploads", class)), tn.newVolume(shippedClass)
	to := "--to=" + other.namespace + "/uploads"
	tn.plugin("share", c.Name, "--to=reports").exits(1, `--to is "reports"`)
	tn.plugin("share", old.Name, to).exits(1, "kubectl nfsrwx convert")
	tn.plugin("share", c.Name, "--to="+tn.namespace+"/"+old.Name).exits(1, "exists already")
	tn.plugin("share", c.Name, to, "--dry-run", tn.writingNothing()).exits(0, "dry run")
	for range 2 {
		tn.plugin("share", c.Name, to, "--read-only").exits(0, "ReadOnlyMany")
	}
	guest := find(other, other.claims(), "uploads")
	assert.Equal(t, csiSourceOf(c), other.awaitBound(guest).Spec.PersistentVolumeSource)
	other.awaitWarning(other.newClaim(class, cloneOf(guest.Name)), "is a guest")
	other.awaitStateAs(other.asTenant(), "Serving", "")

	tn.playStatus(c, `{}`)
	tn.await("the server is parked", func() bool { return len(tn.podsOf(c)) == 0 })
	pod := other.newPod(guest)
	tn.await("the guest's pod wakes it", func() bool { return len(tn.podsOf(c)) == 1 })
	tn.plugin("describe", c.Name).exits(0, other.namespace+"/uploads", pod.Name)
	tn.plugin("convert", c.Name, "--to=nfs").exits(1)

	tn.plugin("share", c.Name, "--to="+other.namespace+"/brief").exits(0, "ReadWriteMany")
	remove(other, other.claims(), "brief")
	tn.await("that guest's PV goes", func() bool { return len(other.guestVolumes()) == 1 })

	remove(tn, tn.claims(), c.Name)
	tn.holds("the guest keeps the volume", pastAllowance, func() bool { return tn.hasServer(c) && tn.diskPolicy(c) == "Retain" })
	tn.plugin("orphans").exits(0, "Deleted", tn.namespace+"/uploads")
	tn.plugin("delete", "pv/"+volumeName(c), "--yes").exits(1, other.namespace+"/uploads")
	remove(other, other.Client.CoreV1().Pods(other.namespace), pod.Name)
	remove(other, other.claims(), guest.Name)
	tn.awaitNothingLeft(c)
	assert.Empty(t, other.guestVolumes())
}

func TestACopyOfAPVIsAGuestThroughFaultsAtEveryWrite(t *testing.T) {
	withEachLastFault(t, func(tn *tenant, last writeFault) {
		d := tn.startDaemon(noElection)
		c := tn.awaitKey(tn.newVolume(tn.newClass(nil, ofCSIDriver)))
		tn.terminate(d)
		pv := tn.awaitBound(c)
		pv.Name, pv.UID, pv.ResourceVersion, pv.Spec.ClaimRef = "guest-by-hand", "", "", &corev1.ObjectReference{Namespace: tn.namespace, Name: "guest"}
		create(tn, tn.volumes(), pv)
		guest := tn.newClaim(pv.Spec.StorageClassName, called("guest"), func(c *claim) { c.Spec.VolumeName = pv.Name })
		tn.awaitBound(guest)

		tn.stumble(last, func() bool { return find(tn, tn.claims(), guest.Name).Annotations["nfsrwx.io/state"] == "Serving" })
		assert.NotContains(tn.t, tn.kubectl("get", "deployments,services,pvc", "-n", home, "-o=name"), pv.Name, "it gets no server")
		remove(tn, tn.claims(), guest.Name)
		tn.stumble(last, func() bool { return len(tn.guestVolumes()) == 0 })
		tn.awaitSettled(c)
		assert.Equal(tn.t, "Retain", tn.diskPolicy(c))
	})
}
