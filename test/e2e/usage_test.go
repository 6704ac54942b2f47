//go:build e2e

package e2e_test

import (
	"encoding/json"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func TestAServerReportsItsUsage(t *testing.T) {
	t.Parallel()
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data", func(claim *corev1.PersistentVolumeClaim) {
			claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("16Mi")
		})
		server := s.Server(volume)
		client := s.Client("client", scenario.OtherNode(server.Spec.NodeName), "data")
		free, err := strconv.Atoi(strings.Fields(client.Run("df -Pk /data | tail -n 1"))[3])
		require.NoError(t, err)
		// Not all of it: the file's own metadata needs room too.
		written := free * 93 / 100
		client.Run(fmt.Sprintf("dd if=/dev/zero of=/data/file bs=1k count=%d conv=fsync", written))

		var status struct {
			BytesUsed, BytesFree, InodesUsed, BytesWritten, Clients int
			InGrace                                                 bool
		}
		ticket := s.Kubectl("get", "secret/nfsrwx-usage-ticket", "--namespace="+server.Namespace, "-o=go-template={{.data.ticket|base64decode}}")
		host := net.JoinHostPort(server.Status.PodIP, "9501")
		require.NoError(t, json.Unmarshal([]byte(client.Run("wget -qO- --header 'Nfsrwx-Ticket: "+ticket+"' http://"+host+"/status")), &status))
		assert.GreaterOrEqual(t, status.BytesUsed, written<<10)
		assert.LessOrEqual(t, status.BytesFree, (free-written)<<10)
		assert.Positive(t, status.InodesUsed)
		assert.InEpsilon(t, written<<10, status.BytesWritten, 0.1)
		assert.Equal(t, 1, status.Clients)
		assert.False(t, status.InGrace)
		awaitEvent(s, "data", "more than 90% of its space")
	})
}
