package api

import (
	"net/http"
	"os"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// These change what all volumes share, so they take turns on one control plane.
func TestPluginOnAClusterOfItsOwn(t *testing.T) {
	tn := onOwnPlane(t)
	legacy := tn.newLegacyVolume(shippedClass)
	tn.plugin("doctor").exits(1, "no replica holds the Lease")
	tn.registerNodePlugin()
	tn.startDaemon(manualRollout)
	tn.awaitRolledOut("openebs-nfs-provisioner")
	tn.await("the volume is adopted", func() bool { return tn.isAdopted(legacy) })
	tn.plugin("restart", legacy.Name, tn.writingNothing()).exits(1, "still OpenEBS's", "nfsrwx.io/rollout=auto")

	for _, turn := range []struct {
		name string
		run  func(*tenant)
	}{
		{"smoke", smokeUsesEachNode}, {"interrupted smoke", interruptedSmokeCleansUp},
		{"snapshot", snapshotWaitsUntilReady}, {"restart", restartKeepsWhatCouldNotReturn},
		{"platform", doctorKnowsThePlatform}, {"doctor", doctorFindsEachProblem},
	} {
		t.Run(turn.name, func(t *testing.T) { turn.run(tn.newTenant(t)) })
	}
}

// awaitSmokePods returns the pods, by node, once both run.
func (tn *tenant) awaitSmokePods() map[string]*corev1.Pod {
	running := map[string]*corev1.Pod{}
	tn.await("a pod runs on each node", func() bool {
		pods, err := tn.Client.CoreV1().Pods(tn.namespace).List(tn.ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
		require.NoError(tn.t, err)
		for i := range pods.Items {
			running[pods.Items[i].Spec.NodeName] = &pods.Items[i]
		}
		return len(running) == 2
	})
	return running
}

func (tn *tenant) endPod(pod *corev1.Pod, phase corev1.PodPhase, end corev1.ContainerStateTerminated) {
	pod.Status.Phase, pod.Status.ContainerStatuses[0].State = phase, corev1.ContainerState{Terminated: &end}
	_, err := tn.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(tn.ctx, pod, metav1.UpdateOptions{})
	require.NoError(tn.t, err)
}

func (tn *tenant) awaitSmokeGone() {
	assert.Empty(tn.t, tn.kubectl("get", "pods", "-n", tn.namespace, "-oname"))
	tn.await("the claim is gone", func() bool { return tn.kubectl("get", "pvc", "-n", tn.namespace, "-oname") == "" })
}

func smokeUsesEachNode(tn *tenant) {
	tn.kubectl("label", "namespace", tn.namespace, "pod-security.kubernetes.io/enforce=restricted")
	require.NoError(tn.t, tn.kubelet.AddNode(tn.ctx, "windows", map[string]string{corev1.LabelOSStable: "windows"}))
	tn.plugin("doctor", "--smoke", "--dry-run", tn.writingNothing()).exits(0, "each of 2 nodes (dry run)")
	tn.kubectl("cordon", "windows")

	run := tn.plugin("doctor", "--smoke", "--image=tiny", "--class", shippedClass)
	for _, pod := range tn.awaitSmokePods() {
		assert.Equal(tn.t, "tiny", pod.Spec.Containers[0].Image)
		tn.endPod(pod, corev1.PodSucceeded, corev1.ContainerStateTerminated{})
	}
	assert.Regexp(tn.t, `ok +smoke +node-a .*\nok +smoke +node-b `, run.exits(0))
	tn.awaitSmokeGone()

	retains := tn.newClass(nil, func(class *storagev1.StorageClass) { class.ReclaimPolicy = new(corev1.PersistentVolumeReclaimRetain) })
	run = tn.plugin("doctor", "--smoke", "--class", retains)
	pods := tn.awaitSmokePods()
	c := find(tn, tn.claims(), pods["node-a"].Spec.Volumes[0].PersistentVolumeClaim.ClaimName)
	tn.endPod(pods["node-a"], corev1.PodSucceeded, corev1.ContainerStateTerminated{})
	tn.endPod(pods["node-b"], corev1.PodFailed, corev1.ContainerStateTerminated{ExitCode: 1, Message: "Permission denied\n"})
	assert.Regexp(tn.t, `ok +smoke +node-a .*\nproblem +smoke +node-b .*exit code 1: Permission denied`, run.exits(1))
	assert.Equal(tn.t, corev1.PersistentVolumeReclaimDelete, find(tn, tn.volumes(), volumeName(c)).Spec.PersistentVolumeReclaimPolicy)
}

func interruptedSmokeCleansUp(tn *tenant) {
	watched := tn.pluginProxy(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodDelete && path.Base(path.Dir(r.URL.Path)) == "persistentvolumeclaims" {
			pods, err := tn.Client.CoreV1().Pods(tn.namespace).List(tn.ctx, metav1.ListOptions{})
			assert.NoError(tn.t, err)
			assert.Empty(tn.t, pods.Items, "the pods go before the claim")
		}
		return false
	})
	run := tn.plugin("doctor", "--smoke", "--class", shippedClass, watched)
	tn.awaitSmokePods()
	require.NoError(tn.t, run.Process.Signal(os.Interrupt))
	run.exits(130, "Cleaning up")
	tn.awaitSmokeGone()
}

func snapshotWaitsUntilReady(tn *tenant) {
	c := tn.newVolumeCalled("uploads", shippedClass)
	tn.plugin("snapshot", "uploads").exits(1, "no VolumeSnapshot API; install")
	require.NoError(tn.t, tn.InstallSnapshotAPI(tn.ctx))
	tn.plugin("snapshot", "uploads", "--dry-run", tn.writingNothing()).exits(0, tn.namespace+".uploads-20", "(dry run)")
	tn.plugin("snapshot", "uploads", "Night_ly").exits(1, `"Night_ly" cannot be`)

	stored := tn.namespace + ".nightly"
	setStatus := func(status string) {
		tn.kubectl("patch", "-n", home, "volumesnapshot", stored, "--subresource=status", "--type=merge", "-p", `{"status":`+status+`}`)
	}
	tn.plugin("snapshot", "uploads", "nightly", "--class=fast", "--timeout=4s").exits(1, "gave up after 4s")
	assert.Equal(tn.t, serverName(c)+" fast", tn.kubectl("get", "-n", home, "volumesnapshot", stored, "-o=jsonpath={.spec.source.persistentVolumeClaimName} {.spec.volumeSnapshotClassName}"))
	setStatus(`{"error":{"message":"the pool is full"}}`)
	tn.plugin("snapshot", "uploads", "nightly", "--timeout=20s").exits(1, "begun earlier", "the pool is full")

	run := tn.plugin("snapshot", "pvc/uploads", "weekly")
	stored = tn.namespace + ".weekly"
	tn.kubectl("wait", "--for=create", "--timeout="+guard.String(), "-n", home, "volumesnapshot/"+stored)
	setStatus(`{"readyToUse":true,"restoreSize":"10Gi"}`)
	assert.Equal(tn.t, "dataSource:\n  apiGroup: snapshot.storage.k8s.io\n  kind: VolumeSnapshot\n  name: weekly\n", run.exits(0))
	tn.plugin("snapshot", "uploads", "weekly").exits(1, "choose another name")

	early := tn.newClaim(shippedClass, restoreOf("nightly"))
	tn.awaitWarning(early, "is not ready: the pool is full")
	remove(tn, tn.claims(), early.Name)
	tn.assertCopy(tn.newClaim(shippedClass, restoreOf("weekly")), c, stored)
	snapshotStaysWithItsTenant(tn, stored)
}

// snapshotStaysWithItsTenant hands a snapshot to a namespace that is younger than it, as if the name had been reused.
func snapshotStaysWithItsTenant(tn *tenant, stored string) {
	var copied unstructured.Unstructured
	require.NoError(tn.t, copied.UnmarshalJSON([]byte(tn.kubectl("get", "-n", home, "volumesnapshot", stored, "-o=json"))))
	later := *tn
	later.namespace = "later-" + tn.namespace
	copied.SetName(later.namespace + ".weekly")
	copied.SetResourceVersion("")
	copied.SetLabels(map[string]string{"nfs.openebs.io/nfs-pvc-namespace": later.namespace})
	tn.createReadySnapshot(&copied)
	taken := time.Now()
	tn.await("the clock shows a later second", func() bool { return time.Now().Unix() > taken.Unix() })
	tn.kubectl("create", "namespace", later.namespace)

	c := later.newClaim(shippedClass, restoreOf("weekly"))
	later.assertWaiting(c, "an earlier namespace of this name")
	later.obey(c, `kubectl (annotate .*)`)
	later.awaitBound(c)
}

func restartKeepsWhatCouldNotReturn(tn *tenant) {
	c := tn.newVolumeCalled("uploads", shippedClass)
	node, untouched := tn.podsOf(c)[0].Spec.NodeName, tn.writingNothing()
	tn.kubectl("cordon", node)
	tn.plugin("restart", "uploads", untouched).exits(1, "no schedulable node", "left running")
	tn.kubectl("uncordon", node)

	setReady := func(status string) {
		tn.kubectl("patch", "node", node, "--subresource=status", "-p", `{"status":{"conditions":[{"type":"Ready","status":"`+status+`"}]}}`)
	}
	setReady("Unknown")
	tn.plugin("restart", "uploads", untouched).exits(1, "node "+node+" is unreachable")
	setReady("True")

	tn.kubectl("label", "--overwrite", "namespace", home, "pod-security.kubernetes.io/enforce=baseline")
	tn.plugin("restart", "uploads", untouched).exits(1, "violates PodSecurity", "left running")
	tn.kubectl("label", "--overwrite", "namespace", home, "pod-security.kubernetes.io/enforce=privileged")

	idle := tn.newVolumeCalled("idle", tn.newClass(map[string]string{"idleAfter": "1h"}))
	tn.kubectl("patch", "-n", home, "deployment", serverName(idle), "-p", `{"metadata":{"annotations":{"nfsrwx.io/parked":"idle"}},"spec":{"replicas":0}}`)
	tn.plugin("restart", "idle", untouched).exits(0, "is parked")
	tn.plugin("list").exits(0, "Parked")
}

func doctorFindsEachProblem(tn *tenant) {
	tn.newVolume(tn.newClass(nil, ofCSIDriver))
	// An empty -n stands for none, so every namespace is checked.
	tn.plugin("doctor", "-n", "", tn.writingNothing()).exits(0, "2 of 2 replicas", "still OpenEBS's", "are serving or parked")

	tn.newClass(map[string]string{"leaseTmie": "20"}, named("typo"))
	tn.newClass(map[string]string{"backendStorageClass": "absent"}, named("hollow"))
	tn.newClass(map[string]string{"backendStorageClass": shippedClass}, named("circular"))
	tn.newClass(nil, named("old"), func(class *storagev1.StorageClass) { class.MountOptions = []string{"vers=3"} })
	tn.kubectl("label", "--overwrite", "namespace", home, "pod-security.kubernetes.io/enforce=baseline")
	tn.kubectl("delete", "priorityclass", "nfsrwx-server")
	tn.kubectl("scale", "-n", home, "deployment/openebs-nfs-provisioner", "--replicas=0")
	var problems []string
	for _, finding := range tn.plugin("doctor", "-ojson").document(1).Items {
		if finding.Result == "problem" {
			problems = append(problems, finding.Check+" "+finding.Subject)
		}
	}
	assert.ElementsMatch(tn.t, []string{
		"daemon openebs/openebs-nfs-provisioner", "namespace openebs", "priority nfsrwx-server", "class typo", "class hollow", "class circular", "class old",
	}, problems)
	tn.plugin("doctor").exits(1, "the nearest known name is leaseTime", "enforce=privileged", "error: 7 of")
	tn.newPrivateVolume("uploads")
	tn.plugin("import", "uploads", "--yes", tn.writingNothing()).exits(1, "is not running")
}
