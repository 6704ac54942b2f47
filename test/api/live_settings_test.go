package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

func failoverConfig(mode string) string { return "[{name: failover, value: " + mode + "}]" }

// placePending is place for a claim that stays Pending until the tenant's servers are mended. Its class's annotation has the mode.
func (tn *tenant) placePending(name, mode string) placed {
	tn.t.Helper()
	p := placed{node: name + "-1", spare: name + "-2"}
	addNode := func(node string) {
		require.NoError(tn.t, tn.kubelet.AddNode(tn.ctx, node, map[string]string{corev1.LabelTopologyZone: name}))
		require.NoError(tn.t, tn.kubelet.Heartbeat(tn.ctx, node))
	}
	addNode(p.node)
	tn.kubelet.Fail(tn.namespace, standin.Fault{})
	p.claim = tn.newClaim(tn.newClass(map[string]string{
		"backendStorageClass": tn.newClass(nil, asBackend(storagev1.VolumeBindingWaitForFirstConsumer)),
		"serverNodeSelector":  corev1.LabelTopologyZone + ": " + name,
	}, withConfig(failoverConfig(mode))))
	tn.await("the server starts", func() bool {
		pods := tn.podsOf(p.claim)
		return len(pods) == 1 && pods[0].Status.Phase == corev1.PodRunning
	})
	p.pod = tn.podsOf(p.claim)[0]
	addNode(p.spare)
	return p
}

// The cases share a control plane, and each brings a live node for its dead one.
func TestDeadNode(t *testing.T) {
	shared := onOwnPlane(t)
	shared.startDaemon(noElection)
	for name, run := range map[string]func(*tenant){
		"a Pending claim moves on under fast":  pendingClaimMovesOn,
		"a Pending claim says why it does not": pendingClaimSaysWhyItWaits,
		"the class goes back from fast to safe": func(tn *tenant) {
			safeTakesEffectAtOnce(tn, "class", func(c *claim) {
				tn.kubectl("annotate", "--overwrite", "storageclass", *c.Spec.StorageClassName, configAnnotation+"="+failoverConfig("safe"))
			})
		},
		"one volume goes back from fast to safe": func(tn *tenant) {
			safeTakesEffectAtOnce(tn, "volume", func(c *claim) { tn.annotateBackend(c, "nfsrwx.io/failover=safe") })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(shared.newTenant(t))
		})
	}
}

func (tn *tenant) annotateBackend(c *claim, annotation string) {
	tn.t.Helper()
	tn.kubectl("annotate", "--overwrite", "-n", home, "pvc", serverName(c), annotation)
}

func pendingClaimMovesOn(tn *tenant) {
	p := tn.placePending("pending-fast", "fast")
	defer tn.explainOnFailure(p.claim)
	tn.kubelet.CutOff(p.node, true)
	tn.kubelet.Mend(tn.namespace)
	tn.awaitMove(p)
	tn.awaitEvent(p.claim, "Failover")
	tn.awaitBound(p.claim)
}

func pendingClaimSaysWhyItWaits(tn *tenant) {
	p := tn.placePending("pending-safe", "safe")
	defer tn.explainOnFailure(p.claim)
	tn.lose(p)
	tn.kubelet.Mend(tn.namespace)
	tn.awaitEvent(p.claim, "NodeLost")
	require.True(tn.t, tn.stays(p), "nothing proves that the node is down")
	tn.kubectl("taint", "node", p.node, "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
	tn.awaitMove(p)
	tn.awaitBound(p.claim)
}

func safeTakesEffectAtOnce(tn *tenant, name string, change func(*claim)) {
	changed, unchanged := tn.placePending(name, "fast"), tn.placePending(name+"-unchanged", "fast")
	defer tn.explainOnFailure(changed.claim)
	tn.kubelet.Mend(tn.namespace)
	tn.awaitKey(changed.claim)
	tn.awaitKey(unchanged.claim)
	generation := tn.deploymentOf(changed.claim).Generation
	change(changed.claim)

	// The unchanged server shows when the other would have moved.
	tn.kubelet.CutOff(changed.node, true)
	tn.kubelet.CutOff(unchanged.node, true)
	tn.awaitMove(unchanged)
	assert.False(tn.t, tn.hasEvent(changed.claim, "ServerOutdated"), "the change asks for no restart")
	tn.holds("the server stays", 5*time.Second, func() bool { return tn.stays(changed) })
	assert.Equal(tn.t, generation, tn.deploymentOf(changed.claim).Generation)
}

func TestIdleAfterOnABackendClaimNeedsNoRestart(t *testing.T) {
	tn := onCommonPlane(t)
	b := tn.newBackedUpVolume(shippedClass)
	tn.playStatus(b.claim, `{}`)
	tn.annotateBackend(b.claim, "nfsrwx.io/idleAfter=10s")
	tn.awaitEvent(b.claim, "Parked")
	tn.await("the server is parked", func() bool { return len(tn.podsOf(b.claim)) == 0 })
	tn.annotateBackend(b.claim, "nfsrwx.io/idleAfter-")
	tn.awaitServing(b.claim, b.disk.Name)
	assert.Equal(t, b.deployment.Spec.Template, tn.deploymentOf(b.claim).Spec.Template)
	assert.False(t, tn.hasEvent(b.claim, "ServerOutdated", "ServerRestarting"))
}

func TestAutoscalerShieldOnABackendClaimNeedsNoRestart(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.awaitKey(tn.newVolume(shippedClass))
	server := tn.podsOf(c)[0]
	tn.newPod(c)
	shielded := func() bool {
		return find(tn, tn.Client.CoreV1().Pods(home), server.Name).Annotations["karpenter.sh/do-not-disrupt"] == "true"
	}
	require.False(t, shielded())
	tn.annotateBackend(c, "nfsrwx.io/autoscalerShield=true")
	tn.await("the shield is raised", shielded)
	tn.annotateBackend(c, "nfsrwx.io/autoscalerShield=false")
	tn.await("the shield is lifted", func() bool { return !shielded() })
	assert.False(t, tn.hasEvent(c, "ServerOutdated", "ServerRestarting"))
}
