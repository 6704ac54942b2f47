//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/nfsrwx/nfsrwx/test/figure"
	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

const (
	serverStarts = 5
	// serverIdleTime takes in every kind of probe.
	serverIdleTime = 20 * time.Second
)

var servingLine = regexp.MustCompile(`(?m)^(\S+) .*"Serving"`)

// BenchmarkServer restarts a server five times. It measures the memory of all the pod's processes once it is idle,
// and the time from a working export to Ready, which is mostly the wait for the kubelet's next probe.
func BenchmarkServer(b *testing.B) {
	var lines [][]string
	for _, engine := range scenario.Engines {
		s := scenario.New(b)
		s.Engine = engine
		volume := s.Volume("data")
		var delays, sizes []float64
		for range serverStarts {
			server, ready := restartAndWatch(b, s, volume)
			delays = append(delays, ready.Sub(servingSince(b, s, server)).Seconds())
			<-time.After(serverIdleTime)
			sizes = append(sizes, float64(residentKiB(b, s, server))/1024)
		}
		lines = append(lines, []string{
			string(engine),
			figure.Spread(sizes, func(size float64) string { return fmt.Sprintf("%.1f", size) }),
			figure.Spread(delays, func(delay float64) string { return fmt.Sprintf("%.2f", delay) }),
		})
	}
	fmt.Print("\n", figure.Table([]string{"Engine", "Resident when idle, MiB", "From the export working to Ready, s"}, lines))
}

// restartAndWatch returns the next server pod, and when the API server showed it Ready. The pod's own record is cut to the second.
func restartAndWatch(b *testing.B, s *scenario.Scenario, volume *harness.Volume) (*corev1.Pod, time.Time) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), harness.Patience)
	defer cancel()
	old := s.DeleteServer(volume)
	// The API server may end a bare watch at any time.
	pods := cache.NewFilteredListWatchFromClient(s.Cluster.Client.CoreV1().RESTClient(), "pods", volume.ServerNamespace, func(options *metav1.ListOptions) {
		options.LabelSelector = serverLabel(volume)
	})
	var ready time.Time
	event, err := watchtools.UntilWithSync(ctx, pods, &corev1.Pod{}, nil, func(event watch.Event) (bool, error) {
		ready = time.Now()
		pod, ok := event.Object.(*corev1.Pod)
		return ok && pod.UID != old.UID && harness.IsReady(pod), nil
	})
	require.NoError(b, err, "no new server became ready")
	return event.Object.(*corev1.Pod), ready
}

// servingSince returns, by this machine's clock, when a server logged that its export had answered.
func servingSince(b *testing.B, s *scenario.Scenario, server *corev1.Pod) time.Time {
	b.Helper()
	line := servingLine.FindStringSubmatch(s.Kubectl("logs", "--timestamps", "--namespace="+server.Namespace, server.Name))
	require.NotNil(b, line)
	logged, err := time.Parse(time.RFC3339Nano, line[1])
	require.NoError(b, err)

	// The quickest of several readings of the node's clock is the most exact.
	quickest, offset := time.Hour, time.Duration(0)
	for range 5 {
		asked := time.Now()
		microseconds, err := strconv.ParseInt(strings.TrimSpace(s.Shell(server.Spec.NodeName, "echo ${EPOCHREALTIME/./}")), 10, 64)
		require.NoError(b, err)
		if took := time.Since(asked); took < quickest {
			quickest, offset = took, asked.Add(took/2).Sub(time.UnixMicro(microseconds))
		}
	}
	b.Logf("the node's clock is known to within %s", quickest/2)
	return logged.Add(offset)
}
