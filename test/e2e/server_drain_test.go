//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// Nothing fences the test cluster's disks, so only the order of events keeps two nodes off one.
func TestServerMovesWhenItsNodeIsDrained(t *testing.T) {
	t.Cleanup(func() { spreadDaemon(t) })
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		const from, to = scenario.Node1, scenario.Node2
		volume := volumeOnNode1(t, s, "data", "safe")
		work := startWorkload(t, s.Client("client", to, "data"))
		device := path.Base(backendDevice(s, volume))
		assertMedianStall(t, 20*time.Second, 3, "the drain", func() time.Duration {
			s.Kubectl("uncordon", from)
			returnToNode1(t, s, volume)
			keepServersOff(t, s, from)
			s.Await("earlier tests' clients, which no controller owns, to go", func(ctx context.Context) error {
				_, err := s.Cluster.Kubectl(ctx, "drain", from, "--ignore-daemonsets", "--dry-run=client")
				return err
			})
			work.longestStep()
			s.Kubectl("drain", from, "--ignore-daemonsets")
			require.Equal(t, to, s.Server(volume).Spec.NodeName)
			stall := work.longestStep()

			require.NotContains(t, strings.Fields(s.Shell(from, "ls /sys/fs/ext4")), device)
			unmounted, fromDoubt := lastKernelMessage(t, s, from, "("+device+"): unmounting filesystem")
			mounted, toDoubt := lastKernelMessage(t, s, to, "("+device+"): mounted filesystem")
			t.Logf("%s mounted the disk %s after %s unmounted it, give or take %s",
				to, mounted.Sub(unmounted).Round(time.Millisecond), from, (fromDoubt + toDoubt).Round(time.Millisecond))
			assert.True(t, unmounted.Before(mounted), "two nodes had the disk mounted at once")
			return stall
		})
		work.verify(s, volume)
	})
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
		t.Logf("the drain took %s", time.Since(start).Round(time.Second))
		require.NoError(t, checkUnmounted(t.Context(), s, volume))

		s.Kubectl("uncordon", node)
		assert.Equal(t, "last words\n", inServer(s, s.Server(volume), "cat /nfsshare/data/file"))
	})
}

// lastKernelMessage returns when a node last logged the text, by the host's clock, and how far off that may be.
func lastKernelMessage(t *testing.T, s *scenario.Scenario, node, text string) (time.Time, time.Duration) {
	t.Helper()
	const mark = "clock mark"
	before := time.Now()
	s.Shell(node, "echo "+mark+" >/dev/kmsg")
	doubt := time.Since(before) / 2
	log := s.Shell(node, "dmesg")
	sinceBoot := func(text string) time.Duration {
		matches := regexp.MustCompile(`(?m)^\[ *([0-9.]+)\] .*`+regexp.QuoteMeta(text)).FindAllStringSubmatch(log, -1)
		require.NotEmpty(t, matches, "%s never logged %q", node, text)
		elapsed, err := time.ParseDuration(matches[len(matches)-1][1] + "s")
		require.NoError(t, err)
		return elapsed
	}
	return before.Add(doubt + sinceBoot(text) - sinceBoot(mark)), doubt
}

// spreadDaemon undoes a drain, which leaves both of the daemon's replicas on one node.
func spreadDaemon(t *testing.T) {
	t.Helper()
	for _, command := range []string{
		"scale deployment/%s --replicas=1",
		"rollout status deployment/%s",
		"scale deployment/%s --replicas=2",
		"rollout status deployment/%s",
	} {
		arguments := append(strings.Fields(fmt.Sprintf(command, harness.DaemonName)), "--namespace="+harness.DaemonNamespace, "--timeout="+harness.Patience.String())
		_, err := scenario.Cluster().Kubectl(context.WithoutCancel(t.Context()), arguments...)
		assert.NoError(t, err)
	}
}
