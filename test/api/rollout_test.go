package api

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/legacy"
	"github.com/nfsrwx/nfsrwx/test/standin"
)

const (
	manualRollout = "OPENEBS_IO_NFS_SERVER_ROLLOUT=manual"
	ourImage      = "nfsrwx/nfs-server:1.2.0"
)

func (tn *tenant) imageOf(c *claim) string {
	return tn.deploymentOf(c).Spec.Template.Spec.Containers[0].Image
}

// awaitRestart waits until the only pod passes the test, and the restart is on record.
func (tn *tenant) awaitRestart(c *claim, test func(corev1.PodSpec) bool) corev1.PodSpec {
	tn.t.Helper()
	var pods []corev1.Pod
	tn.await("the new server serves", func() bool {
		pods = tn.podsOf(c)
		return len(pods) == 1 && test(pods[0].Spec) && tn.deploymentOf(c).Annotations["nfsrwx.io/restarting"] == ""
	})
	return pods[0].Spec
}

func (tn *tenant) awaitImage(c *claim, image string) corev1.PodSpec {
	tn.t.Helper()
	return tn.awaitRestart(c, func(pod corev1.PodSpec) bool { return pod.Containers[0].Image == image })
}

func (tn *tenant) editServer(c *claim, podSpec string) {
	tn.t.Helper()
	tn.kubectl("patch", "deployment", "-n", tn.servers, serverName(c), "-p", `{"spec":{"template":{"spec":`+podSpec+`}}}`)
}

func TestOneClaimAsksForOurServer(t *testing.T) {
	tn := onOwnPlane(t)
	class := tn.newClass(nil, withConfig("- {name: NFSServerResourceLimits, value: {memory: 100Mi}}\n- {name: FilePermissions, data: {UID: 5}}"))
	c, bystander := tn.newLegacyVolume(class, withEnvironment(map[string]string{"FILEPERMISSIONS_MODE": "770"})), tn.newLegacyVolume(class)
	restricted := tn.newLegacyVolume(class, withEnvironment(map[string]string{"READ_ONLY": ""}))
	reaching := tn.newLegacyVolume(class, withEnvironment(map[string]string{"CUSTOM_EXPORTS_CONFIG": "/nfsshare *(rw,crossmnt)"}))
	tn.editServer(c, `{"tolerations":[{"key":"before","operator":"Exists"}],"containers":[{"name":"nfs-server","resources":{"limits":{"memory":"1Gi"}}}]}`)
	tn.kubectl("patch", "service", "-n", home, serverName(c), "-p", `{"spec":{"type":"NodePort"}}`)
	service := tn.serviceOf(c).Spec
	tn.kubectl("delete", "priorityclass", "nfsrwx-server")

	d := tn.startDaemon(manualRollout)
	tn.await("the volumes are adopted", d.ready)
	tn.editServer(c, `{"nodeSelector":{"kubernetes.io/os":"linux"},"containers":[{"name":"nfs-server","resources":{"requests":{"cpu":"2"}}}]}`)
	tn.kubectl("annotate", "pvc", "-n", tn.namespace, c.Name, restricted.Name, reaching.Name, "nfsrwx.io/rollout=Auto")
	tn.awaitWarning(c, "PriorityClass nfsrwx-server does not exist", "left running")
	tn.kubectl("cordon", "node-a")
	tn.kubectl("apply", "-f", "deploy/kubectl/prerequisites.yaml")
	tn.awaitWarning(c, "no schedulable node", "left running")
	tn.kubectl("uncordon", "node-a")

	pod := tn.awaitImage(c, ourImage)
	assert.Subset(t, environmentOf(pod), map[string]string{
		"NFSRWX_LAYOUT": "root", "SHARED_DIRECTORY": "/nfsshare", "NFSRWX_DURABILITY": "sync", "NFS_LEASE_TIME": "20", "NFS_GRACE_TIME": "30",
		"FILEPERMISSIONS_MODE": "770", "FILEPERMISSIONS_UID": "",
	})
	assert.Contains(t, pod.Tolerations, corev1.Toleration{Key: "before", Operator: "Exists"})
	assert.Equal(t, corev1.Toleration{Key: corev1.TaintNodeNotReady, Operator: "Exists", Effect: "NoExecute"}, pod.Tolerations[0])
	assert.Equal(t, map[string]string{"kubernetes.io/os": "linux"}, pod.NodeSelector)
	resources := pod.Containers[0].Resources
	assert.Equal(t, []string{"1Gi", "2"}, []string{resources.Limits.Memory().String(), resources.Requests.Cpu().String()})
	assert.Len(t, pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, 1)
	assert.NotNil(t, pod.Containers[0].ReadinessProbe)
	assert.False(t, *pod.AutomountServiceAccountToken)
	service.PublishNotReadyAddresses = true
	assert.Equal(t, service, tn.serviceOf(c).Spec)
	pv := find(tn, tn.volumes(), volumeName(c))
	assert.Equal(t, "/", pv.Spec.NFS.Path)
	assert.Contains(t, pv.Annotations["nfsrwx.io/settings"], `"durability":"sync"`)
	assert.Equal(t, pv.Annotations["nfsrwx.io/settings"], tn.backendOf(c).Annotations["nfsrwx.io/settings"])

	tn.awaitWarning(restricted, "READ_ONLY", "left running")
	tn.awaitWarning(reaching, "crossmnt", "left running")
	for _, untouched := range []*claim{bystander, restricted, reaching} {
		assert.Equal(t, legacy.Image, tn.imageOf(untouched))
	}
}

func TestRolloutGoesOneAtATimeAndStopsAtAFailure(t *testing.T) {
	tn := onOwnPlane(t)
	claims := []*claim{tn.newLegacyVolume(shippedClass), tn.newLegacyVolume(shippedClass)}
	d := tn.startDaemon(noElection, manualRollout)
	claims = append(claims, tn.newVolume(shippedClass))
	tn.terminate(d)
	with := func(image string) []*claim {
		return slices.DeleteFunc(slices.Clone(claims), func(c *claim) bool { return tn.imageOf(c) != image })
	}
	start := func(image string) *daemon {
		return tn.startDaemon(noElection, "OPENEBS_IO_NFS_SERVER_IMG="+image)
	}

	const bad = "nfs" + standin.MissingTag
	// The volume that is ours waits its turn, so that 0.11's are seen to be spared.
	failed := claims[2]
	tn.kubectl("annotate", "-n", home, "pvc", serverName(failed), "nfsrwx.io/rollout=manual")
	d = start(bad)
	for _, c := range claims[:2] {
		tn.awaitWarning(c, "cannot pull or run the image "+bad, "is not restarted yet")
	}
	assert.Empty(t, with(bad))
	tn.kubectl("annotate", "-n", home, "pvc", serverName(failed), "nfsrwx.io/rollout-")
	tn.awaitWarning(failed, "no other server is restarted", "no such tag", "kubectl rollout undo -n openebs deployment/"+serverName(failed)+" --to-revision=1")
	tn.await("the gauge says so", func() bool { return d.metric("nfsrwx_rollout_stopped") == 1 })
	d.Kill()
	// Now only the failure holds this one back.
	tn.kubectl("annotate", "-n", home, "pod", tn.podsOf(claims[0])[0].Name, "nfsrwx.io/skip-disarm=true")
	d = start(bad)
	tn.await("the daemon is ready", d.ready)
	tn.holds("the rollout stays stopped", 3*time.Second, func() bool { return len(with(bad)) == 1 })
	tn.kubectl("rollout", "undo", "-n", home, "deployment/"+serverName(failed), "--to-revision=1")
	tn.awaitWarning(failed, "new server failed")
	tn.holds("going back does not start it again", 3*time.Second, func() bool { return len(with(bad)) == 0 })
	tn.terminate(d)

	tn.kubelet.Linger(tn.namespace, true)
	d = start("nfs:2")
	tn.await("a server is restarted", func() bool { return len(with("nfs:2")) > 0 })
	tn.holds("the next waits for it", 3*time.Second, func() bool { return len(with("nfs:2")) == 1 })
	tn.kubelet.Linger(tn.namespace, false)
	for _, c := range claims {
		tn.awaitImage(c, "nfs:2")
	}
	tn.await("nothing is outdated", func() bool { return d.metric("nfsrwx_outdated_servers")+d.metric("nfsrwx_rollout_stopped") == 0 })
}

func TestChangedClassReachesItsVolumes(t *testing.T) {
	tn := onOwnPlane(t)
	d := tn.startDaemon()
	class := tn.newClass(nil, withConfig("- {name: serverLabels, value: {old: x}}"))
	c := tn.newClaim(class, func(c *claim) { c.Annotations = map[string]string{configAnnotation: "- {name: GraceTime, value: 50}"} })
	tn.awaitBound(c)
	tn.editServer(c, `{"containers":[{"name":"nfs-server","resources":{"requests":{"memory":"77Mi"}}}]}`)
	setClass := func(text string) {
		tn.kubectl("annotate", "--overwrite", "storageclass", class, configAnnotation+"="+text)
	}
	first := tn.deploymentOf(c).Generation

	setClass("[{name: LeaseTime, value: soon}]")
	tn.awaitWarning(c, "keeps its current settings", `"soon"`)
	setClass("[{name: serverNodeSelector, value: {topology.kubernetes.io/zone: b}}]")
	tn.awaitWarning(c, "can reach its disk", "left running")
	setClass("[{name: CustomServerConfig, value: '/nfsshare *(rw)'}]")
	tn.awaitWarning(c, "noresvport", "left running")
	setClass("[{name: serverTolerations, value: [{key: a, operator: Maybe}]}]")
	tn.awaitWarning(c, "Maybe", "left running")
	require.LessOrEqual(t, tn.deploymentOf(c).Generation, first+1, "only the controller's note of the edit by hand")

	setClass(`[{name: LeaseTime, value: 25}, {name: durability, value: async}, {name: uid, value: 9}, {name: BackendStorageClass, value: other},
		{name: serverResources, value: {requests: {cpu: 1, memory: 1Gi}}}]`)
	pod := tn.awaitRestart(c, func(pod corev1.PodSpec) bool { return environmentOf(pod)["NFS_LEASE_TIME"] == "25" })
	assert.Subset(t, environmentOf(pod), map[string]string{"NFS_GRACE_TIME": "50", "NFSRWX_DURABILITY": "async", "FILEPERMISSIONS_UID": "", "NFSRWX_LAYOUT": "data"})
	requests := pod.Containers[0].Resources.Requests
	assert.Equal(t, []string{"1", "77Mi"}, []string{requests.Cpu().String(), requests.Memory().String()})
	assert.NotContains(t, tn.podsOf(c)[0].Labels, "old")
	assert.Contains(t, tn.backendOf(c).Annotations["nfsrwx.io/settings"], `"backendStorageClass":"disk"`)

	serving := tn.podsOf(c)[0].UID
	tn.kubectl("delete", "storageclass", class)
	tn.holds("a volume outlives its class", 3*time.Second, func() bool { return d.metric("nfsrwx_outdated_servers") == 0 && tn.podsOf(c)[0].UID == serving })
}
