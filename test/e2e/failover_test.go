//go:build e2e

package e2e_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// These tests take nodes away, so none may run in parallel with another.

// The server prefers node1, and returns there whenever it is restarted. Its client is on node2.
func newFastVolume(t *testing.T, s *scenario.Scenario) *harness.Volume {
	t.Helper()
	classes := s.Cluster.Client.StorageV1().StorageClasses()
	_, err := classes.Create(t.Context(), &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: s.Namespace.Name}, Provisioner: "openebs.io/nfsrwx",
		Parameters: map[string]string{"failover": "fast", "serverAffinity": `nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution:
  [{weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [` + scenario.Node1 + `]}]}}]}`},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, classes.Delete(context.WithoutCancel(t.Context()), s.Namespace.Name, metav1.DeleteOptions{}))
	})
	volume := s.Volume("data", func(claim *corev1.PersistentVolumeClaim) { claim.Spec.StorageClassName = &s.Namespace.Name })
	require.Equal(t, scenario.Node1, s.Server(volume).Spec.NodeName)
	return volume
}

func TestFastFailoverAfterAPowerCut(t *testing.T) {
	s := scenario.New(t)
	volume := newFastVolume(t, s)
	client := s.Client("client", scenario.Node2, "data")
	holder := startLocker(t, client, "hold")
	// Each file is acknowledged once it and its directory are synced.
	client.Run(`mkdir /data/files; cd /data/files
		(n=0; until [ -e /tmp/stop ]; do n=$((n + 1)); echo $n >$n; sync $n .; echo $n >/tmp/acknowledged; sleep 1; done; touch /tmp/stopped) >/tmp/files.log 2>&1 &`)
	t.Cleanup(func() {
		assert.NoError(t, s.Cluster.SetPower(context.WithoutCancel(t.Context()), scenario.Node1, true))
	})

	stalls := make([]time.Duration, 5)
	for i := range stalls {
		if s.Server(volume).Spec.NodeName != scenario.Node1 {
			awaitReadmitted(s, scenario.Node1)
			s.DeleteServer(volume)
			require.Equal(t, scenario.Node1, s.Server(volume).Spec.NodeName)
		}
		holder.longestStep()
		leader := s.Kubectl("get", "lease/openebs.io-nfsrwx", "--namespace="+harness.DaemonNamespace, "-o=jsonpath={.spec.holderIdentity}")
		leader, _, _ = strings.Cut(strings.TrimPrefix(leader, "nfsrwx/"), "_")
		leaderNode := s.Kubectl("get", "pod/"+leader, "--namespace="+harness.DaemonNamespace, "-o=jsonpath={.spec.nodeName}")

		require.NoError(t, s.Cluster.SetPower(t.Context(), scenario.Node1, false))
		stalls[i] = holder.longestStep()
		t.Logf("power cut %d, with the daemon's leader on %s, stalled the client for %s", i+1, leaderNode, stalls[i])
		require.Equal(t, scenario.Node2, s.Server(volume).Spec.NodeName)
		require.NoError(t, s.Cluster.SetPower(t.Context(), scenario.Node1, true))
	}

	acknowledged := client.Run("cat /tmp/files.log; touch /tmp/stop; timeout 60 sh -c 'until [ -e /tmp/stopped ]; do sleep 0.2; done'; cat /tmp/acknowledged")
	count, err := strconv.Atoi(strings.TrimSpace(acknowledged))
	require.NoError(t, err)
	// Read on the server, where no client's cache can answer.
	assert.Equal(t, client.Run("seq "+strconv.Itoa(count)), inServer(s, s.Server(volume), "cd /nfsshare/data/files; cat $(seq "+strconv.Itoa(count)+")"))
	t.Logf("%d files were acknowledged", count)
	slices.Sort(stalls)
	assert.LessOrEqual(t, stalls[2], 35*time.Second, "the median stall")
}

func awaitReadmitted(s *scenario.Scenario, name string) {
	s.Await(name+" to take servers again", func(ctx context.Context) error {
		node, err := s.Cluster.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil && (node.Labels["nfsrwx.io/silent"] != "" || len(node.Spec.Taints) > 0) {
			return errors.Errorf("its labels are %v and its taints %v", node.Labels, node.Spec.Taints)
		}
		return err
	})
}

func TestRepairUnderAMountedClient(t *testing.T) {
	s := scenario.New(t)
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
}
