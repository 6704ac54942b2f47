package probe

import (
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheRequestIsACompoundOfRootLookupAndAttributes(t *testing.T) {
	assert.Equal(t, "80000068"+"00000001"+"00000000"+"00000002"+"000186a3"+"00000004"+"00000001"+
		"00000001"+"00000014"+"00000000"+"00000000"+"0000fffe"+"0000fffe"+"00000000"+"00000000"+"00000000"+
		"00000000"+"00000000"+"00000003"+"00000018"+"0000000f"+"00000002"+"70760000"+"00000009"+"00000002"+"00100000"+"00000800",
		hex.EncodeToString(encodeRequest([]string{"pv"})))
}

func record(words ...uint32) []byte {
	return appendWords(appendWords(nil, lastFragment|uint32(4*len(words))), words...)
}

// answering returns a server that answers one request for /pv, and then says nothing more.
func answering(t *testing.T, reply []byte) netip.AddrPort {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	go func() {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		defer connection.Close()
		_, _ = connection.Write(reply)
		_, _ = io.Copy(io.Discard, connection)
	}()
	return netip.MustParseAddrPort(listener.Addr().String())
}

func TestRunAcceptsOnlyTheVolumesDirectory(t *testing.T) {
	p, err := New(netip.AddrPort{}, "/pv", t.TempDir())
	require.NoError(t, err)
	accepted := []uint32{1, 1, 0, 0, 0, 0}
	showing := func(inode uint64) []uint32 {
		return append(slices.Clone(accepted), 0, 0, 3, 24, 0, 15, 0, 9, 0, 2, 1<<20, 1<<11, 16, uint32(inode>>32), uint32(inode), 0, 4096)
	}
	p.server = answering(t, record(showing(p.inode)...))
	require.NoError(t, p.Run(t.Context()))

	for want, reply := range map[string][]byte{
		"not the volume's directory": record(showing(p.inode + 1)...),
		"NFS error 2":                record(append(slices.Clone(accepted), 2, 0, 2, 24, 0, 15, 2)...),
		"RPC status 2":               record(1, 1, 0, 0, 0, 2),
		"denied the call":            record(1, 1, 1, 1, 1),
		"not an RPC reply":           record(7, 7),
		"EOF":                        record(accepted...),
	} {
		p.server = answering(t, reply)
		assert.ErrorContains(t, p.Run(t.Context()), want)
	}
}

func TestRunGivesUpOnASilentServer(t *testing.T) {
	p, err := New(answering(t, nil), "/pv", t.TempDir())
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	require.ErrorContains(t, p.Run(ctx), "timeout")
}
