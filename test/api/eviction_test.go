package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

func TestTheShieldCoversOnlyAServerInUseOnANodeThatStays(t *testing.T) {
	tn := onCommonPlane(t)
	// The taint keeps other tests' pods off the node.
	const node = "shielded"
	require.NoError(t, tn.kubelet.AddNode(tn.ctx, node, map[string]string{corev1.LabelTopologyZone: standin.DefaultZone}))
	tn.kubectl("taint", "node", node, "example.com/dedicated:NoSchedule")
	c := tn.newVolume(tn.newClass(map[string]string{
		"autoscalerShield": "Yes", "serverNodeSelector": "kubernetes.io/hostname: " + node,
		"serverTolerations":   "[{key: example.com/dedicated, operator: Exists}]",
		"backendStorageClass": tn.newClass(nil, asBackend("WaitForFirstConsumer")),
	}))
	server := tn.podsOf(c)[0]
	awaitShield := func(what string, wanted bool) {
		tn.await(what, func() bool {
			annotations := tn.podsOf(c)[0].Annotations
			return (annotations["karpenter.sh/do-not-disrupt"] == "true") == wanted && (annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false") == wanted
		})
	}

	user := tn.newPod(c)
	awaitShield("use raises the shield", true)
	tn.kubectl("cordon", node)
	awaitShield("a cordon lifts it", false)
	tn.kubectl("uncordon", node)
	awaitShield("it returns", true)
	remove(tn, tn.Client.CoreV1().Pods(tn.namespace), user.Name)
	awaitShield("it goes with the last user", false)
	assert.Equal(t, server.UID, tn.podsOf(c)[0].UID)
}
