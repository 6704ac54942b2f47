//go:build e2e

package e2e_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/backend"
	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func TestAPoolsDiskOnEachKernel(t *testing.T) {
	t.Parallel()
	for _, node := range []string{scenario.Node1, scenario.Node2} {
		t.Run(node, func(t *testing.T) {
			t.Parallel()
			s := scenario.New(t)
			tests := installOn(t, s, node, "test", "-c", "-tags=e2e", "./pkg/server/internal/pool")
			for _, name := range strings.Fields(s.Shell(node, tests+" -test.list=.")) {
				t.Run(name, func(t *testing.T) {
					output, err := s.Cluster.Shell(t.Context(), node, "TMPDIR=/var/tmp unshare --mount "+tests+" -test.run='^"+name+"$' 2>&1 | grep -v '^I[0-9]'")
					assert.NoError(t, err)
					assert.Regexp(t, `PASS\n$`, output)
				})
			}
		})
	}
}

func TestAPoolHoldsEachVolumeToItsSize(t *testing.T) {
	t.Parallel()
	for _, disk := range []struct{ class, node, mode, grown string }{
		// 600Mi is more than the pool's disk has, and the unfenced disks cannot grow.
		{backend.Class, scenario.Node1, "Block", "600"},
		{backend.UnfencedClass, scenario.Node2, "Block", "300"},
		{backend.HostPathClass, scenario.Node2, "Filesystem", "600"},
	} {
		t.Run(disk.class, func(t *testing.T) {
			t.Parallel()
			p := newPooled(t, disk.class, "512Mi", onlyOn(disk.node))
			volume := p.volume("bytes", "4Mi")
			for claim, size := range map[string]string{"inodes": "1Mi", "neighbour": "16Mi"} {
				require.Equal(t, volume.ServerName, p.volume(claim, size).ServerName)
			}
			assert.Equal(t, disk.mode, p.Kubectl("get", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, "-o=jsonpath={.spec.volumeMode}"))
			node := scenario.OtherNode(disk.node)
			root, neighbour := p.asRoot("root", node, "bytes", also("inodes")), startLocker(t, p.Client("neighbour", node, "neighbour"), "hold")

			assert.Equal(t, "4096\n1024\n", root.Run("for unit in -k -i; do df -P $unit /data | awk 'END {print $2}'; done"))
			assert.Contains(t, root.Run("! dd if=/dev/zero of=/data/large bs=1M count=5 conv=fsync 2>&1"), "No space left")
			assert.Equal(t, "255\n", root.Run("cd /also/inodes; for i in $(seq 300); do (: >$i) 2>/dev/null || break; done; ls | wc -l"))
			assert.Contains(t, root.Run("! ln /also/inodes/1 /data/link 2>&1"), "ross-device")
			assert.Equal(t, "large\n", root.Run("cd /data; ls; ! ls ../manifest.json /data/../../trash 2>/dev/null"))
			assert.Regexp(t, `bytes +4Mi +[34][.0-9]*Mi +Serving .* pool-`, plugin(t, p.Scenario, "list"))
			assert.Regexp(t, strings.TrimPrefix(volume.ServerName, "nfs-")+` +\S+ +3 +0 `, plugin(t, p.Scenario, "pools"))

			p.grow("bytes", disk.grown+"Mi")
			root.Run("dd if=/dev/zero of=/data/large bs=1M count=8 conv=fsync 2>/dev/null; [ $(df -Pm /data | awk 'END {print $2}') = " + disk.grown + " ]")
			// The node keeps its connection for the volume that is left.
			p.Kubectl("delete", "pod/root", "pvc/inodes")
			p.Kubectl("wait", "pv/"+volume.PV.Name, "--for=jsonpath={.status.phase}=Bound")
			assertStall(t, "all that", neighbour.longestStep(), failoverStall)
			p.DeleteServer(volume)
			assertStall(t, "the restart", neighbour.longestStep(), failoverStall)
			assert.Equal(t, "8388608\n", inServer(p.Scenario, p.Server(volume), "wc -c <"+volume.Directory+"/large"))

			p.Kubectl("delete", "pod,pvc", "--all")
			awaitRemoved(p.Scenario, volume)
		})
	}
}

// renamer goes round 100 directories, and gives the one file in each the number of the round. So at any instant the numbers fall by 1 at most, once.
const renamer = `round=0; while [ ! -e /tmp/stop ]; do for d in $(seq 100); do mv $d/round-$round $d/round-$((round + 1)); done; round=$((round + 1)); done`

func TestAPooledSnapshotShowsOneInstant(t *testing.T) {
	for _, node := range harness.Nodes() {
		t.Run(node, func(t *testing.T) {
			p := newPooled(t, "", "1Gi", onlyOn(node))
			volume, client := p.volume("data", "100Mi"), scenario.OtherNode(node)
			p.volume("neighbour", "16Mi")
			inServer(p.Scenario, p.Server(volume), "cd "+volume.Directory+`; umask 0; for d in $(seq 100); do mkdir $d; : >$d/round-0; seq 100 | split -l 1 - $d/; done`)
			writer, neighbour := p.Client("writer", client, "data"), startLocker(t, p.Client("neighbour", client, "neighbour"), "hold")
			writer.Run("cd /data; (" + renamer + ") >/tmp/renamer.log 2>&1 &\nuntil [ -e 50/round-1 ] || [ ! -e 50/round-0 ]; do sleep 0.2; done")
			neighbour.longestStep()
			began := time.Now()
			takeSnapshot(t, p.Scenario, "nightly", "data")
			t.Logf("the snapshot of 10,000 files took %s", time.Since(began).Round(100*time.Millisecond))
			assertStall(t, "a neighbour's snapshot", neighbour.longestStep(), failoverStall)
			assert.Empty(t, writer.Run("touch /tmp/stop; cat /tmp/renamer.log"))

			p.Kubectl("delete", "pod/writer", "pvc/data")
			p.Kubectl("wait", "pv/"+volume.PV.Name, "--for=delete", "--timeout="+harness.Patience.String())
			restored := p.volume("restored", "100Mi", from("VolumeSnapshot", "nightly"))
			found := strings.Fields(inServer(p.Scenario, p.Server(restored), "cd "+restored.Directory+`; find -type f | wc -l; for d in $(seq 100); do echo $d/round-*; done | sed 's/[0-9]*.round-//g' | uniq`))
			t.Logf("the files, and the rounds: %v", found)
			require.Equal(t, "10100", found[0])
			require.LessOrEqual(t, len(found[1:]), 2)
			first, _ := strconv.Atoi(found[1])
			assert.Positive(t, first)
			assert.Contains(t, [][]string{{found[1]}, {found[1], strconv.Itoa(first - 1)}}, found[1:])
			assert.Equal(t, "1\n", p.Client("reader", client, "restored").Run("cat /data/7/aa"))
		})
	}
}
