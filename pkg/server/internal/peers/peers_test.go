package peers

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConnectedFollowsARealConnection(t *testing.T) {
	listener, err := net.ListenTCP("tcp", nil)
	require.NoError(t, err)
	defer listener.Close()
	port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
	assert.True(t, Listening(port))
	address := netip.MustParseAddr("127.1.2.3")
	client, err := net.DialTCP("tcp", &net.TCPAddr{IP: address.AsSlice()}, net.TCPAddrFromAddrPort(netip.AddrPortFrom(address.Next(), port)))
	require.NoError(t, err)
	defer client.Close()
	accepted, err := listener.Accept()
	require.NoError(t, err)
	assert.Equal(t, []netip.Addr{address}, Connected(port), "through a socket of both families")
	assert.Equal(t, []netip.Addr{address.Next()}, Connected(client.LocalAddr().(*net.TCPAddr).AddrPort().Port()))
	require.NoError(t, accepted.Close())
	assert.Empty(t, Connected(port))
}
