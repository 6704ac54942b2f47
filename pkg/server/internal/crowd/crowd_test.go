package crowd

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFloodCostsOnlyItsSender(t *testing.T) {
	inner, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	listener := Limit(inner)
	defer listener.Close()
	connect := func(host byte) net.Conn {
		client, err := net.DialTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, host)}, inner.Addr().(*net.TCPAddr))
		require.NoError(t, err)
		t.Cleanup(func() { client.Close() })
		accepted, err := listener.Accept()
		require.NoError(t, err)
		return accepted
	}
	isOpen := func(connection net.Conn) bool { return connection.SetDeadline(time.Time{}) == nil }

	owner := connect(2)
	for range room {
		require.NoError(t, connect(3).Close(), "a closed connection takes no room")
	}
	var open []bool
	var flood []net.Conn
	for range 2 * room {
		flood = append(flood, connect(3))
	}
	for _, connection := range flood {
		open = append(open, isOpen(connection))
	}
	assert.True(t, isOpen(owner))
	assert.NotContains(t, open[:room+1], true)
	assert.NotContains(t, open[room+1:], false)
}
