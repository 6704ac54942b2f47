package ganesha

import (
	"context"
	"io"
	"net"
	"net/netip"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/peers"
)

// relayed is a relay of one port, with a listener in Ganesha's place.
type relayed struct {
	*relay
	front, ganesha *net.TCPListener
	stop           func()
}

func startRelay(t *testing.T, config serverapi.Config, port uint16) relayed {
	t.Helper()
	listen := func() *net.TCPListener {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		require.NoError(t, err)
		t.Cleanup(func() { listener.Close() })
		return listener
	}
	r := relayed{front: listen(), ganesha: listen()}
	g, err := gate.New(config, t.TempDir(), peers.Connected)
	require.NoError(t, err)
	r.relay = &relay{target: r.ganesha.Addr().(*net.TCPAddr).AddrPort(), clients: clientsOf(t, ""), gate: g, proofs: config.Proofs, routes: map[net.Conn]route{}}
	ctx, stop := context.WithCancel(t.Context())
	r.stop = stop
	r.serve(ctx, r.front, port)
	return r
}

func (r relayed) send(t *testing.T, from, text string) net.Conn {
	t.Helper()
	client, err := net.DialTCP("tcp", &net.TCPAddr{IP: net.ParseIP(from)}, r.front.Addr().(*net.TCPAddr))
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	require.NoError(t, client.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(client, text)
	require.NoError(t, err)
	return client
}

func (r relayed) expect(t *testing.T, text string) net.Conn {
	t.Helper()
	passed, err := r.ganesha.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { passed.Close() })
	got := make([]byte, len(text))
	_, err = io.ReadFull(passed, got)
	require.NoError(t, err)
	assert.Equal(t, text, string(got))
	return passed
}

func TestTheRelayHidesTheClientsAddressAndHangsUpWhenClosed(t *testing.T) {
	r := startRelay(t, serverapi.Config{}, serverapi.ProvenPort)
	client := r.send(t, "127.0.0.1", "call")
	passed := r.expect(t, "call")
	assert.Contains(t, passed.RemoteAddr().String(), "127.0.21.1:")

	_, err := io.WriteString(passed, "reply")
	require.NoError(t, err)
	_, err = io.ReadFull(client, make([]byte, len("reply")))
	require.NoError(t, err)
	r.stop()
	r.running.Wait()
	_, err = client.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
}

func TestAConnectionReachesGaneshaOnlyWithItsNodesProof(t *testing.T) {
	r := startRelay(t, serverapi.Config{Proofs: true, Allowed: serverapi.Allowed{Nodes: true}}, serverapi.ProvenPort)
	answer, err := io.ReadAll(r.send(t, "127.0.0.3", "stranger"))
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	assert.Empty(t, answer)

	early := r.send(t, "127.0.0.2", "early node")
	time.Sleep(3 * proofInterval)
	r.gate.Invite(serverapi.Admission{Node: "node1", Address: netip.MustParseAddr("127.0.0.2")})
	_, err = early.Read(make([]byte, 1))
	require.ErrorIs(t, err, syscall.ECONNRESET, "anything on that node could have made it")
	r.send(t, "127.0.0.2", "proven node")
	r.expect(t, "proven node")
	refused, count := r.gate.Refused()
	assert.Equal(t, []netip.Addr{netip.MustParseAddr("127.0.0.3")}, refused)
	assert.EqualValues(t, 1, count)
}

func TestTheDaemonsProbeIsTurnedAwayAndNotReported(t *testing.T) {
	for _, proofs := range []bool{false, true} {
		allowed := serverapi.Allowed{Networks: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}}
		r := startRelay(t, serverapi.Config{Proofs: proofs, Allowed: allowed}, serverapi.NFSPort)
		daemon, err := net.DialTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 96, 1), Port: serverapi.ProbeSourcePort}, r.front.Addr().(*net.TCPAddr))
		require.NoError(t, err)
		require.NoError(t, daemon.SetDeadline(time.Now().Add(30*time.Second)))
		_, err = daemon.Read(make([]byte, 1))
		assert.ErrorIs(t, err, io.EOF)
		require.NoError(t, daemon.SetLinger(0))
		require.NoError(t, daemon.Close())
		_, count := r.gate.Refused()
		assert.Zero(t, count)
	}
}
