package gate

import (
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

func TestTheGateFollowsTheNodes(t *testing.T) {
	file := filepath.Join(t.TempDir(), "addresses")
	allowed, err := serverapi.ParseAllowed("Nodes, 198.51.100.9/24")
	require.NoError(t, err)
	_, err = New(serverapi.Config{Allowed: allowed}, filepath.Dir(file), func(uint16) []netip.Addr { return nil })
	require.ErrorContains(t, err, "ConfigMap", "with no list, nodes would get errors instead of a stall")

	old, added := netip.MustParseAddr("203.0.113.1"), netip.MustParseAddr("2001:db8::2")
	require.NoError(t, os.WriteFile(file, []byte(old.String()+"\n"), 0o600))
	g, err := New(serverapi.Config{Allowed: allowed}, filepath.Dir(file), func(uint16) []netip.Addr { return nil })
	require.NoError(t, err)
	admits := func(address netip.Addr) bool { return g.MayConnect(address, serverapi.NFSPort) }
	assert.True(t, admits(old))
	assert.True(t, admits(netip.MustParseAddr("198.51.100.200")))
	assert.False(t, admits(added))
	g.Refuse(added, serverapi.NFSPort)
	refused, _ := g.Refused()
	assert.Equal(t, []netip.Addr{added}, refused)

	require.NoError(t, os.WriteFile(file, []byte(added.String()+"\n"), 0o600))
	g.connected = func(uint16) []netip.Addr { return []netip.Addr{old, netip.MustParseAddr("203.0.113.9")} }
	_, err = g.Refresh()
	require.NoError(t, err)
	assert.True(t, admits(old), "while it is connected")
	assert.False(t, admits(netip.MustParseAddr("203.0.113.9")))

	g.connected = func(uint16) []netip.Addr { return nil }
	changed, err := g.Refresh()
	require.NoError(t, err)
	assert.True(t, changed)
	refused, _ = g.Refused()
	assert.Empty(t, refused)
	assert.False(t, admits(old))

	require.NoError(t, os.WriteFile(file, []byte("*(rw)\n"), 0o600))
	_, err = g.Refresh()
	require.Error(t, err)
	assert.True(t, admits(added))

	for address := range 100 {
		g.Refuse(netip.AddrFrom4([4]byte{203, 0, 113, byte(address)}), serverapi.NFSPort)
	}
	refused, count := g.Refused()
	assert.Len(t, refused, maxRefusals)
	assert.EqualValues(t, 101, count)
}
