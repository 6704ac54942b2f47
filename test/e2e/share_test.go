//go:build e2e

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func TestPodsOnTwoNodesShareAVolume(t *testing.T) {
	s := scenario.New(t)
	volume := s.Volume("data")
	first := s.Client("first", scenario.Node1, "data")
	second := s.Client("second", scenario.Node2, "data")

	source := volume.PV.Spec.NFS
	assert.Contains(t, second.Run("cat /proc/mounts"), source.Server+":"+source.Path+" /data nfs4 rw,")
	assert.Empty(t, first.Run("ls -A /data"), "a new volume shows neither lost+found nor the server's state")

	written := first.Run("head -c 1048576 /dev/urandom | tee /data/file | sha256sum")
	assert.Equal(t, written, second.Run("sha256sum </data/file"))
	assert.Equal(t, fmt.Sprintln(harness.ClientUID), second.Run("stat -c %u /data/file"))

	second.Run("printf reply >>/data/file")
	assert.Equal(t, "reply", first.Run("tail -c 5 /data/file"))

	claimEvents := func(kind string) string {
		return s.Kubectl("get", "events", "-o=jsonpath={.items[*].message}",
			"--field-selector=involvedObject.kind=PersistentVolumeClaim,type="+kind)
	}
	assert.NotEmpty(t, claimEvents("Normal"))
	assert.Empty(t, claimEvents("Warning"))
}

func TestTheDaemonsReplicasAreOnDifferentNodes(t *testing.T) {
	nodes := scenario.New(t).Kubectl("get", "pods", "-n", harness.DaemonNamespace,
		"--selector=name="+harness.DaemonName, "-o=jsonpath={.items[*].spec.nodeName}")
	assert.ElementsMatch(t, harness.Nodes(), strings.Fields(nodes))
}
