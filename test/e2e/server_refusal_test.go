//go:build e2e

package e2e_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func TestServerRefusesADiskThatIsTakenOrReplaced(t *testing.T) {
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data")
		server := s.Server(volume)
		node := server.Spec.NodeName
		keepServersOff(t, s, scenario.OtherNode(node))
		onDisk := func(script string) string {
			return s.Shell(node, `cd "$(findmnt -n -f -o TARGET -S `+backendDevice(s, volume)+`)"; `+script)
		}

		// Its node is set already, so it bypasses the scheduler and the anti-affinity.
		second := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "second-" + s.Namespace.Name, Labels: map[string]string{"second": s.Namespace.Name}},
			Spec:       *server.Spec.DeepCopy(),
		}
		second.Spec.RestartPolicy, second.Spec.Affinity = corev1.RestartPolicyNever, nil
		pods := s.Cluster.Client.CoreV1().Pods(server.Namespace)
		_, err := pods.Create(t.Context(), second, metav1.CreateOptions{})
		require.NoError(t, err)
		t.Cleanup(func() {
			assert.NoError(t, pods.Delete(context.WithoutCancel(t.Context()), second.Name, metav1.DeleteOptions{}))
		})
		awaitTermination(s, "second="+s.Namespace.Name, "another server holds this disk")
		assert.Zero(t, s.Server(volume).Status.ContainerStatuses[0].RestartCount, "the first server goes on")

		const foreign = "00000000-0000-4000-8000-000000000000"
		onDisk(`sed -i -E 's/[-0-9a-f]{36}/` + foreign + `/' .nfsrwx/volume.json`)
		s.DeleteServer(volume)
		awaitTermination(s, serverLabel(volume), `belongs to volume "`+foreign)

		onDisk("rm -r .nfsrwx data")
		s.Kubectl("delete", "pod", "--namespace="+server.Namespace, "--selector="+serverLabel(volume))
		awaitTermination(s, serverLabel(volume), "a blank disk is never served")
		assert.Equal(t, "lost+found\n", onDisk("ls -A"))
	})
}

func TestServerSaysThatItsNodeLacksNfsd(t *testing.T) {
	s := scenario.New(t)
	keepServersOff(t, s, scenario.Node2)
	module := strings.TrimSpace(s.Shell(scenario.Node1, "modinfo --filename nfsd"))
	restore := "[[ -e " + module + " ]] || mv " + module + ".away " + module
	t.Cleanup(func() {
		_, err := s.Cluster.Shell(context.WithoutCancel(t.Context()), scenario.Node1, restore)
		assert.NoError(t, err)
	})
	s.Shell(scenario.Node1, "mv "+module+" "+module+".away")
	s.Await("earlier tests' servers to let go of nfsd", func(ctx context.Context) error {
		_, err := s.Cluster.Shell(ctx, scenario.Node1, "[[ ! -e /sys/module/nfsd ]] || rmmod nfsd")
		return err
	})

	s.Claim("data")
	awaitEvent(s, "data", "this node's kernel has no nfsd")

	unprivileged := s.Server(s.Volume("ganesha", s.OfClass(map[string]string{"serverType": "ganesha"})))
	assert.Equal(t, scenario.Node1, unprivileged.Spec.NodeName, "the other engine needs no nfsd")
	// CHOWN, DAC_OVERRIDE, DAC_READ_SEARCH, FOWNER, FSETID, SETGID and SETUID.
	assert.Equal(t, "CapBnd:\t00000000000000df\n", inServer(s, unprivileged, "grep CapBnd /proc/1/status"))

	s.Shell(scenario.Node1, restore)
	_, err := s.Namespace.AwaitBound(t.Context(), "data")
	require.NoError(t, err)
}
