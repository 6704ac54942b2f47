//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// intruder is a pod of another namespace that speaks NFS itself.
type intruder struct {
	*scenario.Client
	s       *scenario.Scenario
	address string
}

// newIntruders returns one on each node.
func newIntruders(t *testing.T) (all []intruder) {
	t.Helper()
	tenant := scenario.New(t)
	for _, node := range harness.Nodes() {
		pod := tenant.Client(node, node, "", func(pod *corev1.Pod) { pod.Spec.Volumes[0].VolumeSource = pod.Spec.Volumes[1].VolumeSource })
		all = append(all, intruder{pod, tenant, tenant.Kubectl("get", "pod/"+node, "-o=jsonpath={.status.podIP}")})
	}
	return all
}

// list runs the node's NFS client in the pod's network. Under the node's own name, the server would take it for that node after a reboot.
func (i intruder) list(ctx context.Context, server, path string) (string, error) {
	return i.s.Cluster.Shell(ctx, i.Node, fmt.Sprintf(`cd "$(mktemp -d)"; mkdir m
		for network in /run/netns/*; do case $(nsenter --net=$network ip -o address) in *' %s/'*) found=$network; esac; done
		nsenter --net=${found:?} unshare --uts sh -ec 'echo intruder >/proc/sys/kernel/hostname; mount.nfs "%s" m -o nfsvers=4.1,retry=0' 2>&1
		ls m; umount --internal-only m`, i.address, mountSource(server, path)))
}

// assertClosed tries the volume's Service and its server's own address.
func assertClosed(t *testing.T, s *scenario.Scenario, intruders []intruder, volume *harness.Volume) {
	t.Helper()
	for _, i := range intruders {
		for _, server := range []string{volume.Address, s.Server(volume).Status.PodIP} {
			_, err := i.list(t.Context(), server, volume.Path)
			require.ErrorContains(t, err, "exit status 32", "mount's code for a mount that failed, from %s to %s", i.Node, server)
			require.Regexp(t, "Operation not permitted|access denied|No such file", err.Error())
		}
	}
}
