package api

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// The objects in these tests are written after each program's source. The programs themselves do not run.

func TestADiskThatVeleroBroughtFromAnotherClusterIsKept(t *testing.T) {
	production := onOwnPlane(t)
	d := production.startDaemon(noElection)
	b := production.backUp(production.awaitKey(production.newVolume(shippedClass)))
	production.terminate(d)
	b.loseEverything()
	b.await("the volume is lost", func() bool { return b.hasNothing(b.claim) })

	// As the backup of another cluster would have it.
	cluster := production.kubectl("get", "namespace", "kube-system", "-o=jsonpath={.metadata.uid}")
	require.Contains(t, b.disk.Annotations["nfsrwx.io/owner"], cluster)
	b.disk.Annotations["nfsrwx.io/owner"] = "another" + b.disk.Annotations["nfsrwx.io/owner"][len(cluster):]
	b.restoreDisk()
	c := b.restoreClaim(withoutVolume)
	b.startDaemon(noElection)
	b.awaitSameVolume(b.tenant, c, corev1.PersistentVolumeReclaimDelete)
	b.awaitSeenBound()

	remove(b.tenant, b.claims(), c.Name)
	b.awaitWarning(find(b.tenant, b.volumes(), b.disk.Name), "may name a disk that another cluster still uses")
	assert.True(t, b.keeps(b.disk.Name))
}

func TestADiskThatVeleroGaveOurRetainIsStillDeleted(t *testing.T) {
	tn := onOwnPlane(t)
	d := tn.startDaemon(noElection)
	b := tn.backUp(tn.awaitKey(tn.newVolume(shippedClass)))
	tn.terminate(d)
	b.loseEverything()
	b.await("the volume is lost", func() bool { return b.hasNothing(b.claim) })

	b.restoreBackend(fromSnapshot)
	b.await("the backend has made a disk", func() bool { return b.backendOf(b.claim).Status.Phase == corev1.ClaimBound })
	// Velero's last step copies the old PV's policy and labels.
	disk := find(tn, tn.volumes(), b.backendOf(b.claim).Spec.VolumeName)
	tn.kubectl("patch", "pv", disk.Name, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"`+string(b.disk.Spec.PersistentVolumeReclaimPolicy)+`"}}`)
	for key, value := range b.disk.Labels {
		tn.kubectl("label", "pv", disk.Name, key+"="+value)
	}
	c := b.restoreClaim(withoutVolume)
	tn.startDaemon(noElection)
	b.awaitSameVolume(tn, c, corev1.PersistentVolumeReclaimDelete)
	b.awaitSeenBound()

	remove(tn, tn.claims(), c.Name)
	tn.awaitNothingLeft(b.claim)
}

func TestALargerCloneOnLonghornGrowsBeforeItBinds(t *testing.T) {
	tn := onCommonPlane(t)
	source := tn.newVolume(shippedClass)
	longhorn := tn.newClass(nil, func(class *storagev1.StorageClass) {
		class.Provisioner, class.AllowVolumeExpansion = "driver.longhorn.io", new(true)
	})
	// The source's own class is then unknown, and so no other driver's.
	tn.kubectl("annotate", "--overwrite", "pvc", serverName(source), "-n", home, `nfsrwx.io/settings={"backendStorageClass":"gone","serverType":"kernel"}`, "nfsrwx.io/rollout=manual")
	clone := tn.newClaim(tn.newClass(map[string]string{"backendStorageClass": longhorn}), cloneOf(source.Name), asking("20Gi"))
	tn.await("the backend is asked for a copy", func() bool { return tn.backendOf(clone) != nil })
	backend := tn.backendOf(clone)
	size := *backend.Spec.Resources.Requests.Storage()
	require.Equal(t, standin.MinimumSize, size.String())
	disk := standin.Disk("disk-"+string(backend.UID), longhorn, standin.DefaultZone, size, &corev1.ObjectReference{Namespace: home, Name: backend.Name, UID: backend.UID})
	create(tn, tn.volumes(), disk)

	tn.playResizer(clone, "20Gi", `{}`)
	tn.holds("the claim gets no PV that is too small", 3*time.Second, func() bool { return find(tn, tn.volumes(), volumeName(clone)) == nil })
	tn.playResizer(clone, "20Gi", grownTo20)
	assert.Equal(t, "20Gi", tn.awaitBound(clone).Spec.Capacity.Storage().String())
}

func doctorKnowsThePlatform(tn *tenant) {
	require.NoError(tn.t, tn.InstallSnapshotAPI(tn.ctx))
	objects := filepath.Join(tn.t.TempDir(), "objects.yaml")
	require.NoError(tn.t, os.WriteFile(objects, []byte(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: cilium-config, namespace: kube-system}, data: {kube-proxy-replacement: "true"}}
---
{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, metadata: {name: local}, driver: driver.longhorn.io, deletionPolicy: Delete, parameters: {type: snap}}
`), 0o600))
	setSystem := func(kernel, runtime string) {
		tn.kubectl("patch", "node", "node-a", "--subresource=status", "-p", `{"status":{"nodeInfo":{"kernelVersion":"`+kernel+`","containerRuntimeVersion":"`+runtime+`"}}}`)
	}
	tn.newClass(map[string]string{"serverType": "ganesha"})
	tn.kubectl("create", "-f", objects)
	setSystem("5.15.0-91-generic", "cri-o://1.34.0")
	tn.plugin("doctor").exits(0, "older than 6.6 on node-a", "CRI-O on node-a relabels", "a snapshot of class local is deleted with its volume")
	setSystem("6.6.1", "containerd://2.0.0")
	assert.NotRegexp(tn.t, "Cilium|CRI-O", tn.plugin("doctor").exits(0))
	tn.kubectl("delete", "-f", objects)

	// The kubelet would put the pods' status back.
	for _, node := range []string{"node-a", "node-b"} {
		tn.kubelet.CutOff(node, true)
		defer tn.kubelet.CutOff(node, false)
	}
	pod := tn.kubectl("get", "pods", "-n", home, "-l", "name=openebs-nfs-provisioner", "-o=jsonpath={.items[0].metadata.name}")
	tn.kubectl("patch", "pod", pod, "-n", home, "--subresource=status", "--type=json", "-p", `[{"op":"add","path":"/status/containerStatuses/0/lastState",
		"value":{"terminated":{"exitCode":137,"reason":"OOMKilled","finishedAt":"`+time.Now().UTC().Format(time.RFC3339)+`"}}}]`)
	for name := range strings.FieldsSeq(tn.kubectl("get", "pods", "-n", home, "-l", "name=openebs-nfs-provisioner", "-o=name")) {
		tn.kubectl("patch", name, "-n", home, "--subresource=status", "--type=json", "-p",
			`[{"op":"add","path":"/status/containerStatuses/0/state","value":{"running":{"startedAt":"2020-01-01T00:00:00Z"}}}]`)
	}
	tn.plugin("doctor").exits(0, "it ran out of memory", "the lock changed hands")
}
