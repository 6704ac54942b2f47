//go:build e2e

package e2e_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// These tests take nodes away, so none may run in parallel with another.

func cutPower(t *testing.T, s *scenario.Scenario, node string) {
	t.Helper()
	t.Cleanup(func() { assert.NoError(t, s.Cluster.SetPower(context.WithoutCancel(t.Context()), node, true)) })
	leader := s.Kubectl("get", "lease/openebs.io-nfsrwx", "--namespace="+harness.DaemonNamespace, "-o=jsonpath={.spec.holderIdentity}")
	leader, _, _ = strings.Cut(strings.TrimPrefix(leader, "nfsrwx/"), "_")
	t.Logf("cutting %s's power, with the daemon's leader on %s", node, s.Kubectl("get", "pod/"+leader, "--namespace="+harness.DaemonNamespace, "-o=jsonpath={.spec.nodeName}"))
	require.NoError(t, s.Cluster.SetPower(t.Context(), node, false))
}

func TestFastFailoverAfterAPowerCut(t *testing.T) {
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := volumeOnNode1(t, s, "data", "fast")
		work := startWorkload(t, s.Client("client", scenario.Node2, "data"))
		limit := map[scenario.Engine]time.Duration{scenario.Kernel: 35 * time.Second, scenario.Ganesha: 45 * time.Second}
		assertMedianStall(t, limit[s.Engine], 5, "the power cut", func() time.Duration {
			require.NoError(t, s.Cluster.SetPower(t.Context(), scenario.Node1, true))
			returnToNode1(t, s, volume)
			work.longestStep()
			cutPower(t, s, scenario.Node1)
			stall := work.longestStep()
			require.Equal(t, scenario.Node2, s.Server(volume).Spec.NodeName)
			return stall
		})
		work.verify(s, volume)
	})
}

func TestAClientThatDiedWithTheServerCostsNoGracePeriod(t *testing.T) {
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := volumeOnNode1(t, s, "data", "fast")
		work := startWorkload(t, s.Client("client", scenario.Node2, "data"))
		s.Client("doomed", scenario.Node1, "data").Run("exec 3>/data/open; sleep 3600 >/dev/null 2>&1 &")
		work.longestStep()
		cutPower(t, s, scenario.Node1)
		stall := work.longestStep()
		t.Logf("the power cut stalled the other client for %s", stall)
		assert.LessOrEqual(t, stall, 45*time.Second)
		work.verify(s, volume)
	})
}

// Each change is the last on its own disk, since a later sync would carry it along.
func TestAcknowledgedNamesSurviveAPowerCut(t *testing.T) {
	s := scenario.New(t)
	changes := map[string]struct{ change, want string }{
		"rename": {"mv old new", "644 ./new\n"}, "remove": {"rm old", ""}, "chmod": {"chmod 600 old", "600 ./old\n"},
	}
	s.Engine = scenario.Ganesha
	volumes, clients := map[string]*harness.Volume{}, map[string]*scenario.Client{}
	for name := range changes {
		volumes[name] = volumeOnNode1(t, s, name, "fast")
		clients[name] = s.Client(name, scenario.Node2, name)
		clients[name].Run("echo text >/data/old; sync /data/old")
		// The filesystem's own timer would hide the fault.
		s.Shell(scenario.Node1, "sync; mount -o remount,commit=3600 "+backendDevice(s, volumes[name]))
	}
	for name, test := range changes {
		clients[name].Run("cd /data; " + test.change)
	}
	cutPower(t, s, scenario.Node1)
	for name, test := range changes {
		s.Await("the server to move", func(ctx context.Context) error {
			server, err := volumes[name].AwaitServer(ctx)
			if err == nil && server.Spec.NodeName != scenario.Node2 {
				return errors.New("it has not")
			}
			return err
		})
		assert.Equal(t, test.want, inServer(s, s.Server(volumes[name]), "cd /nfsshare/data; find . -type f -printf '%m %p\\n'"), name)
	}
}

func TestRepairUnderAMountedClient(t *testing.T) {
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data")
		old := s.Server(volume)
		client := s.Client("client", scenario.OtherNode(old.Spec.NodeName), "data")
		sum := client.Run("head -c 300000 /dev/urandom >/data/file; sync /data/file; sha256sum </data/file")
		holder := startLocker(t, client, "hold")

		s.Kubectl("delete", "deployment,service,pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, "--timeout="+harness.Patience.String())
		server := s.Server(volume)
		require.NotEqual(t, old.UID, server.UID)
		t.Logf("deleting all three objects stalled the client for %s", holder.longestStep())
		assert.Equal(t, sum, inServer(s, server, "sha256sum </nfsshare/data/file"))
	})
}
