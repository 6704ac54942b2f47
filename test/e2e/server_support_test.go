//go:build e2e

package e2e_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// locker is ./locker, running in a client's pod.
type locker struct {
	t      *testing.T
	client *scenario.Client
	// reported counts the steps that longestStep has covered.
	reported int
}

func startLocker(t *testing.T, client *scenario.Client, role string) *locker {
	t.Helper()
	client.Run(client.Install("./test/e2e/locker") + " " + role + " /data/locked >/tmp/locker.log 2>&1 &")
	l := &locker{t: t, client: client}
	l.longestStep()
	return l
}

// longestStep waits for a step that began after the call, and returns the
// longest since the last call. It fails the test if the locker met any error.
func (l *locker) longestStep() time.Duration {
	l.t.Helper()
	log := l.client.Run(`lines=$(wc -l </tmp/locker.log)
		until [ "$(wc -l </tmp/locker.log)" -ge $((lines + 2)) ] || grep -q error /tmp/locker.log; do sleep 0.5; done
		cat /tmp/locker.log`)
	_, failure, failed := strings.Cut(log, "error:")
	require.False(l.t, failed, "%s: %s", l.client.Name, failure)
	var steps []time.Duration
	for _, line := range strings.Fields(log)[l.reported:] {
		step, err := time.ParseDuration(line)
		require.NoError(l.t, err)
		steps = append(steps, step)
	}
	l.reported += len(steps)
	return slices.Max(steps).Round(100 * time.Millisecond)
}

// keepServersOff cordons a node until the test ends.
func keepServersOff(t *testing.T, s *scenario.Scenario, node string) {
	t.Helper()
	t.Cleanup(func() {
		_, err := s.Cluster.Kubectl(context.WithoutCancel(t.Context()), "uncordon", node)
		assert.NoError(t, err)
	})
	s.Kubectl("cordon", node)
}

func inServer(s *scenario.Scenario, server *corev1.Pod, script string) string {
	return s.Kubectl("exec", "--namespace="+server.Namespace, server.Name, "--", "sh", "-ec", script)
}

// backendDevice returns the disk's device, which has one name on every node.
func backendDevice(s *scenario.Scenario, volume *harness.Volume) string {
	disk := s.Kubectl("get", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, "-o=jsonpath={.spec.volumeName}")
	return s.Kubectl("get", "pv", disk, "-o=jsonpath={.spec.local.path}")
}

func serverLabel(volume *harness.Volume) string {
	return "openebs.io/nfs-server=" + volume.ServerName
}

// awaitTermination waits until a pod with the label has failed with a message that holds want.
func awaitTermination(s *scenario.Scenario, label, want string) {
	s.Await("a termination message with "+want, func(ctx context.Context) error {
		pods, err := s.Cluster.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: label})
		if err != nil {
			return err
		}
		var messages []string
		for i := range pods.Items {
			for _, status := range pods.Items[i].Status.ContainerStatuses {
				for _, end := range []*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated} {
					if end != nil && end.ExitCode != 0 {
						messages = append(messages, end.Message)
					}
				}
			}
		}
		if !strings.Contains(strings.Join(messages, "\n"), want) {
			return errors.Errorf("the messages are %q", messages)
		}
		return nil
	})
}
