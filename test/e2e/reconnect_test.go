//go:build e2e

package e2e_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// clientPause is how long Linux waits before it repeats a request that the server is still working on. It renews no lease meanwhile.
const clientPause = 15 * time.Second

// cutDuringARequest freezes $disk until the server has answered a repeated request with "later". The next request learns
// that the callbacks' connection has gone, and the client then sends nothing until the first is through.
const cutDuringARequest = `mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing; cd /sys/kernel/tracing
	trap 'fsfreeze -u $disk; echo 0 >events/nfs4/nfs4_xdr_status/enable' EXIT
	fsfreeze -f $disk; sleep 2; echo >trace; echo 1 >events/nfs4/nfs4_xdr_status/enable
	ss -K '( dport = :20490 )' &>/dev/null
	timeout 30 grep -q -m1 DELAY trace_pipe
	stat -f $mount >/dev/null`

// It ends a node's connections, so it may not run in parallel with another test.
func TestALockOutlastsAConnectionThatBreaksDuringARequest(t *testing.T) {
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := volumeOnNode1(t, s, "data", "auto")
		holder := startLocker(t, s.Client("holder", scenario.Node1, "data"), "hold")
		// nfsd keeps a lapsed client's lock until another asks for it.
		rival := startLocker(t, s.Client("rival", scenario.Node2, "data"), "contend")
		pathOf := func(pod, pv string) string {
			return "$(findmnt -rno TARGET | grep -m1 /pods/" + pod + "/volumes/.*/" + pv + "/mount)"
		}
		disk := s.Kubectl("get", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, "-o=jsonpath={.spec.volumeName}")
		s.Shell(scenario.Node1, "disk="+pathOf(string(s.Server(volume).UID), disk)+" mount="+pathOf(".*", volume.PV.Name)+"; "+cutDuringARequest)
		assert.Greater(t, holder.longestStep(), clientPause, "the client has paused")
		rival.longestStep()
	})
}
