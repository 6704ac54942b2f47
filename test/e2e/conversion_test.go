//go:build e2e

package e2e_test

import (
	"context"
	"strings"
	"testing"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// awaitConversion returns the volume once its server has been restarted for the kind csi.
func awaitConversion(t *testing.T, s *scenario.Scenario, claim string) (volume *harness.Volume) {
	t.Helper()
	s.Await("the daemon to convert "+claim, func(ctx context.Context) (err error) {
		if volume, err = s.Namespace.AwaitBound(ctx, claim); err == nil && volume.PV.Spec.CSI == nil {
			return errors.New("the PV is of kind nfs")
		}
		return err
	})
	s.Await("the server of "+claim+" to restart", func(context.Context) error {
		if s.Server(volume).Annotations["nfsrwx.io/kind"] == "" {
			return errors.New("it has not")
		}
		return nil
	})
	return volume
}

func assertNeverRestarted(t *testing.T, s *scenario.Scenario, client *scenario.Client) {
	t.Helper()
	assert.Equal(t, "0", s.Kubectl("get", "pod", client.Name, "-o=jsonpath={..restartCount}"))
}

func assertASnapshotHolds(t *testing.T, s *scenario.Scenario, claim, script, want string) {
	t.Helper()
	takeSnapshot(t, s, "of-"+claim, claim)
	s.Claim("restored", from("VolumeSnapshot", "of-"+claim))
	assert.Equal(t, want, s.Client("restored", scenario.Node1, "restored").Run(script))
	s.Kubectl("delete", "pod/restored", "pvc/restored", "volumesnapshot/of-"+claim, "--wait=false")
}

// mountsOfPod counts the volume's mounts of one kind that the kubelet has for a pod.
func mountsOfPod(s *scenario.Scenario, client *scenario.Client, kind string) string {
	return s.Shell(client.Node, "grep -c /pods/"+s.Kubectl("get", "pod", client.Name, "-o=jsonpath={.metadata.uid}")+"/volumes/kubernetes.io~"+kind+"/ /proc/mounts || true")
}

// restartKubelet returns once the new one has been through its volumes.
func restartKubelet(s *scenario.Scenario, node string) {
	s.Shell(node, `starts() { grep -ac 'Reconciler: start to sync state' /var/log/kubelet.log; }; before=$(starts)
		kill $(pgrep -x kubelet); until [[ $(starts) -gt $before ]]; do sleep 1; done; sleep 15`)
}

// It restarts a kubelet, so it may not run in parallel with another test.
func TestAVolumeIsConvertedUnderItsPods(t *testing.T) {
	s := scenario.New(t)
	s.Kind = scenario.NFS
	var all inUse
	for _, s.Engine = range scenario.Engines {
		claim := string(s.Engine)
		volume := volumeOnNode1(t, s, claim, "auto")
		client := s.Client(claim, scenario.Node2, claim, withFSGroup(2000))
		all = append(all, usedVolume{volume, startWorkload(t, client)})
		// The daemon left it alone, as it had been converted by hand.
		s.Kubectl("annotate", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, "nfsrwx.io/autoConvert-")
	}
	for i, engine := range scenario.Engines {
		all[i].volume = awaitConversion(t, s, string(engine))
		awaitAccess(t, s, string(engine), "Admitted", func(items string) bool { return strings.Contains(items, "also on port 2049") })
	}
	assertStall(t, "the conversion", all.longestStep(), restartStall)
	assert.NotContains(t, s.Kubectl("events"), "ClientsKept", "no address is admitted for good")
	assert.Regexp(t, `node node2 has a mount from before the conversion.*: ganesha\n`, plugin(t, s, "doctor"))

	// From here on only the containers have the old mounts.
	restartKubelet(s, scenario.Node2)
	restartNodePlugins(s)
	for _, v := range all {
		client := v.work.holder.client
		assert.Equal(t, "0\n1\n", mountsOfPod(s, client, "nfs")+mountsOfPod(s, client, "csi"))
		assert.NotContains(t, s.Shell(client.Node, "grep "+v.volume.PV.Name+"/mount /proc/mounts"), "port="+provenPort, "the node has one client")
		assert.Equal(t, "777\n", client.Run("stat -c %a /data"), "its fsGroup does not apply under it")
		s.Client("second-"+client.Name, scenario.Node2, client.Name).Run("ls /data/locked")
		s.DeleteServer(v.volume)
	}
	for _, v := range all {
		assertNoProcessGetsIn(t, s, scenario.Node2, v.volume, nfsPort, provenPort)
		assertClosed(t, s, nodeAsIntruder(s, scenario.Node1), v.volume)
		assertNeverRestarted(t, s, v.work.holder.client)
	}
	assertStall(t, "a restart on the old way", all.longestStep(), restartStall)
	all.verify(s)

	s.Kubectl("delete", "pods", "--all")
	for _, v := range all {
		awaitAdmitted(t, s, v.work.holder.client.Name)
		s.Client("later-"+v.work.holder.client.Name, scenario.Node2, v.work.holder.client.Name).Run("ls /data/locked")
	}
	assert.NotContains(t, plugin(t, s, "doctor"), "from before the conversion")
	assert.NotContains(t, s.Shell(scenario.Node2, "cat /proc/fs/nfsfs/servers"), " 801 ")
}
