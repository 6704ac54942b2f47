//go:build e2e

package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nfsrwx/nfsrwx/test/backend"
	"github.com/nfsrwx/nfsrwx/test/backend/driver"
	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// It cuts a node's power, so it may not run in parallel with another test.
func TestARenameOnBtrfsIsDurableOrTheVolumeIsRefused(t *testing.T) {
	s := scenario.New(t)
	s.Backend = s.CreateClass(backend.NewClass("", driver.Fenced, map[string]string{"csi.storage.k8s.io/fstype": "btrfs"}))
	s.Claim("refused", s.OfClass(map[string]string{}))
	awaitEvent(s, "refused", "the disk has btrfs")
	s.Kubectl("delete", "pvc/refused")

	// A volume that has data already is served.
	volumes := map[string]*harness.Volume{"kernel": volumeOfClassOnNode1(t, s, "kernel", map[string]string{"durability": "async"})}
	s.Kubectl("set", "env", "deployment", volumes["kernel"].ServerName, "--namespace="+harness.DaemonNamespace, "NFSRWX_DURABILITY=sync")
	awaitEvent(s, "kernel", "The server flushes it several times a second")
	s.Engine = scenario.Ganesha
	volumes["ganesha"] = volumeOnNode1(t, s, "ganesha", "auto")

	var clients []*scenario.Client
	for claim, volume := range volumes {
		client := s.Client(claim, scenario.Node2, claim)
		client.Run("cd /data; echo old >f; echo removed >g; sync f g .")
		inServer(s, s.Server(volume), "sync -f /nfsshare")
		clients = append(clients, client)
	}
	for _, client := range clients {
		client.Run("cd /data; echo new >f.tmp; sync f.tmp; mv f.tmp f; rm g; sync .; sleep 1")
	}
	t.Cleanup(func() { spreadDaemon(t) })
	cutPower(t, s, scenario.Node1)
	for claim, volume := range volumes {
		awaitMoveToNode2(s, volume)
		assert.Equal(t, "f\nnew\n", inServer(s, s.Server(volume), "cd /nfsshare/data; ls; cat f"), claim)
	}
}
