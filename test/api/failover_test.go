package api

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// placed is a volume whose server is on a node of its own, with a spare node beside it.
type placed struct {
	*claim
	pod         corev1.Pod
	node, spare string
}

type diskKind int

const (
	// shared can be mounted by both nodes, with nothing to keep them apart.
	shared diskKind = iota
	attached
	local
)

func (tn *tenant) place(name, mode string, kind diskKind) placed {
	tn.t.Helper()
	p := placed{node: name + "-1", spare: name + "-2"}
	addNode := func(node string) {
		require.NoError(tn.t, tn.kubelet.AddNode(tn.ctx, node, map[string]string{corev1.LabelTopologyZone: name}))
		require.NoError(tn.t, tn.kubelet.Heartbeat(tn.ctx, node))
	}
	addNode(p.node)
	disk := standin.Disk(name, name, name, resource.MustParse("1Gi"), nil)
	switch kind {
	case attached:
		disk.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: name}}
	case local:
		disk.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0] =
			corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{p.node}}
	case shared:
	}
	create(tn, tn.volumes(), disk)
	// The server prefers its first node, so only the daemon can keep a replacement off it.
	p.claim = tn.newVolume(tn.newClass(map[string]string{"backendStorageClass": name, "failover": mode, "serverAffinity": `nodeAffinity:
  preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [` + p.node + `]}]}}]`}))
	p.pod = tn.podsOf(p.claim)[0]
	addNode(p.spare)
	return p
}

func (tn *tenant) stays(p placed) bool {
	pods := tn.podsOf(p.claim)
	return len(pods) == 1 && pods[0].UID == p.pod.UID
}

func (tn *tenant) awaitMove(p placed) {
	tn.t.Helper()
	tn.await("the server of "+p.node+" moves", func() bool {
		pods := tn.podsOf(p.claim)
		return len(pods) == 1 && pods[0].Spec.NodeName == p.spare
	})
}

func (tn *tenant) attachedTo(p placed) []string {
	attachments, err := tn.Client.StorageV1().VolumeAttachments().List(tn.ctx, metav1.ListOptions{})
	require.NoError(tn.t, err)
	var nodes []string
	for _, a := range slices.DeleteFunc(attachments.Items, func(a storagev1.VolumeAttachment) bool { return !a.Status.Attached }) {
		if a.Spec.NodeName == p.node || a.Spec.NodeName == p.spare {
			nodes = append(nodes, a.Spec.NodeName)
		}
	}
	return nodes
}

func (tn *tenant) answer(p placed) {
	tn.t.Helper()
	listener, err := tn.kubelet.Answer(tn.ctx, &p.pod, fmt.Sprintf("127.%d.%d.1", 1+rand.IntN(250), rand.IntN(250)))
	require.NoError(tn.t, err)
	tn.t.Cleanup(func() { listener.Close() })
}

// lose cuts a node off, and does what the node controller then would.
func (tn *tenant) lose(p placed) {
	tn.kubelet.CutOff(p.node, true)
	tn.kubectl("taint", "node", p.node, "node.kubernetes.io/unreachable:NoSchedule", "node.kubernetes.io/unreachable:NoExecute")
}

// The cases share a minute of waiting. Half of the nodes stay alive throughout.
func TestFailover(t *testing.T) {
	tn := onOwnPlane(t)
	require.NoError(t, tn.kubelet.StartAttacher(tn.ctx))
	d := tn.startDaemon("OPENEBS_IO_FENCING_DRIVERS=disk.example.com")
	guarded, unguarded, cutOff := tn.place("guarded", "safe", attached), tn.place("unguarded", "safe", shared), tn.place("cut-off", "safe", attached)
	for _, p := range []placed{guarded, cutOff} {
		tn.await("the disk is attached", func() bool { return len(tn.attachedTo(p)) == 1 })
	}
	tn.answer(cutOff)
	lost := time.Now()
	for _, p := range []placed{guarded, unguarded, cutOff} {
		tn.lose(p)
	}

	shutDown, deleted, tied := tn.place("shut-down", "safe", attached), tn.place("deleted", "auto", attached), tn.place("tied", "fast", local)
	fast, fastCutOff := tn.place("fast", "Auto", attached), tn.place("fast-cut-off", "fast", shared)
	tn.await("the disks are attached", func() bool {
		return len(tn.attachedTo(fast)) == 1 && len(tn.attachedTo(shutDown)) == 1 && len(tn.attachedTo(deleted)) == 1
	})
	tn.answer(fastCutOff)
	for _, p := range []placed{shutDown, deleted, fast, fastCutOff} {
		tn.kubelet.CutOff(p.node, true)
	}
	tn.lose(tied)
	tn.kubectl("taint", "node", shutDown.node, "node.cloudprovider.kubernetes.io/shutdown:NoSchedule")
	tn.awaitMove(shutDown)
	tn.await("proof frees the disk at once", func() bool { return slices.Equal(tn.attachedTo(shutDown), []string{shutDown.spare}) })
	tn.kubectl("delete", "node", deleted.node)
	tn.awaitWarning(deleted.claim, "moving the server")
	tn.awaitMove(deleted)

	tn.awaitMove(fast)
	tn.await("the replacement is told of the dead client", func() bool {
		pods := tn.podsOf(fast.claim)
		return len(pods) == 1 && strings.HasSuffix(pods[0].Annotations["nfsrwx.io/dead-client"], "Z "+fast.node)
	})
	tn.await("the attachment follows", func() bool { return slices.Equal(tn.attachedTo(fast), []string{fast.spare}) })
	tn.kubelet.CutOff(fast.node, false)
	tn.await("the node is let back in", func() bool { return find(tn, tn.Client.CoreV1().Nodes(), fast.node).Labels["nfsrwx.io/silent"] == "" })
	tn.awaitWarning(tied.claim, "no other node can reach", "when the node is back")

	tn.awaitMove(guarded)
	assert.GreaterOrEqual(t, time.Since(lost), time.Minute)
	assert.Equal(t, []string{guarded.node}, tn.attachedTo(guarded), "the detach is left to Kubernetes")
	assert.NotContains(t, tn.podsOf(guarded.claim)[0].Annotations, "nfsrwx.io/dead-client", "that node's client may be alive")
	tn.holds("the others stay", 5*time.Second, func() bool { return tn.stays(unguarded) && tn.stays(cutOff) && tn.stays(fastCutOff) && tn.stays(tied) })
	const proof = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"
	tn.awaitWarning(unguarded.claim, "kubectl taint node "+unguarded.node+" "+proof)
	tn.kubectl("taint", "node", unguarded.node, proof)
	tn.awaitMove(unguarded)
	assert.InDelta(t, 5, d.metric("nfsrwx_failovers_total"), 0)
}

// The disks are attached, but by a driver that is not known to fence.
func TestNoSecondServerStartsWithoutAFence(t *testing.T) {
	tn := onOwnPlane(t)
	require.NoError(t, tn.kubelet.StartAttacher(tn.ctx))
	tn.startDaemon()
	lost, deleted := tn.place("lost", "auto", attached), tn.place("deleted", "safe", attached)
	tn.await("the disks are attached", func() bool { return len(tn.attachedTo(lost)) == 1 && len(tn.attachedTo(deleted)) == 1 })
	tn.lose(lost)
	tn.kubelet.CutOff(deleted.node, true)
	tn.kubectl("delete", "node", deleted.node)

	start := "scale -n openebs deployment/" + serverName(deleted.claim) + " --replicas=1"
	tn.awaitWarning(deleted.claim, "may still be writing", "kubectl "+start)
	tn.await("Kubernetes has removed the deleted Node's pod", func() bool { return !tn.stays(deleted) })
	remove(tn, tn.Client.AppsV1().Deployments(home), serverName(deleted.claim))
	tn.await("the Deployment is made again", func() bool { return tn.deploymentOf(deleted.claim) != nil })
	tn.holds("no server starts", 30*time.Second, func() bool { return len(tn.podsOf(deleted.claim)) == 0 && tn.stays(lost) })
	tn.awaitWarning(lost.claim, "kubectl taint node "+lost.node)

	tn.kubectl(strings.Fields(start)...)
	tn.awaitMove(deleted)
}

// stalling is a reply whose writes wait while the lock is held.
type stalling struct {
	http.ResponseWriter
	lock *sync.RWMutex
}

func (s stalling) Write(data []byte) (int, error) {
	s.lock.RLock()
	defer s.lock.RUnlock()
	return s.ResponseWriter.Write(data)
}

func (s stalling) Unwrap() http.ResponseWriter { return s.ResponseWriter }

func TestFastFailoverHoldsBackWhenItsViewIsInDoubt(t *testing.T) {
	tn := onOwnPlane(t)
	var heartbeats sync.RWMutex
	tn.startDaemon(tn.intercepted(func(e exchange) {
		if strings.HasSuffix(e.path, "/kube-node-lease/leases") {
			e.reply = stalling{e.reply, &heartbeats}
		}
		e.pass()
	})...)
	p := tn.place("fast", "fast", shared)
	func() {
		heartbeats.Lock()
		defer heartbeats.Unlock()
		tn.holds("the server stays while the daemon's watch is stalled", 18*time.Second, func() bool { return tn.stays(p) })
	}()

	require.NoError(t, tn.kubelet.Heartbeat(tn.ctx, "node-a"))
	// The others go first, so that they are overdue by the time the server's node is.
	others := []string{"node-a", p.spare}
	for _, node := range others {
		tn.kubelet.CutOff(node, true)
	}
	tn.holds("the server stays", 3*time.Second, func() bool { return tn.stays(p) })
	tn.kubelet.CutOff(p.node, true)
	tn.holds("the server stays", 18*time.Second, func() bool { return tn.stays(p) })
	for _, node := range others {
		tn.kubelet.CutOff(node, false)
	}
	tn.awaitMove(p)
}
