//go:build e2e

package e2e_test

import (
	"context"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/backend"
	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// Under LINUX=mixed the servers move from one kernel to the other, and back.
func TestServerMovesWhenItsNodeIsDrained(t *testing.T) {
	t.Cleanup(func() { spreadDaemon(t) })
	underOneFault(t, eachBackend, func(t *testing.T, s *scenario.Scenario, volumes inUse) {
		measureStalls(t, "the drain", target{tries: 10}, func() time.Duration {
			volumes.longestStep()
			drainNode1(t, s)
			volumes.awaitMoveToNode2(s)
			stall := volumes.longestStep()
			s.Kubectl("uncordon", scenario.Node1)
			volumes.returnToNode1(t, s)
			assertStall(t, "the way back", volumes.longestStep(), failoverStall)
			return stall
		})
		for _, v := range volumes {
			assertAlwaysUnmountedFirst(t, s, v.volume)
		}
		volumes.verify(s)
	})
}

// Kubernetes replaces a pod before its node has unmounted the disk, and only an attachment would hold the next mount back.
func TestADrainWaitsForASlowUnmount(t *testing.T) {
	t.Cleanup(func() { spreadDaemon(t) })
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		s.Backend = backend.UnfencedClass
		volume := volumeOnNode1(t, s, "data", "auto")
		// This keeps the disk mounted.
		release := undoLater(t, s, scenario.Node1, "touch /run/"+s.Namespace.Name)
		s.Shell(scenario.Node1, "cd "+mountPoint(s, volume)+"; (until [[ -e /run/"+s.Namespace.Name+" ]]; do sleep 1; done) </dev/null &>/dev/null &")
		drainNode1(t, s)
		awaitEvent(s, "data", "the next server waits until node node1 has unmounted the disk")
		assert.Equal(t, []bool{true, false}, []bool{isMounted(s, scenario.Node1, volume), isMounted(s, scenario.Node2, volume)})
		release()
		awaitMoveToNode2(s, volume)
		assertAlwaysUnmountedFirst(t, s, volume)
	})
}

func drainNode1(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	s.Await("earlier tests' clients, which no controller owns, to go", func(ctx context.Context) error {
		_, err := s.Cluster.Kubectl(ctx, "drain", scenario.Node1, "--ignore-daemonsets", "--dry-run=client")
		return err
	})
	keepServersOff(t, s, scenario.Node1)
	s.Kubectl("drain", scenario.Node1, "--ignore-daemonsets")
}

func TestADrainCompletesWithAClientOnTheNodeAndNoSpareNode(t *testing.T) {
	t.Cleanup(func() { spreadDaemon(t) })
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data")
		node := s.Server(volume).Spec.NodeName
		// It needs its server until well after the drain has begun.
		s.Client("client", node, "data", func(pod *corev1.Pod) {
			pod.Spec.Containers[0].Command = []string{"sh", "-c", "trap 'sleep 15; echo last words >/data/file; exit 0' TERM; sleep 2147483647 & wait"}
		})
		keepServersOff(t, s, scenario.OtherNode(node))
		keepServersOff(t, s, node)
		start := time.Now()
		s.Kubectl("drain", node, "--ignore-daemonsets", "--force", "--delete-emptydir-data")
		assert.Less(t, time.Since(start), failoverStall, "the drain's duration")
		require.NoError(t, checkUnmounted(t.Context(), s, volume))

		s.Kubectl("uncordon", node)
		assert.Equal(t, "last words\n", inServer(s, s.Server(volume), "cat /nfsshare/data/file"))
	})
}

// spreadDaemon waits until the daemon has parted its replicas, which a drain leaves on one node.
func spreadDaemon(t *testing.T) {
	t.Helper()
	cluster := scenario.Cluster()
	assert.NoError(t, harness.Await(context.WithoutCancel(t.Context()), "a ready replica of the daemon on each node", func(ctx context.Context) error {
		pods := cluster.Client.CoreV1().Pods(harness.DaemonNamespace)
		list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "name=" + harness.DaemonName})
		switch {
		case err != nil:
			return err
		case len(list.Items) != 2 || !harness.IsReady(&list.Items[0]) || !harness.IsReady(&list.Items[1]):
			return errors.Errorf("of its %d pods, not exactly two are ready", len(list.Items))
		case list.Items[0].Spec.NodeName == list.Items[1].Spec.NodeName:
			return errors.New("both are on one")
		}
		return nil
	}))
}
