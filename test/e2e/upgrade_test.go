//go:build e2e

package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/images"
	"github.com/nfsrwx/nfsrwx/test/scenario"
	"github.com/nfsrwx/nfsrwx/test/worker"
)

// firstRelease is the commit that stores format 1.
const firstRelease = "2ba475b"

// upgradedVolume is a volume of the first release, with a client that writes.
type upgradedVolume struct {
	claim    string
	volume   *harness.Volume
	server   *corev1.Pod
	workload workload
	outsider outsider
}

// It must not run in parallel with another test, since it replaces the daemon.
func TestAnUpgradeFromTheFirstReleaseUnderWritingClients(t *testing.T) {
	s := scenario.New(t)
	todays, err := images.Server()
	require.NoError(t, err)
	// The first release's kernel server does not start on Linux 6.12.
	upgradeKernel := sync.OnceFunc(func() {
		assert.NoError(t, s.Cluster.ChangeKernel(context.WithoutCancel(t.Context()), scenario.Node1, s.Cluster.Platform.Linux))
	})
	t.Cleanup(upgradeKernel)
	require.NoError(t, s.Cluster.ChangeKernel(t.Context(), scenario.Node1, worker.Linux61))
	oldImage := installFirstRelease(t, s)
	var all []upgradedVolume
	for _, kind := range []struct {
		engine   scenario.Engine
		failover string
	}{{scenario.Kernel, "fast"}, {scenario.Ganesha, "safe"}} {
		s.Engine = kind.engine
		claim := string(kind.engine)
		volume := volumeOnNode1(t, s, claim, kind.failover)
		server := s.Server(volume)
		require.Equal(t, "1", volume.PV.Annotations["nfsrwx.io/format"])
		require.Equal(t, oldImage, server.Spec.Containers[0].Image)
		all = append(all, upgradedVolume{claim, volume, server, startWorkload(t, s.Client(claim, scenario.Node2, claim)), startOutsider(t, s, volume, len(all))})
	}
	for _, v := range all {
		v.workload.longestStep()
	}

	intruders := newIntruders(t)
	for _, v := range all {
		_, err := intruders[0].list(t.Context(), v.volume.Address, nfsPort, v.volume.Path)
		require.NoError(t, err, "the first release's volumes are open")
	}

	require.NoError(t, s.Cluster.Install(t.Context()))
	for _, v := range all {
		s.Kubectl("wait", "pod", v.server.Name, "--namespace="+v.server.Namespace, "--for=delete", "--timeout="+harness.Patience.String())
		assert.Equal(t, todays.Name, s.Server(v.volume).Spec.Containers[0].Image)
		// The holder's next write fails if its lock was lost.
		assertStall(t, v.claim+": the upgrade", v.workload.longestStep(), failoverStall)
		v.workload.verify(s, v.volume)
		awaitEvent(s, v.claim, "stay admitted: "+v.outsider.address+". ")
		v.outsider.stop(t, s)
		assertClosed(t, s, intruders, v.volume)
	}

	for i := range all {
		v := &all[i]
		awaitEvent(s, v.claim, "its Service leads out of the cluster")
		s.Kubectl("patch", "service", v.volume.ServerName, "--namespace="+v.volume.ServerNamespace, `--patch={"spec":{"type":"ClusterIP","externalTrafficPolicy":null}}`)
		v.volume = awaitConversion(t, s, v.claim)
		assertStall(t, v.claim+": the conversion", v.workload.longestStep(), failoverStall)
		assertNeverRestarted(t, s, v.workload.holder.client)
		assertClosed(t, s, append(intruders, nodeAsIntruder(s, scenario.Node1)...), v.volume)
		assertASnapshotHolds(t, s, v.claim, "cat /data/files/1", "1\n")
	}

	upgradeKernel()
	for _, v := range all {
		returnToNode1(t, s, v.volume)
		t.Logf("%s: the node's new kernel stalled the client for %s", v.claim, v.workload.longestStep())
		v.workload.verify(s, v.volume)
	}

	for _, v := range all {
		s.Kubectl("delete", "pod/"+v.claim, "pvc/"+v.claim, "--wait=false")
	}
	for _, v := range all {
		awaitRemoved(s, v.volume)
	}
}

// installFirstRelease replaces today's daemon, from that release's own manifest. It returns the name of its server image.
func installFirstRelease(t *testing.T, s *scenario.Scenario) string {
	t.Helper()
	daemon, server, err := images.OfCommit(t.Context(), firstRelease)
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(daemon.Dir, "deploy/kubectl/nfsrwx.yaml"))
	require.NoError(t, err)
	manifest := string(text)
	for _, image := range []images.Image{daemon, server} {
		require.NoError(t, s.Cluster.Load(t.Context(), image))
		shipped := strings.TrimSuffix(image.Name, firstRelease) + "1.0.0"
		require.Contains(t, manifest, shipped)
		manifest = strings.ReplaceAll(manifest, shipped, image.Name)
	}
	file := filepath.Join(t.TempDir(), "nfsrwx.yaml")
	require.NoError(t, os.WriteFile(file, []byte(manifest), 0o600))

	s.Await("the volumes of earlier tests to go, as the first release refuses to start over a newer format", func(ctx context.Context) error {
		left, err := s.Cluster.Kubectl(ctx, "get", "pv,pvc", "--all-namespaces", "--selector=openebs.io/cas-type=nfs-kernel", "-o=name")
		if err == nil && left != "" {
			return errors.Errorf("delete these, or run make down:\n%s", left)
		}
		return err
	})
	t.Cleanup(func() { assert.NoError(t, s.Cluster.Install(context.WithoutCancel(t.Context()))) })
	require.NoError(t, s.Cluster.Uninstall(t.Context()))
	// The manifest has objects in a namespace of its own, so the test's must not be named.
	_, err = s.Cluster.Kubectl(t.Context(), "apply", "--filename="+file)
	require.NoError(t, err)
	s.Kubectl("rollout", "status", "deployment", harness.DaemonName, "--namespace="+harness.DaemonNamespace, "--timeout="+harness.Patience.String())
	return server.Name
}
