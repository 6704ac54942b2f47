package api

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/legacy"
	"github.com/nfsrwx/nfsrwx/test/standin"
)

func (tn *tenant) awaitAllowed(c *claim, clients string) corev1.PodSpec {
	tn.t.Helper()
	return tn.awaitRestart(c, func(pod corev1.PodSpec) bool { return environmentOf(pod)["NFSRWX_ALLOWED_CLIENTS"] == clients })
}

func TestClosingAVolumeKeepsItsClients(t *testing.T) {
	tn := onOwnPlane(t)
	tn.kubectl("annotate", "node", "node-a", "nfsrwx.io/addresses=192.0.2.1")
	d := tn.startDaemon(noElection, stayOpen)
	const line = "/nfsshare *(ro,root_squash,insecure)"
	c := tn.newClaim(shippedClass, func(c *claim) {
		c.Annotations = map[string]string{configAnnotation: "- {name: CustomServerConfig, value: '" + line + "'}"}
	})
	tn.awaitBound(c)
	tn.awaitAllowed(c, "")
	open := tn.podsOf(c)[0].UID
	tn.terminate(d)

	tn.kubelet.Survey(tn.namespace, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "no luck"}})
	tn.startDaemon(noElection)
	tn.awaitWarning(c, "no luck", "tried again")
	tn.await("it is tried again", func() bool { return len(tn.podsOf(c)[0].Spec.EphemeralContainers) > 1 })
	require.Equal(t, open, tn.podsOf(c)[0].UID, "it is not closed blind")

	speaker := tn.newPod(c)
	tn.kubectl("patch", "pod", speaker.Name, "-n", tn.namespace, "--subresource=status", `--patch={"status":{"podIP":"10.244.1.7","podIPs":[{"ip":"10.244.1.7"}]}}`)
	tn.kubelet.Survey(tn.namespace, standin.Found("192.0.2.1", "10.244.1.7", "198.51.100.7"))
	pod := tn.awaitAllowed(c, "nodes,10.244.1.7/32,198.51.100.7/32")
	assert.Equal(t, line, environmentOf(pod)["CUSTOM_EXPORTS_CONFIG"])
	revoke := "annotate -n openebs pvc " + serverName(c) + " nfsrwx.io/admitted-clients-"
	tn.awaitWarning(c, "stay admitted: 10.244.1.7, 198.51.100.7. ", "kubectl "+revoke)

	// The next pod to get that address must not inherit the volume.
	remove(tn, tn.Client.CoreV1().Pods(tn.namespace), speaker.Name)
	tn.awaitAllowed(c, "nodes,198.51.100.7/32")

	tn.kubectl(strings.Fields(revoke)...)
	tn.awaitAllowed(c, "nodes")
}

func TestAServerOfOpenEBSIsGuardedUntilItHasHandedOver(t *testing.T) {
	tn := onOwnPlane(t)
	c := tn.newLegacyVolume(shippedClass)
	tn.kubelet.Survey(tn.namespace, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	tn.startDaemon()
	tn.await("it is asked to hand over", func() bool { return len(tn.podsOf(c)) == 1 && len(tn.podsOf(c)[0].Spec.EphemeralContainers) == 2 })
	pod := tn.podsOf(c)[0].Spec
	assert.Equal(t, []string{"--guard-openebs", "--sync"}, pod.EphemeralContainers[0].Args)
	assert.Contains(t, pod.EphemeralContainers[1].Args[0], "--hand-over="+volumeName(c)+"/")
	assert.Equal(t, corev1.Toleration{Key: corev1.TaintNodeUnreachable, Operator: "Exists", Effect: "NoExecute"}, pod.Tolerations[1])
	tn.holds("it is left running", 5*time.Second, func() bool { return tn.imageOf(c) == legacy.Image })

	tn.kubelet.Survey(tn.namespace, standin.Found())
	tn.awaitAllowed(c, "nodes")
	tn.await("the disk is no longer vouched for", func() bool { return tn.backendOf(c).Annotations["nfsrwx.io/accept-disk"] == "" })
}

func TestAServerThatRefusesANewNodeGetsTheListAtOnce(t *testing.T) {
	tn := onOwnPlane(t)
	tn.kubectl("annotate", "node", "node-a", "nfsrwx.io/addresses=192.0.2.1")
	tn.startDaemon(noElection)
	c := tn.newVolume(shippedClass)
	tn.playStatus(c, `{"refused": ["192.0.2.1"]}`)
	tn.await("its pod is changed", func() bool {
		return tn.podsOf(c)[0].Annotations["nfsrwx.io/node-list"] == find(tn, tn.Client.CoreV1().ConfigMaps(home), "nfsrwx-nodes").ResourceVersion
	})
	assert.Empty(t, tn.warningsOf(c))
}

// The objects are written after each plugin's source. The plugins themselves do not run.
func TestNodesAreAdmittedUnderEachNetworkPlugin(t *testing.T) {
	tn := onOwnPlane(t)
	tn.kubectl("apply", "-f", "test/api/testdata/network-plugin-kinds.yaml")
	tn.kubectl("wait", "--for=condition=Established", "crd", "--all")
	tn.kubectl("create", "-f", "test/api/testdata/network-plugin-nodes.yaml")
	tn.startDaemon()
	awaitList := func(what string, want ...string) {
		tn.await(what, func() bool {
			list := find(tn, tn.Client.CoreV1().ConfigMaps(home), "nfsrwx-nodes")
			return list != nil && slices.Equal(slices.Sorted(slices.Values(want)), strings.Fields(list.Data["addresses"]))
		})
	}
	antrea := []string{"10.10.1.1", "fd00:10:1::1"}
	ovn := []string{"100.64.1.0", "fd98::100", "10.130.0.2", "fd01:0:0:2::2", "100.66.0.4", "10.130.2.2"}
	awaitList("each node is admitted", slices.Concat(antrea, ovn, []string{"10.0.1.5", "fd02::1f"})...)

	tn.kubectl("patch", "ciliumnode", "cilium", "--type=merge", "-p", `{"spec":{"addresses":[{"type":"CiliumInternalIP","ip":"10.0.1.6"}]}}`)
	awaitList("a changed address is followed", slices.Concat(antrea, ovn, []string{"10.0.1.6"})...)
	tn.kubectl("delete", "node", "cilium", "antrea")
	awaitList("a plugin's object alone admits nobody", ovn...)

	tn.kubectl("annotate", "--overwrite", "node", "ovn-older", `k8s.ovn.org/node-subnets={"default":"100.64.0.0/23"}`)
	awaitList("the default join subnet is not used where pods have it", "fd98::100", "10.130.0.2", "fd01:0:0:2::2", "100.66.0.4", "100.64.0.2")
}

func TestAKeptNodesAddressGoesWithItsNode(t *testing.T) {
	tn := onOwnPlane(t)
	require.NoError(t, tn.kubelet.AddNode(tn.ctx, "leaving", nil))
	tn.kubectl("cordon", "leaving")
	tn.kubectl("annotate", "node", "leaving", "nfsrwx.io/addresses=192.0.2.1")
	tn.startDaemon(noElection)
	c := tn.awaitKey(tn.newVolume(tn.newClass(nil, ofCSIDriver)))
	// An earlier release kept the address alone.
	tn.annotateBackend(c, "nfsrwx.io/admitted-clients=192.0.2.1,198.51.100.7")
	tn.await("the node is known", func() bool { return tn.backendOf(c).Annotations["nfsrwx.io/admitted-pods"] == "192.0.2.1=leaving" })
	tn.kubectl("delete", "node", "leaving")
	tn.await("only the other stays", func() bool { return tn.backendOf(c).Annotations["nfsrwx.io/admitted-clients"] == "198.51.100.7" })
	tn.awaitAllowed(c, "nodes,198.51.100.7/32")
}
