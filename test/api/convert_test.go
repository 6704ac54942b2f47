package api

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// registerNodePlugin does what the kubelets would.
func (tn *tenant) registerNodePlugin() {
	for _, node := range []string{"node-a", "node-b"} {
		create(tn, tn.Client.StorageV1().CSINodes(), &storagev1.CSINode{
			ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: csiDriver, NodeID: node}}},
		})
		tn.kubectl("label", "node", node, "nfsrwx.io/node-plugin=true")
	}
}

func TestConvertThereAndBack(t *testing.T) {
	tn := onOwnPlane(t)
	d := tn.startDaemon("OPENEBS_IO_NFS_SERVER_ROLLOUT=manual")
	c, used := tn.awaitKey(tn.newVolume(shippedClass)), tn.newVolume(shippedClass)
	pod := tn.newPod(used)
	tn.kubectl("patch", "pv", volumeName(c), "-p", `{"metadata":{"labels":{"team":"blue"}},"spec":{"mountOptions":["noatime","lookupcache=all"]}}`)
	before := find(tn, tn.volumes(), volumeName(c))

	tn.plugin("convert", c.Name).exits(1, "2 of the nodes, such as node-a")
	tn.registerNodePlugin()
	tn.plugin("convert").exits(1, "name one claim")
	tn.plugin("convert", c.Name, "--to=smb").exits(1, `--to is "smb"`)
	tn.plugin("convert", c.Name, "--dry-run").exits(0, "to csi (dry run)")
	require.NotContains(t, tn.backendOf(c).Annotations, "nfsrwx.io/convert-to")

	tn.plugin("convert", c.Name).exits(0, c.Name+" is now of kind csi")
	converted := find(tn, tn.volumes(), volumeName(c))
	assert.Equal(t, csiSourceOf(c), converted.Spec.PersistentVolumeSource)
	assert.Equal(t, "true", environmentOf(tn.podsOf(c)[0].Spec)["NFSRWX_PROOFS"], "it is closed, whatever the rollout's mode")
	assert.Equal(t, "2049 20490 9502", tn.kubectl("get", "service", tn.backendOf(c).Name, "-n", tn.servers, "-o=jsonpath={..port}"))
	tn.plugin("convert", c.Name).exits(0, "already")
	tn.plugin("doctor").exits(0, "every ready Linux node has the node plugin", "kubectl nfsrwx convert "+tn.namespace+"/"+used.Name)

	tn.plugin("convert", "--all").exits(0, used.Name+" is now of kind csi")
	tn.plugin("convert", used.Name, "--to=nfs").exits(1, "pod "+pod.Name+" uses it")
	tn.terminate(d)
	tn.plugin("convert", c.Name, "--to", "NFS", "--timeout=1").exits(1, "the daemon goes on by itself")
	tn.startDaemon(noElection)
	tn.plugin("convert", c.Name, "--to=nfs").exits(0, "of kind nfs")
	back := find(tn, tn.volumes(), volumeName(c))
	converted.Spec.PersistentVolumeSource, before.Spec.ClaimRef.ResourceVersion = before.Spec.PersistentVolumeSource, ""
	for _, pv := range []*corev1.PersistentVolume{converted, back} {
		pv.Spec.ClaimRef.ResourceVersion = ""
		assert.Equal(t, before.Spec, pv.Spec)
		assert.Equal(t, before.Labels, pv.Labels)
	}
	assert.Equal(t, "false", environmentOf(tn.podsOf(c)[0].Spec)["NFSRWX_PROOFS"])
	assert.NotContains(t, strings.Join(tn.eventsOf(c, "Warning"), "\n"), "Repair")
	remove(tn, tn.claims(), c.Name)
	tn.awaitNothingLeft(c)
}

func TestAPodThatStartsDuringAConversionToNFSKeepsItsKind(t *testing.T) {
	tn := onOwnPlane(t)
	tn.registerNodePlugin()
	var late atomic.Pointer[corev1.Pod]
	tn.startDaemon(append(tn.intercepted(func(e exchange) {
		if e.method == http.MethodDelete && strings.Contains(e.path, "/persistentvolumes/") {
			_, err := tn.Client.CoreV1().Pods(tn.namespace).Create(tn.ctx, late.Load(), metav1.CreateOptions{})
			assert.NoError(t, err)
		}
		e.pass()
	}), noElection)...)
	c := tn.awaitKey(tn.newVolume(tn.newClass(nil, ofCSIDriver)))
	first := tn.newPod(c)
	late.Store(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "late-"}, Spec: find(tn, tn.Client.CoreV1().Pods(tn.namespace), first.Name).Spec})
	tn.kubectl("delete", "pod", first.Name, "-n", tn.namespace)
	before := find(tn, tn.volumes(), volumeName(c))

	tn.plugin("convert", c.Name, "--to=nfs").exits(1, "the volume keeps its kind")
	tn.awaitWarning(c, "pod late-", "uses it")
	after := tn.awaitBound(c)
	assert.NotEqual(t, before.UID, after.UID)
	assert.Equal(t, before.Spec.PersistentVolumeSource, after.Spec.PersistentVolumeSource)
}

func (tn *tenant) isConverted(c *claim) bool {
	pv, pods := find(tn, tn.volumes(), volumeName(c)), tn.podsOf(c)
	return pv != nil && pv.Spec.CSI != nil && wasSeenBound(pv) && len(pods) == 1 && environmentOf(pods[0].Spec)["NFSRWX_PROOFS"] == "true"
}

// ageServer makes it seem to have run for longer than any client takes to reclaim.
func (tn *tenant) ageServer(c *claim) {
	tn.kubelet.Backdate(tn.podsOf(c)[0].UID, time.Hour)
}

func TestOldVolumesAreConvertedUnaskedOneAtATime(t *testing.T) {
	tn := onOwnPlane(t)
	tn.startAudit()
	d := tn.startDaemon(noElection)
	used, unused, back := tn.awaitKey(tn.newVolume(shippedClass)), tn.awaitKey(tn.newVolume(shippedClass)), tn.awaitKey(tn.newVolume(tn.newClass(nil, ofCSIDriver)))
	pod := tn.newPod(used)
	tn.registerNodePlugin()
	tn.plugin("convert", back.Name, "--to=nfs").exits(0)
	for _, c := range []*claim{used, unused, back} {
		tn.ageServer(c)
	}
	tn.terminate(d)
	ofKindNFS := func(claims ...*claim) func() bool {
		return func() bool {
			return !slices.ContainsFunc(claims, func(c *claim) bool {
				pv := find(tn, tn.volumes(), volumeName(c))
				return pv == nil || pv.Spec.NFS == nil
			})
		}
	}
	d = tn.startDaemon(noElection, withNodePlugin, "OPENEBS_IO_NFS_SERVER_AUTO_CONVERT=false")
	tn.holds("none is converted", 4*time.Second, ofKindNFS(used, unused))
	tn.terminate(d)

	tn.kubelet.Linger(tn.namespace, true)
	tn.startDaemon(noElection, withNodePlugin)
	tn.await("one is converted", func() bool { return !ofKindNFS(used, unused)() })
	tn.holds("the other waits for its restart", 4*time.Second, func() bool { return ofKindNFS(used)() || ofKindNFS(unused)() })
	tn.kubelet.Linger(tn.namespace, false)
	tn.await("both are converted", func() bool { return tn.isConverted(used) && tn.isConverted(unused) })
	tn.holds("the one that was converted back stays so", 4*time.Second, ofKindNFS(back))
	assert.Nil(t, find(tn, tn.Client.CoreV1().Pods(tn.namespace), pod.Name).DeletionTimestamp)
}

func TestFaultsAtEveryWriteOfAConversionUnderAPod(t *testing.T) {
	withEachLastFault(t, func(tn *tenant, last writeFault) {
		d := tn.startDaemon(noElection)
		c := tn.awaitKey(tn.newVolume(shippedClass))
		tn.newPod(c)
		tn.ageServer(c)
		disk := tn.backendOf(c).Spec.VolumeName
		tn.terminate(d)
		tn.registerNodePlugin()

		writes := tn.stumble(last, func() bool {
			pv := find(tn, tn.volumes(), volumeName(c))
			return pv != nil && pv.Spec.CSI != nil && wasSeenBound(pv) && !slices.Contains(tn.backendOf(c).Finalizers, "nfsrwx.io/converting")
		}, withNodePlugin)
		assert.GreaterOrEqual(tn.t, writes, 7, "the order, the hold, the delete, the finalizers, the record, the new PV and its binding")
		// Only the daemon that has asked who is connected trusts the answer, so the restart needs one that lives.
		tn.startDaemon(noElection, withNodePlugin)
		tn.await("the server is restarted", func() bool { return tn.isConverted(c) })
		assert.Equal(tn.t, disk, tn.backendOf(c).Spec.VolumeName)
		assert.Equal(tn.t, corev1.PersistentVolumeReclaimDelete, tn.awaitBound(c).Spec.PersistentVolumeReclaimPolicy)
	})
}
