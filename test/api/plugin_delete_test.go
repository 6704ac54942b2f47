package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

// newRetainedVolume returns a volume whose claim, uploads, has been deleted under Retain.
func (tn *tenant) newRetainedVolume() *backup {
	tn.t.Helper()
	b := tn.backUp(tn.awaitKey(tn.newVolumeCalled("uploads", tn.newClass(nil, underRetain))))
	remove(tn, tn.claims(), b.claim.Name)
	tn.awaitReleased(b.claim)
	return b
}

// withClients returns the flag under which the servers report so many.
func (tn *tenant) withClients(count int) string {
	return tn.pluginProxy(func(w http.ResponseWriter, r *http.Request) bool { return answerClients(w, r, count) })
}

// answerClients stands in for a played server, as the API server proxies to no loopback address.
func answerClients(w http.ResponseWriter, r *http.Request, clients int) (asked bool) {
	if asked = strings.HasSuffix(r.URL.Path, "/proxy/status"); asked {
		fmt.Fprintf(w, `{"bytesUsed":1610612736,"inodesUsed":2041,"clients":%d}`, clients)
	}
	return asked
}

func TestPluginDeletesEachKindOfOrphan(t *testing.T) {
	t.Parallel()
	losePV := func(b *backup) {
		b.kubectl("delete", "pv", b.pv.Name)
		b.awaitWarning(b.backend, "kubectl nfsrwx delete "+home+"/"+b.backend.Name)
	}
	for name, prepare := range map[string]func(*backup) (source string){
		"by its PV":        func(b *backup) string { return b.pv.Name },
		"whose PV is gone": func(b *backup) string { losePV(b); return home + "/" + b.backend.Name },
		"whose PV is free for any claim": func(b *backup) string {
			b.kubectl("patch", "pv", b.pv.Name, "-p", `{"spec":{"claimRef":null}}`)
			return "pv/" + b.pv.Name
		},
		"on a backend that retains": func(b *backup) string {
			b.kubectl("patch", "pv", b.disk.Name, "-p", `{"metadata":{"annotations":{"nfsrwx.io/reclaim-policy":"Retain"},"labels":{"nfsrwx.io/reclaim-policy":"Retain"}}}`)
			return "pv/" + b.disk.Name
		},
		"with only its disk left": func(b *backup) string {
			losePV(b)
			b.kubectl("delete", "-n", home, "deployment,service,pvc", b.backend.Name)
			return "pv/" + b.disk.Name
		},
	} {
		t.Run(name, func(t *testing.T) {
			tn := onCommonPlane(t)
			b := tn.newRetainedVolume()
			defer tn.explainOnFailure(b.claim)
			source := prepare(b)
			readOnly := tn.pluginProxy(func(w http.ResponseWriter, r *http.Request) bool {
				return answerClients(w, r, 0) || !assert.False(t, isWrite(r))
			})
			tn.plugin("delete", source, "--dry-run", readOnly).exits(0, b.disk.Name+" (10Gi", "(dry run)")
			tn.plugin("delete", source, readOnly).exits(1, "cannot be undone", "add --yes")
			tn.plugin("delete", source, "--yes", tn.withClients(0)).exits(0, "Deleted disk "+b.disk.Name)
			assert.Nil(t, find(tn, tn.volumes(), b.disk.Name), "the command waits for the disk")
			tn.awaitNothingLeft(b.claim)
		})
	}
}

func TestPluginDeletesNothingThatIsWanted(t *testing.T) {
	tn := onCommonPlane(t)
	readOnly := tn.writingNothing()
	refuses := func(source, cause string) {
		t.Helper()
		tn.plugin("delete", source, "--yes", readOnly).exits(1, cause)
	}
	live := tn.backUp(tn.awaitKey(tn.newVolumeCalled("live", shippedClass)))
	refuses("live", "deletes only volumes that have none")
	for _, source := range []string{"pv/" + live.pv.Name, "pv/" + live.disk.Name, home + "/" + live.backend.Name} {
		refuses(source, "claim "+tn.namespace+"/live has volume")
	}
	_, private := tn.newPrivateVolume("private")
	refuses("pv/"+private.Name, "claim "+tn.namespace+"/private has PV")
	refuses(tn.newFreeDisk("free", func(*corev1.PersistentVolumeSpec) {}), "is not an orphan of nfsrwx")
	tn.plugin("delete", "live", tn.asTenant()).exits(1, "an administrator's rights")

	b := tn.newRetainedVolume()
	source := "pv/" + b.disk.Name
	refuses("uploads", "These had the claim "+tn.namespace+"/uploads: "+source)
	refuses("pvc/"+b.pv.Name, "is neither a PV nor a backend claim")
	tn.plugin("delete", source, "--dry-run", tn.withClients(0)).exits(0, "1.5Gi in 2041 inodes", tn.namespace+"/uploads")
	tn.plugin("delete", source, "--yes", tn.withClients(1)).exits(1, "still mounted")
	waiting := tn.newClaim(b.pv.Spec.StorageClassName, called("other"), func(c *claim) { c.Spec.VolumeName = b.pv.Name })
	refuses(source, "claim "+tn.namespace+"/other is waiting for volume")
	tn.kubectl("delete", "-n", tn.namespace, "pvc", waiting.Name)

	elsewhere := tn.newTenant(t)
	copied := elsewhere.newClaim(shippedClass, func(c *claim) { c.Annotations = map[string]string{keyAnnotation: b.claim.Annotations[keyAnnotation]} })
	refuses(source, "claim "+copied.Namespace+"/"+copied.Name+" is waiting for volume")
	tn.kubectl("delete", "-n", copied.Namespace, "pvc", copied.Name)

	_, digest, _ := strings.Cut(b.disk.Annotations["nfsrwx.io/owner"], "/")
	tn.kubectl("annotate", "--overwrite", "pv", b.disk.Name, "nfsrwx.io/owner=another-cluster/"+digest)
	refuses(source, "add --unused-elsewhere")
	assert.True(t, tn.keeps(b.disk.Name))
	tn.plugin("delete", source, "--yes", "--unused-elsewhere", tn.withClients(0)).exits(0, "Deleted disk")
	tn.awaitNothingLeft(b.claim)
	tn.awaitServing(live.claim, live.disk.Name)
}

func TestPluginKeepsAVolumeWhoseServerCannotBeAsked(t *testing.T) {
	tn := onCommonPlane(t)
	b := tn.newRetainedVolume()
	tn.kubectl("delete", "pv", b.pv.Name)
	source, stop := "pv/"+b.disk.Name, []string{"scale", "-n", home, "deployment/" + b.deployment.Name, "--replicas=0"}
	tn.plugin("delete", source, "--yes", tn.writingNothing()).exits(1, "may still be mounted", strings.Join(stop, " "))

	tn.kubectl(stop...)
	tn.await("the server has stopped", func() bool { return len(tn.podsOf(b.claim)) == 0 })
	tn.plugin("delete", source, "--yes").exits(0, "no server runs for it", "Deleted disk")
	tn.awaitNothingLeft(b.claim)
}

func TestPluginKeepsAVolumeThatIsClaimedWhileItAsks(t *testing.T) {
	tn := onCommonPlane(t)
	b := tn.newRetainedVolume()
	keyboard, terminal := openTerminal(t)
	shown := make(chan struct{}, 1)
	run := tn.pluginCommand("delete", "pv/"+b.disk.Name, tn.pluginProxy(func(w http.ResponseWriter, r *http.Request) bool {
		// The usage is the last thing that it reads before it asks.
		asked := answerClients(w, r, 0)
		if asked && len(shown) == 0 {
			shown <- struct{}{}
		}
		return asked || !assert.False(t, isWrite(r))
	}))
	run.Stdin = terminal
	assert.NoError(t, run.Start())
	tn.await("the plugin asks", func() bool { return len(shown) > 0 })
	b.awaitItsDisk(tn, b.restoreClaim())
	fmt.Fprintln(keyboard, "y")
	run.exits(1, "Go on?", "has volume")
	assert.True(t, tn.keeps(b.disk.Name))
}

func TestPluginLeavesADiskThatNoProvisionerMade(t *testing.T) {
	tn := onCommonPlane(t)
	b := tn.newRetainedVolume()
	tn.kubectl("patch", "pv", b.disk.Name, "-p", `{"metadata":{"annotations":{"pv.kubernetes.io/provisioned-by":null}}}`)
	tn.plugin("delete", b.pv.Name, "--yes", tn.withClients(0)).exits(0, "Deleted the volume and its server", "Erase it yourself")
	tn.awaitBareOrphan(b.claim, b.disk.Name)
	tn.plugin("delete", "pv/"+b.disk.Name, "--yes", tn.writingNothing()).exits(1, "Erase it yourself")
}

func TestAVolumeThatIsClaimedDuringItsDeletionKeepsItsPolicy(t *testing.T) {
	tn := onCommonPlane(t)
	b := tn.newRetainedVolume()
	// The daemon waits for this client.
	tn.playStatus(b.claim, `{"clients": 1}`)
	run := tn.plugin("delete", "pv/"+b.pv.Name, "--yes", tn.withClients(0))
	policy := func() corev1.PersistentVolumeReclaimPolicy {
		return find(tn, tn.volumes(), b.pv.Name).Spec.PersistentVolumeReclaimPolicy
	}
	tn.await("the deletion is ordered", func() bool { return policy() == corev1.PersistentVolumeReclaimDelete })
	b.awaitItsDisk(tn, b.restoreClaim())
	run.exits(1, "nothing is deleted")
	tn.await("the PV is set to Retain again", func() bool { return policy() == corev1.PersistentVolumeReclaimRetain })
}

func TestPluginKeepsADiskThatARestoreIsAboutToNeed(t *testing.T) {
	tn := onCommonPlane(t)
	b := tn.newRetainedVolume()
	tn.kubectl("delete", "pv", b.pv.Name)
	tn.kubectl("delete", "-n", home, "deployment,service,pvc", b.backend.Name)
	b.restoreBackend(withoutVolume, func(c *claim) { c.Spec.StorageClassName = new(tn.newClass(nil, neverBinds)) })
	tn.plugin("delete", "pv/"+b.disk.Name, "--yes", tn.writingNothing()).exits(1, "is waiting for a disk")
}
