//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func TestOnlyNodesMayMount(t *testing.T) {
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		open := s.Volume("open")
		volume := s.Volume("data", s.OfClass(map[string]string{"allowedClients": "nodes", "rootSquash": "true"}))
		server := s.Server(volume)
		near, far := s.Client("near", server.Spec.NodeName, "data"), s.Client("far", scenario.OtherNode(server.Spec.NodeName), "data")
		near.Run("echo secret >/data/file")
		assert.Equal(t, "secret\n", far.Run("cat /data/file"))
		owner, err := onNode(s, far, volume, "touch by-root; stat -c %u by-root")
		require.NoError(t, err)
		assert.Equal(t, "65534\n", owner)
		holder := startLocker(t, far, "hold")

		tenant := scenario.New(t)
		intruder := tenant.Client("intruder", far.Node, "", func(pod *corev1.Pod) { pod.Spec.Volumes[0].VolumeSource = pod.Spec.Volumes[1].VolumeSource })
		address := tenant.Kubectl("get", "pod/intruder", "-o=jsonpath={.status.podIP}")
		// The node's NFS client, run in the pod's network, comes from the pod's address.
		// Under the node's own name, the server would take it for that node after a reboot.
		mount := func(ctx context.Context, v *harness.Volume) (string, error) {
			return s.Cluster.Shell(ctx, intruder.Node, fmt.Sprintf(`cd "$(mktemp -d)"; mkdir m
				for network in /run/netns/*; do case $(nsenter --net=$network ip -o address) in *' %s/'*) found=$network; esac; done
				nsenter --net=${found:?} unshare --uts sh -ec 'echo intruder >/proc/sys/kernel/hostname; mount.nfs "%s" m -o nfsvers=4.1,retry=0' 2>&1
				ls m; umount --internal-only m`, address, mountSource(v.PV.Spec.NFS.Server, v.PV.Spec.NFS.Path)))
		}
		_, err = mount(t.Context(), open)
		require.NoError(t, err, "by default anyone may mount")
		_, err = mount(t.Context(), volume)
		require.ErrorContains(t, err, "exit status 32", "mount's code for a mount that failed")
		awaitEvent(s, "data", "the server has refused "+address)

		// The kubelet refreshes a pod's ConfigMaps when the pod changes, and otherwise once a minute.
		follow := func(change string, admitted bool) {
			s.Kubectl("annotate", "node", far.Node, "nfsrwx.io/addresses"+change)
			s.Await(fmt.Sprint("the address to be admitted: ", admitted), func(ctx context.Context) error {
				s.Kubectl("annotate", "--overwrite", "pod", server.Name, "--namespace="+server.Namespace, "example.com/nudge="+time.Now().String())
				if output, err := mount(ctx, volume); (err == nil) != admitted {
					return errors.Errorf("the mount gave %q", output)
				}
				return nil
			})
		}
		follow("="+address, true)
		follow("-", false)
		assert.Less(t, holder.longestStep(), noStall)
		now := s.Server(volume)
		assert.Equal(t, server.UID, now.UID)
		assert.Zero(t, now.Status.ContainerStatuses[0].RestartCount)
	})
}

func TestANodeInAnAllowedNetworkMountsItsOwnServer(t *testing.T) {
	s := scenario.New(t)
	nodes := s.Kubectl("get", "nodes", `-o=jsonpath={..addresses[?(@.type=="InternalIP")].address}`)
	volume := s.Volume("data", s.OfClass(map[string]string{"allowedClients": nodes}))
	assert.Equal(t, "near\n", s.Client("near", s.Server(volume).Spec.NodeName, "data").Run("echo near >/data/file; cat /data/file"))
}
