package peers

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConnectedFollowsARealConnection(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
	client, err := net.DialTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 1, 2, 3)}, listener.Addr().(*net.TCPAddr))
	require.NoError(t, err)
	defer client.Close()
	accepted, err := listener.Accept()
	require.NoError(t, err)
	assert.Equal(t, []netip.Addr{netip.MustParseAddr("127.1.2.3")}, Connected(port))
	require.NoError(t, accepted.Close())
	assert.Empty(t, Connected(port))
}
