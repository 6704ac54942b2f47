package sockets

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAConnectionIsListedWithItsPeer(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	server := netip.MustParseAddrPort(listener.Addr().String())
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.String())
	require.NoError(t, err)
	defer conn.Close()

	found, err := ToPort(server.Port())
	require.NoError(t, err)
	require.Len(t, found, 1)
	assert.Equal(t, server, found[0].Peer())
	assert.True(t, found[0].Works())

	assert.NoError(t, Dial(t.Context(), server))
	require.NoError(t, listener.Close())
	assert.Error(t, Dial(t.Context(), server))
}
