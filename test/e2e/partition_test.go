//go:build e2e

package e2e_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/backend"
	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// isolateNode1 drops all its traffic but the harness's shell, until it boots again. It runs on, with its disks.
func isolateNode1(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	t.Cleanup(func() { spreadDaemon(t) })
	t.Cleanup(func() {
		for _, on := range []bool{false, true} {
			assert.NoError(t, s.Cluster.SetPower(context.WithoutCancel(t.Context()), scenario.Node1, on))
		}
	})
	s.Shell(scenario.Node1, `for tool in iptables ip6tables; do for rule in 'PREROUTING -i eth0' 'POSTROUTING -o eth0'; do
		$tool -t mangle -I $rule -p tcp -m multiport ! --ports 2323 -j DROP; done; done`)
}

// It takes a node away, so it may not run in parallel with another test.
func TestANodeCutOffFromEverythingNeverSharesADisk(t *testing.T) {
	s := scenario.New(t)
	volumes, work := map[string]*harness.Volume{}, map[string]workload{}
	for _, kind := range []struct{ claim, backend, failover string }{
		{"unfenced-safe", backend.UnfencedClass, "safe"}, {"unfenced-auto", backend.UnfencedClass, "auto"},
		{"fenced-safe", backend.Class, "safe"}, {"fenced-auto", backend.Class, "auto"},
	} {
		s.Backend = kind.backend
		volumes[kind.claim] = volumeOnNode1(t, s, kind.claim, kind.failover)
		work[kind.claim] = startWorkload(t, s.Client(kind.claim, scenario.Node2, kind.claim))
	}
	isolateNode1(t, s)
	cut := time.Now()

	awaitMoveToNode2(s, volumes["fenced-auto"])
	assertStall(t, "auto on the backend that fences", work["fenced-auto"].longestStep(), failoverStall)
	assert.Equal(t, "\n", s.Shell(scenario.Node1, "echo "+deviceName(s, volumes["fenced-auto"])), "the old node has lost the disk")

	const command = "kubectl taint node node1 node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"
	// This one's event comes after the longest wait that the daemon has.
	awaitEvent(s, "fenced-safe", "or at once after: "+command)
	for _, claim := range []string{"unfenced-safe", "unfenced-auto"} {
		awaitEvent(s, claim, "Once you know that the node is off: "+command)
		assert.True(t, isMounted(s, scenario.Node1, volumes[claim]), claim)
		assert.False(t, isMounted(s, scenario.Node2, volumes[claim]), claim)
		assertAlwaysUnmountedFirst(t, s, volumes[claim])
	}
	t.Logf("the disks that nothing fences stayed on their node for %s", time.Since(cut).Round(time.Second))

	followAdvice(t, s)
	for claim, volume := range volumes {
		awaitMoveToNode2(s, volume)
		work[claim].longestStep()
		work[claim].verify(s, volume)
	}
	assert.NotEmpty(t, uncleanMounts(s, scenario.Node2, volumes["unfenced-auto"]), "the check for a second mount must be able to fail")
}

// followAdvice switches node1 off and says so.
func followAdvice(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	require.NoError(t, s.Cluster.SetPower(t.Context(), scenario.Node1, false))
	t.Cleanup(func() {
		_, err := s.Cluster.Kubectl(context.WithoutCancel(t.Context()), "taint", "node", scenario.Node1, "node.kubernetes.io/out-of-service-")
		assert.NoError(t, err)
	})
	s.Kubectl("taint", "node", scenario.Node1, "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
}

// It deletes a Node, so it may not run in parallel with another test.
func TestNoServerFollowsOneWhoseNodeIsDeletedWhileItRuns(t *testing.T) {
	s := scenario.New(t)
	s.Backend = backend.UnfencedClass
	volume := volumeOnNode1(t, s, "data", "auto")
	first, work := s.Server(volume), startWorkload(t, s.Client("client", scenario.Node2, "data"))
	s.Kubectl("wait", "deployment", volume.ServerName, "--namespace="+volume.ServerNamespace, "--for=jsonpath={.spec.template.spec.schedulingGates}", "--timeout="+harness.Patience.String())
	s.Kubectl("wait", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, `--for=jsonpath={.metadata.annotations.nfsrwx\.io/mounted-on}`, "--timeout="+harness.Patience.String())
	moveLeader(t, s, scenario.Node2)
	require.Equal(t, first.UID, s.Server(volume).UID, "the gate came with no restart")

	keepServersOff(t, s, scenario.Node2)
	isolateNode1(t, s)
	s.Kubectl("delete", "pod", first.Name, "--namespace="+first.Namespace, "--wait=false")
	s.Kubectl("delete", "node", scenario.Node1)
	s.Kubectl("uncordon", scenario.Node2)
	awaitEvent(s, "data", "may still be writing")
	// A server would have mounted the disk by then.
	time.Sleep(20 * time.Second)
	require.Equal(t, []bool{true, false}, []bool{isMounted(s, scenario.Node1, volume), isMounted(s, scenario.Node2, volume)})
	assertAlwaysUnmountedFirst(t, s, volume)

	require.NoError(t, s.Cluster.SetPower(t.Context(), scenario.Node1, false))
	s.Kubectl("scale", "deployment", volume.ServerName, "--namespace="+volume.ServerNamespace, "--replicas=1")
	awaitMoveToNode2(s, volume)
	work.longestStep()
	work.verify(s, volume)
}
