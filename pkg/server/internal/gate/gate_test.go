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
	_, err = New(allowed, netip.Addr{}, file)
	require.ErrorContains(t, err, "ConfigMap", "with no list, nodes would get errors instead of a stall")

	old, added := netip.MustParseAddr("203.0.113.1"), netip.MustParseAddr("2001:db8::2")
	require.NoError(t, os.WriteFile(file, []byte(old.String()+"\n"), 0o600))
	g, err := New(allowed, netip.Addr{}, file)
	require.NoError(t, err)
	assert.True(t, g.Admit(old))
	assert.True(t, g.Admit(netip.MustParseAddr("198.51.100.200")))
	assert.False(t, g.Admit(added))
	assert.Equal(t, []netip.Addr{added}, g.Refused())

	require.NoError(t, os.WriteFile(file, []byte(added.String()+"\n"), 0o600))
	g.connected = func() []netip.Addr { return []netip.Addr{old, netip.MustParseAddr("203.0.113.9")} }
	_, err = g.Reload()
	require.NoError(t, err)
	assert.True(t, g.Admit(old), "while it is connected")
	assert.False(t, g.admits(netip.MustParseAddr("203.0.113.9")))

	g.connected = func() []netip.Addr { return nil }
	changed, err := g.Reload()
	require.NoError(t, err)
	assert.True(t, changed)
	assert.Empty(t, g.Refused())
	assert.False(t, g.Admit(old))

	require.NoError(t, os.WriteFile(file, []byte("*(rw)\n"), 0o600))
	_, err = g.Reload()
	require.Error(t, err)
	assert.True(t, g.Admit(added))

	for address := range 100 {
		g.Admit(netip.AddrFrom4([4]byte{203, 0, 113, byte(address)}))
	}
	assert.Len(t, g.Refused(), maxRefusals)
}
