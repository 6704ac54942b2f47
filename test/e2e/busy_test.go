//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

const spin = "while :; do :; done"

// fillProcessors starves the control plane and the workers on the host, and the pods on each worker, until the result is called.
func fillProcessors(t *testing.T, s *scenario.Scenario) (stop func()) {
	t.Helper()
	for _, node := range harness.Nodes() {
		s.Client("hog-"+node, node, "", func(pod *corev1.Pod) {
			hog := &pod.Spec.Containers[0]
			pod.Spec.Volumes, hog.VolumeMounts, hog.Command = nil, nil, []string{"sh", "-c", "trap exit TERM; " + spin}
			hog.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("400m")}
		})
	}
	ctx, stop := context.WithCancel(t.Context())
	for range runtime.NumCPU() {
		cmd := exec.CommandContext(ctx, "sh", "-c", spin)
		// The scheduler may share time out by session first.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
		_, err := proc.Start(cmd, filepath.Join(t.TempDir(), "log"))
		require.NoError(t, err)
	}
	return stop
}

// restarts returns how often the container of each pod in the daemon's namespace has restarted.
func restarts(t *testing.T, s *scenario.Scenario) map[string]int32 {
	t.Helper()
	pods, err := s.Cluster.Client.CoreV1().Pods(harness.DaemonNamespace).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	counts := map[string]int32{}
	for i := range pods.Items {
		counts[pods.Items[i].Name] = pods.Items[i].Status.ContainerStatuses[0].RestartCount
	}
	return counts
}

// It slows everything down, so it may not run in parallel with another test.
func TestABusyClusterKeepsItsLeaderAndItsServers(t *testing.T) {
	s := scenario.New(t)
	awaitNoServers(s)
	spreadDaemon(t)
	all := startUndisturbed(t, s, "auto")
	before, period := restarts(t, s), 3*time.Minute
	if soaking {
		period = 10 * time.Minute
	}

	stop := fillProcessors(t, s)
	var version string
	var longest time.Duration
	var holders []string
	for start, renewed := time.Now(), time.Now(); time.Since(start) < period; time.Sleep(time.Second) {
		lease, err := s.Cluster.Client.CoordinationV1().Leases(harness.DaemonNamespace).Get(t.Context(), "openebs.io-nfsrwx", metav1.GetOptions{})
		require.NoError(t, err)
		if longest = max(longest, time.Since(renewed)); lease.ResourceVersion != version {
			version, renewed, holders = lease.ResourceVersion, time.Now(), append(holders, fmt.Sprint(*lease.Spec.HolderIdentity, *lease.Spec.LeaseTransitions))
		}
	}
	// An emulated daemon now has a small part of the processor time that it requests, which is enough for its lock and for no work.
	stop()
	// A leader that only renews its lock is none.
	s.Claim("late", func(claim *corev1.PersistentVolumeClaim) {
		claim.Annotations = map[string]string{"cas.openebs.io/config": "[{name: LeaseTime, value: soon}]"}
	})
	awaitEvent(s, "late", "soon")

	t.Logf("in %s the lock went unrenewed for at most %s", period, longest.Round(time.Second))
	assert.Len(t, slices.Compact(holders), 1, "the lock's holders")
	assert.Less(t, longest, time.Minute)
	assert.Equal(t, before, restarts(t, s))
	for _, u := range all {
		assertStall(t, u.name+": the load", u.holder.longestStep(), busyStall)
	}
}
