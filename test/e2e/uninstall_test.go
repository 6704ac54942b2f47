//go:build e2e

package e2e_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// It must not run in parallel with another test, since it takes the daemon away.
func TestAVolumeOutlivesAnUninstall(t *testing.T) {
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data")
		client := s.Client("client", scenario.OtherNode(s.Server(volume).Spec.NodeName), "data")
		client.Run("echo before >/data/file")

		t.Cleanup(func() { assert.NoError(t, s.Cluster.Install(context.WithoutCancel(t.Context()))) })
		require.NoError(t, s.Cluster.Uninstall(t.Context()))
		require.Empty(t, s.Kubectl("get", "pods", "-n", harness.DaemonNamespace, "--selector=name="+harness.DaemonName, "-o=name"))

		deleted := s.DeleteServer(volume)
		restarted := s.Server(volume)
		require.NotEqual(t, deleted.UID, restarted.UID)
		client.Run("echo after >>/data/file")
		// This node has not mounted the volume before, so it cannot answer from a cache.
		newcomer := s.Client("newcomer", scenario.OtherNode(client.Node), "data")
		require.Equal(t, "before\nafter\n", newcomer.Run("cat /data/file"))

		require.NoError(t, s.Cluster.Install(t.Context()))
		require.Equal(t, restarted.UID, s.Server(volume).UID, "a reinstall restarts no server")
		s.Kubectl("delete", "pod/client", "pod/newcomer", "pvc/data", "--wait=false")
		awaitRemoved(s, volume)
		require.NoError(t, checkUnmounted(t.Context(), s, volume))
	})
}
