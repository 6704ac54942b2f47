package watch

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/node/internal/mounts"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/sockets"
)

func TestAConnectionThatAServerOnlyHoldsDoesNotCount(t *testing.T) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	v, start := &volume{Staged: mounts.Staged{Server: listener.Addr().(*net.TCPAddr).AddrPort()}, contact: &contact{}}, time.Now()
	after := func(period time.Duration) link {
		connections, err := sockets.ToPort(v.Server.Port())
		require.NoError(t, err)
		return v.observe(connections, []uint16{v.Server.Port()}, start.Add(period))
	}
	connect := func() net.Conn {
		connection, err := net.DialTCP("tcp4", nil, listener.Addr().(*net.TCPAddr))
		require.NoError(t, err)
		return connection
	}

	first := connect()
	assert.Equal(t, link{unproved: true}, after(0))
	require.NoError(t, first.Close())
	defer connect().Close()
	assert.Equal(t, link{unproved: true}, after(2*trialPeriod), "the next starts afresh")
	assert.Equal(t, link{works: true, unproved: true}, after(4*trialPeriod), "one that lasts was admitted, perhaps before the plugin restarted")
}
