//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// A server removed before its last client has unmounted hangs that client's node until it reboots.
func TestDeletingPodAndClaimTogetherLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]metav1.DeleteOptions{
		"gracefully": {},
		"by force":   {GracePeriodSeconds: new(int64(0))},
	} {
		t.Run(name, func(t *testing.T) {
			scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
				volume := s.Volume("data")
				client := s.Client("client", scenario.OtherNode(s.Server(volume).Spec.NodeName), "data")
				// An open file with unflushed data makes the unmount need the server.
				client.Run("exec 3>/data/file; echo unflushed >&3; sleep 3600 >/dev/null 2>&1 &")
				require.ErrorIs(t, checkUnmounted(t.Context(), s, volume), errStillMounted)

				require.NoError(t, s.Namespace.Claims.Delete(t.Context(), "data", metav1.DeleteOptions{}))
				require.NoError(t, s.Namespace.Pods.Delete(t.Context(), client.Name, options))

				awaitRemoved(s, volume)
				require.NoError(t, checkUnmounted(t.Context(), s, volume))
			})
		})
	}
}

func TestADeleteWaitsForAClientWithNoPod(t *testing.T) {
	t.Parallel()
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data", openToAll(s))
		node, directory := s.Server(volume).Spec.NodeName, "/tmp/"+s.Namespace.Name
		s.Shell(node, fmt.Sprintf("mkdir %s; mount.nfs '%s' %[1]s -o nfsvers=4.1", directory, mountSource(volume.Address, volume.Path)))
		s.Kubectl("delete", "pvc/data")

		want := "have unmounted: " + s.Server(volume).Status.HostIP
		s.Await("an event that names the client", func(ctx context.Context) error {
			events, err := s.Cluster.Kubectl(ctx, "events", "--for=pv/"+volume.PV.Name)
			if err == nil && !strings.Contains(events, want) {
				return errors.Errorf("the events are:\n%s", events)
			}
			return err
		})
		s.Shell(node, fmt.Sprintf("sleep 10; echo served >%s/file; umount --internal-only %[1]s", directory))
		awaitRemoved(s, volume)
		require.NoError(t, checkUnmounted(t.Context(), s, volume))
	})
}

var errStillMounted = errors.New("the volume is still mounted")

func checkUnmounted(ctx context.Context, s *scenario.Scenario, volume *harness.Volume) error {
	server := volume.Address
	for _, node := range harness.Nodes() {
		// A hung unmount has already left the mount table, but the NFS client still lists its server, in hex.
		mounts, err := s.Cluster.Shell(ctx, node, "cat /proc/mounts; [[ ! -e /proc/fs/nfsfs/volumes ]] || cat /proc/fs/nfsfs/volumes")
		if err != nil {
			return err
		}
		for line := range strings.Lines(mounts) {
			if strings.HasPrefix(line, mountSource(server, "")) || strings.Contains(line, fmt.Sprintf(" %x ", netip.MustParseAddr(server).AsSlice())) {
				return errors.Wrapf(errStillMounted, "%s lists %q", node, line)
			}
		}
	}
	return nil
}

// awaitRemoved waits until the PV, the three objects behind it and the backend's own PV are all gone.
func awaitRemoved(s *scenario.Scenario, volume *harness.Volume) {
	s.Await("the volume's objects to be deleted", func(ctx context.Context) error {
		objects, err := s.Cluster.Kubectl(ctx, "get", "pv,pvc,deployments,services,pods", "-n", volume.ServerNamespace)
		if err != nil {
			return err
		}
		if strings.Contains(objects, volume.PV.Name) || strings.Contains(objects, volume.ServerName) {
			return errors.Errorf("some of %s's remain:\n%s", volume.PV.Name, objects)
		}
		return nil
	})
}
