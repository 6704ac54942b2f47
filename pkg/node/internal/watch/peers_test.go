package watch

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/node/internal/sockets"
)

func TestAConnectionToAPodIsItsVolumes(t *testing.T) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	connection, err := net.DialTCP("tcp4", nil, listener.Addr().(*net.TCPAddr))
	require.NoError(t, err)
	defer connection.Close()
	listening := listener.Addr().(*net.TCPAddr).AddrPort()
	pod := listening.Addr()
	all, err := sockets.ToPort(listening.Port())
	require.NoError(t, err)

	var p peers
	service := netip.MustParseAddr("127.0.96.1")
	assert.Len(t, p.connectionsOf("first", pod, all), 1, "under NAT the socket has the Service's address")
	assert.Empty(t, p.connectionsOf("first", service, all))
	p.learn("first", pod)
	p.learn("first", netip.MustParseAddr("127.0.244.2"))
	assert.Len(t, p.connectionsOf("first", service, all), 1, "also once the server has moved")
	p.learn("second", pod)
	assert.Empty(t, p.connectionsOf("first", service, all), "another server has the address now")
	p.forget("second")
	assert.Empty(t, p.connectionsOf("second", service, all))
}
