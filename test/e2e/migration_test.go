//go:build e2e

package e2e_test

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/images"
	"github.com/nfsrwx/nfsrwx/test/legacy"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// It must not run in parallel with another test, since it takes the daemon away.
func TestAnOpenEBSVolumeIsAdoptedAndRolledWhileInUse(t *testing.T) {
	s := scenario.New(t)
	ourImage := loadOpenEBSServer(t, s)
	t.Cleanup(func() { assert.NoError(t, s.Cluster.Install(context.WithoutCancel(t.Context()))) })
	require.NoError(t, s.Cluster.Uninstall(t.Context()))

	volume := newOpenEBSVolume(t, s, "data")
	byHand := corev1.Toleration{Key: "example.com/by-hand", Operator: corev1.TolerationOpExists}
	s.Kubectl("patch", "deployment", volume.ServerName, "--namespace="+volume.ServerNamespace,
		fmt.Sprintf(`--patch={"spec":{"template":{"spec":{"tolerations":[{"key":%q,"operator":"Exists"}]}}}}`, byHand.Key))
	s.Kubectl("rollout", "status", "deployment", volume.ServerName, "--namespace="+volume.ServerNamespace)
	old := s.Server(volume)
	// 0.11's pod has no probe, so it is ready before it serves.
	inServer(s, old, `until grep -qs '^[1-9]' /proc/fs/nfsd/threads; do sleep 0.2; done`)
	require.Contains(t, exportOptions(s, old), "async")
	sums := inServer(s, old, `cd /nfsshare; chmod 777 .; mkdir tree data; echo kept >kept
		for name in big .hidden data/file tree/a tree/b; do head -c 300000 /dev/urandom >$name; done
		sha256sum kept big .hidden data/file tree/a tree/b`)
	checkSums := "cd /data; sha256sum kept big .hidden data/file tree/a tree/b"

	client := s.Client("client", scenario.OtherNode(old.Spec.NodeName), "data")
	require.Equal(t, sums, client.Run(checkSums))
	journal := startLocker(t, client, "journal")
	t.Logf("under 0.11 the longest step took %s", journal.longestStep())

	require.NoError(t, s.Cluster.Install(t.Context()))
	s.Kubectl("wait", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace,
		`--for=jsonpath={.metadata.annotations.nfsrwx\.io/layout}=root`, "--timeout="+harness.Patience.String())
	s.Await("the daemon to report the server and leave it", func(ctx context.Context) error {
		events, err := s.Cluster.Client.CoreV1().Events(s.Namespace.Name).List(ctx, metav1.ListOptions{FieldSelector: "reason=ServerOutdated"})
		if err == nil && len(events.Items) == 0 {
			return errors.New("there is no event")
		}
		return err
	})
	stall := journal.longestStep()
	t.Logf("during the adoption the longest step took %s", stall)
	// Starting the daemon's pods slows an emulated node, but by less than any restart takes.
	assert.Less(t, stall, 3*time.Second)
	adopted := s.Server(volume)
	require.Equal(t, old.UID, adopted.UID)
	require.Zero(t, adopted.Status.ContainerStatuses[0].RestartCount)

	keepServersOff(t, s, client.Node)
	s.Kubectl("annotate", "pvc/data", "nfsrwx.io/rollout=auto")
	s.Kubectl("wait", "pod", old.Name, "--namespace="+old.Namespace, "--for=delete", "--timeout="+harness.Patience.String())
	rolled := s.Server(volume)
	stall = journal.longestStep()
	t.Logf("the rollout stalled the client for %s", stall)
	assert.Less(t, stall, time.Minute, "the client must not sit out 0.11's grace")
	assert.Equal(t, ourImage, rolled.Spec.Containers[0].Image)
	assert.Contains(t, rolled.Spec.Tolerations, byHand)
	assert.Contains(t, exportOptions(s, rolled), "sync")
	assert.Equal(t, sums, client.Run(checkSums))

	journal.longestStep()
	client.Run("killall locker")
	// This node has not mounted the volume before, so it cannot answer from a cache.
	newcomer := s.Client("newcomer", scenario.OtherNode(client.Node), "data")
	assert.Equal(t, sums, newcomer.Run(checkSums))
	records := strings.Fields(newcomer.Run("cat /data/locked"))
	require.GreaterOrEqual(t, len(records), journal.reported)
	for i, record := range records {
		require.Equal(t, strconv.Itoa(i+1), record)
	}
	t.Logf("all %d records are intact", len(records))

	s.Kubectl("delete", "pod/client", "pod/newcomer", "pvc/data", "--wait=false")
	awaitRemoved(s, volume)
}

//go:embed testdata/openebs-server.sh
var openEBSServer []byte

// loadOpenEBSServer gives the workers a stand-in for 0.11's image. It returns the name of ours, on which that is built.
func loadOpenEBSServer(t *testing.T, s *scenario.Scenario) string {
	t.Helper()
	ours, err := images.Server()
	require.NoError(t, err)
	image := images.Image{Name: legacy.Image, Dir: t.TempDir(), Target: "openebs"}
	dockerfile := fmt.Appendf(nil, "FROM %s AS %s\nCOPY serve /\nENTRYPOINT [\"sh\", \"/serve\"]\n", ours.QualifiedName(), image.Target)
	require.NoError(t, os.WriteFile(filepath.Join(image.Dir, "Dockerfile"), dockerfile, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(image.Dir, "serve"), openEBSServer, 0o600))
	require.NoError(t, s.Cluster.Load(t.Context(), image))
	return ours.Name
}

func newOpenEBSVolume(t *testing.T, s *scenario.Scenario, name string) *harness.Volume {
	t.Helper()
	claim, err := s.Namespace.Claims.Create(t.Context(), harness.NewClaim(name), metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, legacy.Volume{Claim: claim, ServerNamespace: harness.DaemonNamespace}.Create(t.Context(), s.Cluster.Client))
	volume, err := s.Namespace.AwaitBound(t.Context(), name)
	require.NoError(t, err)
	return volume
}

// exportOptions returns the options with which the disk's root is exported to everyone.
func exportOptions(s *scenario.Scenario, server *corev1.Pod) []string {
	return strings.Split(inServer(s, server, `sed -n 's|^/nfsshare\s*\*(||p' /var/lib/nfs/etab`), ",")
}
