//go:build e2e

package e2e_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func TestServerRestartsStallBrieflyAndKeepLocks(t *testing.T) {
	t.Parallel()
	scenario.WithEachKind(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data", s.OfClass(onlyOn(scenario.Node1)))
		holder := startLocker(t, s.Client("holder", scenario.Node2, "data"), "hold")
		// Pods on one node share an NFS client, which would settle the contest without asking the server.
		contender := startLocker(t, s.Client("contender", scenario.Node1, "data"), "contend")
		holder.longestStep()

		median := map[scenario.Kind]time.Duration{scenario.OfCSI: 8 * time.Second, scenario.NFS: 15 * time.Second}[s.Kind]
		measureStalls(t, "the restart", target{tries: 10, median: median, worst: 25 * time.Second}, func() time.Duration {
			deleted := s.DeleteServer(volume)
			replacement := s.Server(volume)
			require.NotEqual(t, deleted.UID, replacement.UID)
			assert.Less(t, replacement.Status.StartTime.Sub(replacement.CreationTimestamp.Time), 40*time.Second, "the old server must not wait for the contender to unmount")
			contender.longestStep()
			return holder.longestStep()
		})
	})
}

func TestServerRecoversWhenItsProcessesAreKilled(t *testing.T) {
	t.Parallel()
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data", s.OfClass(onlyOn(scenario.Node2)))
		work := startWorkload(t, s.Client("client", scenario.Node1, "data"))

		measureStalls(t, "SIGKILL of the supervisor", target{tries: 3, median: 20 * time.Second}, func() time.Duration {
			killServer(s, volume)
			stall := work.longestStep()
			// The kubelet would delay this pod's next restart.
			s.DeleteServer(volume)
			s.Server(volume)
			work.longestStep()
			return stall
		})

		daemon := map[scenario.Engine]string{scenario.Kernel: "rpc.mountd", scenario.Ganesha: "ganesha.nfsd"}[s.Engine]
		// In the background, since the container's end would fail the command.
		inServer(s, s.Server(volume), `(sleep 1; kill -KILL "$(pidof `+daemon+`)") >/dev/null 2>&1 &`)
		awaitTermination(s, serverLabel(volume), daemon+" was ended by signal 9")
		awaitRestarts(s, volume, 1)
		assertStall(t, "SIGKILL of "+daemon, work.longestStep(), restartStall)
		work.verify(s, volume)
	})
}

func killServer(s *scenario.Scenario, volume *harness.Volume) {
	server := s.Server(volume)
	container := server.Status.ContainerStatuses[0]
	s.Shell(server.Spec.NodeName, "ctr --namespace k8s.io tasks kill --signal KILL "+strings.TrimPrefix(container.ContainerID, "containerd://"))
	awaitRestarts(s, volume, container.RestartCount+1)
}

func awaitRestarts(s *scenario.Scenario, volume *harness.Volume, want int32) {
	s.Await("the container to restart", func(ctx context.Context) error {
		server, err := volume.AwaitServer(ctx)
		if err == nil && server.Status.ContainerStatuses[0].RestartCount != want {
			return errors.Errorf("it has restarted %d times", server.Status.ContainerStatuses[0].RestartCount)
		}
		return err
	})
}

func TestLocksSurviveACrashOnAFullDisk(t *testing.T) {
	t.Parallel()
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data", func(claim *corev1.PersistentVolumeClaim) {
			claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("16Mi")
		})
		// Filled from the server's side, because thousands of files take minutes over emulated NFS.
		fill := func() {
			free := inServer(s, s.Server(volume), `cd /nfsshare/data; mkdir -p -m 777 many; touch big
			made=$(ls many | wc -l); seq $((made + 1)) $((made + $(stat -f -c %d .))) | (cd many; xargs -r touch)
			dd if=/dev/zero bs=1M >>big 2>/dev/null || sync -f .
			dd if=/dev/zero bs=1k >>big 2>/dev/null || stat -f -c '%a %d' .`)
			require.Equal(t, "0 0\n", free, "free blocks and inodes")
		}
		inServer(s, s.Server(volume), "cd /nfsshare/data; seq 100 >locked; chmod 666 locked")
		fill()
		// This client is new to the server when the disk is full already.
		client := s.Client("client", scenario.OtherNode(s.Server(volume).Spec.NodeName), "data")
		holder := startLocker(t, client, "hold")
		for range 2 {
			killServer(s, volume)
			holder.longestStep()
			fill()
		}
		s.DeleteServer(volume)
		s.Server(volume)
		holder.longestStep()

		client.Run("rm /data/big; cd /data/many; seq 50 | xargs rm; echo room >/data/new; sync /data/new")
		assert.Equal(t, "room\n", client.Run("cat /data/new"))
	})
}

// The next server's node may have delegations off, and the client would then forget a lock that it has kept to itself.
func TestAStoppingServerLearnsOfLocksOnDelegatedFiles(t *testing.T) {
	s := scenario.New(t)
	volume := volumeOnNode1(t, s, "data", "auto")
	client := s.Client("reader", scenario.Node2, "data")
	inServer(s, s.Server(volume), "echo text >/nfsshare/data/shared; echo 1 >/proc/sys/fs/leases-enable")
	reader := runLocker(t, client, "share", "/data/shared")
	states := func() string { return inServer(s, s.Server(volume), "cat /proc/fs/nfsd/clients/*/states") }
	require.Contains(t, states(), "type: deleg")
	require.NotContains(t, states(), "type: lock")

	s.DeleteServer(volume)
	s.Server(volume)
	client.Run("touch /data/after")
	reader.longestStep()
	assert.Contains(t, states(), "type: lock")
}
