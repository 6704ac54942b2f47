//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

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
	client.Run("mkdir /data/files")
	journal := runLocker(t, client, "journal", "/data/journal")
	work := workload{runLocker(t, client, "hold", "/data/locked"), runLocker(t, client, "create", "/data/files/.first")}
	journal.longestStep()
	work.longestStep()

	// The power cut needs the old server still.
	s.Kubectl("annotate", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, "nfsrwx.io/rollout=manual")
	require.NoError(t, s.Cluster.Install(t.Context()))
	inServer(s, old, `until grep -q '[(,]sync' /var/lib/nfs/etab; do sleep 1; done`)
	assertStall(t, "the adoption", max(journal.longestStep(), work.longestStep()), noStall)
	adopted := s.Server(volume)
	require.Equal(t, old.UID, adopted.UID)
	require.Zero(t, adopted.Status.ContainerStatuses[0].RestartCount)
	require.Contains(t, exportOptions(s, old), "sync")
	assert.Nil(t, adopted.Spec.Tolerations[1].TolerationSeconds)

	// The cut costs the writer its lock.
	work.longestStep()
	cutPower(t, s, old.Spec.NodeName)
	require.NoError(t, s.Cluster.SetPower(t.Context(), old.Spec.NodeName, true))
	work.creator.longestStep()
	count := strconv.Itoa(work.creator.reported)
	assert.Equal(t, client.Run("seq "+count), inServer(s, old, "cd /nfsshare/files; cat $(seq "+count+")"))
	t.Logf("all %s acknowledged files have survived the power cut", count)
	inServer(s, old, `until grep -q '[(,]sync' /var/lib/nfs/etab; do sleep 1; done`)

	// The server does not see a lock on a file that it has delegated. A server of ours may have turned that off.
	s.Shell(old.Spec.NodeName, "echo 1 >/proc/sys/fs/leases-enable")
	reader := runLocker(t, client, "share", "/data/big")
	states := inServer(s, old, "cat /proc/fs/nfsd/clients/*/states")
	require.Contains(t, states, "type: deleg")
	require.NotContains(t, states, "type: lock")
	holder := runLocker(t, client, "hold", "/data/locked-again")
	keepServersOff(t, s, client.Node)
	journal.longestStep()
	s.Kubectl("annotate", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, "nfsrwx.io/rollout-")
	s.Kubectl("wait", "pod", old.Name, "--namespace="+old.Namespace, "--for=delete", "--timeout="+harness.Patience.String())
	rolled := s.Server(volume)
	// The client must not sit out 0.11's grace.
	assertStall(t, "the rollout", max(journal.longestStep(), reader.longestStep(), holder.longestStep()), restartStall)
	assert.Equal(t, 2, strings.Count(inServer(s, rolled, "cat /proc/fs/nfsd/clients/*/states"), "type: lock"), "both were reclaimed")
	assert.Equal(t, ourImage, rolled.Spec.Containers[0].Image)
	assert.Contains(t, rolled.Spec.Tolerations, byHand)
	assert.Contains(t, exportOptions(s, rolled), "sync")
	assert.Equal(t, sums, client.Run(checkSums))

	// A client copies another volume's state over this one's, and the server writes its records again.
	_, err := onNode(s, client, volume, `rm -r .nfsrwx; mkdir -p .nfsrwx; echo '{"version":1,"layout":"root","identity":"another"}' >.nfsrwx/volume.json`)
	require.NoError(t, err)
	inServer(s, rolled, "until ls /nfsshare/.nfsrwx | grep -q clients; do sleep 1; done; sleep 1")
	killServer(s, volume)
	journal.longestStep()
	holder.longestStep()
	reader.longestStep()

	volume = awaitConversion(t, s, "data")
	assertStall(t, "the conversion", max(journal.longestStep(), reader.longestStep(), holder.longestStep()), restartStall)
	assertNeverRestarted(t, s, client)
	assert.Equal(t, 2, strings.Count(inServer(s, s.Server(volume), "cat /proc/fs/nfsd/clients/*/states"), "type: lock"))
	client.Run("killall locker")
	// This node has not mounted the volume before, so it cannot answer from a cache.
	newcomer := s.Client("newcomer", scenario.OtherNode(client.Node), "data")
	assert.Equal(t, sums, newcomer.Run(checkSums))
	records := strings.Fields(newcomer.Run("cat /data/journal"))
	require.GreaterOrEqual(t, len(records), journal.reported)
	for i, record := range records {
		require.Equal(t, strconv.Itoa(i+1), record)
	}
	t.Logf("all %d records are intact", len(records))

	s.Kubectl("uncordon", client.Node)
	assertClosed(t, s, newIntruders(t), volume)
	assertASnapshotHolds(t, s, "data", checkSums, sums)

	s.Kubectl("delete", "pod/client", "pod/newcomer", "pvc/data", "--wait=false")
	awaitRemoved(s, volume)
}

// loadOpenEBSServer gives the workers a stand-in for 0.11's image. It returns the name of ours, on which that is built.
func loadOpenEBSServer(t *testing.T, s *scenario.Scenario) string {
	t.Helper()
	ours, err := images.Server()
	require.NoError(t, err)
	image, err := legacy.StandIn(t.TempDir())
	require.NoError(t, err)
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

// exportOptions returns the options with which the disk's root is exported to clients that may write.
func exportOptions(s *scenario.Scenario, server *corev1.Pod) []string {
	return strings.Split(inServer(s, server, `sed -n 's|^/nfsshare\s.*(rw,||p' /var/lib/nfs/etab`), ",")
}
