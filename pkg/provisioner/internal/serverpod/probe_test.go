package serverpod

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

func TestAServerIsAliveIfAnyOfItsPortsAnswers(t *testing.T) {
	pod := &corev1.Pod{Status: corev1.PodStatus{PodIP: "127.0.95.1"}}
	assert.Equal(t, Refused, Probe(t.Context(), pod))
	for _, port := range []int{2049, 9501, 9502} {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(pod.Status.PodIP), Port: port})
		require.NoError(t, err)
		assert.Equal(t, Accepted, Probe(t.Context(), pod), port)
		require.NoError(t, listener.Close())
	}
}

func TestEveryProbeOfAnNFSPortIsMarked(t *testing.T) {
	for _, address := range []string{"127.0.95.2", "127.0.95.3"} {
		t.Run(address, func(t *testing.T) {
			t.Parallel()
			listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(address), Port: serverapi.NFSPort})
			require.NoError(t, err)
			defer listener.Close()
			for range 20 {
				require.Equal(t, Accepted, Probe(t.Context(), &corev1.Pod{Status: corev1.PodStatus{PodIP: address}}))
				connection, err := listener.Accept()
				require.NoError(t, err)
				defer connection.Close()
				assert.Equal(t, serverapi.ProbeSourcePort, connection.RemoteAddr().(*net.TCPAddr).Port)
			}
		})
	}
}
