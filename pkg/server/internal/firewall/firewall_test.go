package firewall

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// silence is how long a dropped packet is waited for. An answer on loopback gets the whole guard.
const silence, guard = 200 * time.Millisecond, time.Minute

// TestMain runs the tests again in a network of their own, which needs no root.
func TestMain(m *testing.M) {
	const inside = "NFSRWX_TEST_OWN_NETWORK"
	if os.Getenv(inside) != "" {
		os.Exit(m.Run())
	}
	command := exec.Command(os.Args[0], os.Args[1:]...) //nolint:noctx // The tests' own time limit applies.
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), inside+"=1"), os.Stdout, os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNET, UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
	}
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "run the tests in a user and network namespace:", err)
		os.Exit(1)
	}
}

// startServer echoes on both NFS ports.
func startServer(t *testing.T) {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	require.NoError(t, err)
	defer unix.Close(socket)
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	require.NoError(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
	for _, port := range []int{serverapi.NFSPort, serverapi.ProvenPort} {
		listener, err := net.ListenTCP("tcp6", &net.TCPAddr{Port: port})
		require.NoError(t, err)
		listener4, err := net.ListenTCP("tcp4", &net.TCPAddr{Port: port})
		require.NoError(t, err)
		for _, l := range []net.Listener{listener, listener4} {
			t.Cleanup(func() { l.Close() })
			go func() {
				for connection, err := l.Accept(); err == nil; connection, err = l.Accept() {
					go func() { _, _ = io.Copy(connection, connection) }()
				}
			}()
		}
	}
}

// dial connects from an address of loopback to itself.
func dial(t *testing.T, from netip.Addr, port uint16, patience time.Duration) (net.Conn, error) {
	t.Helper()
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: from.AsSlice()}, Timeout: patience}
	return dialer.DialContext(t.Context(), "tcp", netip.AddrPortFrom(from, port).String())
}

func assertTurnedAway(t *testing.T, from netip.Addr, port uint16) {
	t.Helper()
	if port == serverapi.NFSPort {
		_, err := dial(t, from, port, guard)
		assert.ErrorIs(t, err, unix.ECONNREFUSED, from)
		return
	}
	_, err := dial(t, from, port, silence)
	assert.True(t, os.IsTimeout(err), "%s to port %d: %v", from, port, err)
}

func echo(connection net.Conn, patience time.Duration) error {
	_ = connection.SetDeadline(time.Now().Add(patience))
	if _, err := connection.Write([]byte{1}); err != nil {
		return err
	}
	_, err := connection.Read(make([]byte, 1))
	return err
}

func TestOnlyTheAdmittedGetAnAnswer(t *testing.T) {
	startServer(t)
	var others []netip.Prefix
	var crowd []netip.Addr
	for i := range 5000 {
		address := netip.AddrFrom4([4]byte{10, byte(i >> 8), byte(i), 0})
		others, crowd = append(others, netip.PrefixFrom(address, 24)), append(crowd, address)
	}
	others = others[:999]
	for _, network := range []netip.Prefix{netip.MustParsePrefix("127.0.3.2/31"), netip.MustParsePrefix("::1/128")} {
		client := network.Addr()
		f, err := Raise(others)
		require.NoError(t, err)
		for _, port := range []uint16{serverapi.NFSPort, serverapi.ProvenPort} {
			assertTurnedAway(t, client, port)
			for _, want := range [][]netip.Addr{{client}, nil} {
				refused, err := f.TakeRefused(port)
				require.NoError(t, err)
				assert.Equal(t, want, refused)
			}
		}

		require.NoError(t, f.Set(append(crowd, client), append(crowd, client), nil))
		connection, err := dial(t, client, serverapi.ProvenPort, guard)
		require.NoError(t, err)
		defer connection.Close()
		assertTurnedAway(t, client, serverapi.NFSPort)
		assertTurnedAway(t, netip.MustParseAddr("127.0.3.4"), serverapi.ProvenPort)

		require.NoError(t, f.Set(nil, []netip.Addr{client}, nil))
		assertTurnedAway(t, client, serverapi.ProvenPort)
		require.NoError(t, echo(connection, guard), "a connection outlasts its invitation")
		require.NoError(t, f.Set(nil, nil, nil))
		assert.ErrorIs(t, echo(connection, silence), os.ErrDeadlineExceeded)

		require.NoError(t, f.Set(nil, []netip.Addr{client}, []netip.Addr{client}))
		oldWay, err := dial(t, client, serverapi.NFSPort, guard)
		require.NoError(t, err)
		defer oldWay.Close()
		require.NoError(t, f.Set(nil, []netip.Addr{client}, nil))
		require.NoError(t, echo(oldWay, guard))
		require.NoError(t, f.Set(nil, nil, nil))
		assert.ErrorIs(t, echo(oldWay, guard), unix.ECONNRESET, "a node that has left loses its old way too")

		_, err = Raise(append(others, network))
		require.NoError(t, err)
		outsider, err := dial(t, client, serverapi.NFSPort, guard)
		require.NoError(t, err)
		defer outsider.Close()
		require.NoError(t, echo(outsider, guard))
		assertTurnedAway(t, client, serverapi.ProvenPort)
		assertTurnedAway(t, netip.MustParseAddr("127.0.3.4"), serverapi.NFSPort)
	}
}

func TestTheDaemonsProbeIsTurnedAwayAndNotReported(t *testing.T) {
	startServer(t)
	f, err := Raise(nil)
	require.NoError(t, err)
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{Port: serverapi.ProbeSourcePort}, Timeout: guard}
	_, err = dialer.DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", serverapi.NFSPort))
	require.ErrorIs(t, err, unix.ECONNREFUSED)
	refused, err := f.TakeRefused(serverapi.NFSPort)
	require.NoError(t, err)
	assert.Empty(t, refused)
}
