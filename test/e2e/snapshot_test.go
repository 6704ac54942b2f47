//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func snapshotFile(t *testing.T, name, claim string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "snapshot.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil,
		"{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: %s}, spec: {source: {persistentVolumeClaimName: %s}}}", name, claim), 0o600))
	return file
}

func takeSnapshot(t *testing.T, s *scenario.Scenario, name, claim string) {
	t.Helper()
	s.Kubectl("create", "--filename="+snapshotFile(t, name, claim))
	s.Kubectl("wait", "volumesnapshot", name, "--for=jsonpath={.status.readyToUse}=true", "--timeout="+harness.Patience.String())
}

// An async server acknowledges an fsync that is only in its memory, and the backend copies no more than a power cut would leave.
func TestATenantsSnapshotHasEveryAcknowledgedWriteAndOutlivesItsVolume(t *testing.T) {
	t.Parallel()
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data", s.OfClass(map[string]string{"durability": "async"}))
		sum := s.Client("writer", scenario.Node1, "data").Run("head -c 300000 /dev/urandom >/data/file; sync /data/file; sha256sum </data/file")
		takeSnapshot(t, s, "nightly", "data")
		s.Kubectl("delete", "pod/writer", "pvc/data", "--wait=false")
		awaitRemoved(s, volume)

		s.Claim("restored", from("VolumeSnapshot", "nightly"))
		assert.Equal(t, sum, s.Client("reader", scenario.Node2, "restored").Run("sha256sum </data/file"))
	})
}
