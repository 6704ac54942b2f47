//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// nullCall defines a function that sends RPC's empty request to an address and a port, and counts the bytes of the answer.
const nullCall = `call() { { printf '\200\0\0\50\0\0\0\1\0\0\0\0\0\0\0\2\0\1\206\243\0\0\0\4'; head -c 20 /dev/zero; sleep 2; } | $busybox nc -w 2 $1 $2 2>/dev/null | wc -c || true; }; `

// assertNoProcessGetsIn tries from a node's own network, just after that node's proof.
func assertNoProcessGetsIn(t *testing.T, s *scenario.Scenario, node string, volume *harness.Volume, ports ...string) {
	t.Helper()
	pod := s.Server(volume).Status.PodIP
	for _, port := range ports {
		assert.Equal(t, "0\n0\n", s.Shell(node, "busybox=busybox; "+nullCall+proveAgain(volume.Address, pod)+inAPodsCgroup+
			fmt.Sprintf("call %s %s & call %s %[2]s; wait", volume.Address, port, pod)), "port %s", port)
	}
}

// proveAgain ends the node's connection, and waits for the next. On some kernels ss complains of sockets that it cannot end.
func proveAgain(addresses ...string) string {
	filter := "'( dst [" + strings.Join(addresses, "] or dst [") + "] ) and ( dport = :2049 or dport = :20490 )'"
	return "ss -K " + filter + " &>/dev/null; sleep 1; until [[ $(ss -Ht state established " + filter + ") ]]; do sleep 0.2; done; sleep 1; "
}

const inAPodsCgroup = "mkdir -p /sys/fs/cgroup/stranger; echo $BASHPID >/sys/fs/cgroup/stranger/cgroup.procs; "

// It changes a node's rules, so it may not run in parallel with another test.
func TestWhoeverSharesANodesAddressGetsNothingAfterItsProof(t *testing.T) {
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := volumeOnNode1(t, s, "data", "auto")
		pod := s.Server(volume).Status.PodIP
		holder := startLocker(t, s.Client("owner", scenario.Node2, "data"), "hold")
		tenant := scenario.New(t)
		noVolume := func(pod *corev1.Pod) { pod.Spec.Volumes[0].VolumeSource = pod.Spec.Volumes[1].VolumeSource }
		onHost := tenant.Client("on-host", scenario.Node2, "", noVolume, func(pod *corev1.Pod) { pod.Spec.HostNetwork = true })
		hidden := tenant.Client("hidden", scenario.Node2, "", noVolume)
		address := tenant.Kubectl("get", "pod/hidden", "-o=jsonpath={.status.podIP}")
		rule := iptablesFor(address) + " -t nat %s POSTROUTING -s " + address + " -j MASQUERADE"
		s.Shell(scenario.Node2, fmt.Sprintf(rule, "-I"))
		defer undoLater(t, s, scenario.Node2, fmt.Sprintf(rule, "-D"))()

		// Each goes on trying, so that some tries come before a proof and some after.
		answered := func() (counts []int) {
			strangers := []*scenario.Client{onHost, hidden}
			for _, stranger := range strangers {
				stranger.Run(nullCall + fmt.Sprintf("rm -f /tmp/stop; until test -e /tmp/stop; do call %s %s & call %s %[2]s; wait; done >/tmp/answers 2>&1 &", volume.Address, provenPort, pod))
			}
			s.Shell(scenario.Node2, proveAgain(volume.Address, pod)+"sleep 10")
			for _, stranger := range strangers {
				answers := strings.Fields(stranger.InScratch("touch stop; sleep 5; cat answers"))
				require.NotEmpty(t, answers)
				counts = append(counts, len(slices.DeleteFunc(answers, func(bytes string) bool { return bytes == "0" })))
			}
			return counts
		}
		assert.Equal(t, []int{0, 0}, answered())
		holder.longestStep()

		s.Shell(scenario.Node2, "nft delete table inet nfsrwx")
		defer restartNodePlugins(s)
		assert.NotContains(t, answered(), 0, "without the node's rules both get in")
	})
}

// It takes a node's plugin away, so it may not run in parallel with another test.
func TestALockOutlastsARestartWhileItsNodesPluginIsAway(t *testing.T) {
	underOneFault(t, eachKind[:2], func(t *testing.T, s *scenario.Scenario, volumes inUse) {
		s.Shell(scenario.Node2, "pkill -STOP -x nfs-node")
		bringBack := undoLater(t, s, scenario.Node2, "pkill -CONT -x nfs-node")
		for _, v := range volumes {
			s.DeleteServer(v.volume)
		}
		for _, v := range volumes {
			s.Server(v.volume)
		}
		started := time.Now()
		for _, v := range volumes {
			claim := v.work.holder.client.Name
			awaitEvent(s, claim, "the pods on node node2 wait for the volume, because the node plugin")
			s.Await("the claim's state", func(context.Context) error {
				if list := plugin(t, s, "list"); !regexp.MustCompile(claim + ` .* PluginMissing`).MatchString(list) {
					return errors.New(list)
				}
				return nil
			})
		}
		// Twice the grace period.
		time.Sleep(time.Until(started.Add(time.Minute)))
		bringBack()
		t.Logf("the clients stalled for %s", volumes.longestStep())
		volumes.verify(s)
		s.Await("the claims to say Serving", func(context.Context) error {
			if list := plugin(t, s, "list"); strings.Count(list, "Serving") != len(volumes) {
				return errors.New(list)
			}
			return nil
		})
	})
}
