package gate

import (
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

var node = netip.MustParseAddr("203.0.113.1")

// closed is the gate of a csi volume with the default settings, to which node1 has just proved itself and connected.
type closed struct {
	*Gate
	t           *testing.T
	time        time.Time
	isConnected bool
}

func newClosed(t *testing.T) *closed {
	t.Helper()
	c := &closed{t: t, isConnected: true}
	var err error
	c.Gate, err = New(serverapi.Config{Proofs: true, Allowed: serverapi.Allowed{Nodes: true}}, t.TempDir(), nil)
	require.NoError(t, err)
	c.list(serverapi.NodesFile, node.String())
	c.now = func() time.Time { return c.time }
	c.connected = func(uint16) []netip.Addr {
		if c.isConnected {
			return []netip.Addr{node}
		}
		return nil
	}
	c.time = time.Now()
	c.Invite(serverapi.Admission{Node: "node1", Address: node})
	return c
}

func (c *closed) list(file, text string) {
	require.NoError(c.t, os.WriteFile(filepath.Join(c.directory, file), []byte(text), 0o600))
}

// after returns whether the node may connect, and whether it may stay.
func (c *closed) after(period time.Duration) [2]bool {
	for end := c.time.Add(period); c.time.Before(end); {
		c.time = c.time.Add(time.Second)
		_, err := c.Refresh()
		require.NoError(c.t, err)
	}
	assert.False(c.t, c.MayStay(node, serverapi.NFSPort), "an inline nfs volume comes from the same address")
	invited, admitted, _ := c.Passes()
	answer := [2]bool{c.MayConnect(node, serverapi.ProvenPort), c.MayStay(node, serverapi.ProvenPort)}
	assert.Equal(c.t, [2]bool{len(invited) > 0, len(admitted) > 0}, answer, "both engines are told the same")
	return answer
}

func TestAnAdmissionLastsOnlyAsLongAsItsConnection(t *testing.T) {
	c := newClosed(t)
	assert.Equal(t, [2]bool{true, true}, c.after(invitation))
	assert.Equal(t, [2]bool{false, true}, c.after(time.Second), "whoever gets the address next cannot connect")
	assert.Equal(t, [2]bool{false, true}, c.after(time.Minute))
	assert.Equal(t, []serverapi.Admission{{Node: "node1", Address: node}}, c.Nodes())
	assert.Equal(t, []netip.Addr{node}, c.Clients())
	c.isConnected = false
	assert.Equal(t, [2]bool{false, false}, c.after(time.Second))
}

func TestAnAdmissionEndsWhenItsNodeWithdrawsOrLeaves(t *testing.T) {
	c := newClosed(t)
	c.Dismiss("node2")
	assert.Equal(t, [2]bool{true, true}, c.after(0))
	c.Dismiss("node1")
	assert.Equal(t, [2]bool{false, true}, c.after(farewell))
	assert.Equal(t, [2]bool{false, false}, c.after(time.Second))
	assert.Empty(t, c.Clients())

	c.Invite(serverapi.Admission{Node: "node1", Address: node})
	c.list(serverapi.KeysFile, "new\nold\n")
	assert.Equal(t, []bool{true, true, false}, []bool{c.Trusts("node1", "new"), c.Trusts("node1", "old"), c.Trusts("node1", "other")})
	c.list(serverapi.DepartedFile, "node1\n")
	assert.Equal(t, [2]bool{false, false}, c.after(time.Second))
	assert.Equal(t, []bool{false, true}, []bool{c.Trusts("node1", "new"), c.Trusts("node10", "new")})
}

func TestAProofForgivesOnlyAnEarlyTryAtTheNodesPort(t *testing.T) {
	for port, want := range map[uint16][]netip.Addr{serverapi.ProvenPort: nil, serverapi.NFSPort: {node}} {
		c := newClosed(t)
		c.after(time.Minute)
		c.Refuse(node, port)
		c.Invite(serverapi.Admission{Node: "node1", Address: node})
		c.after(time.Minute)
		refused, _ := c.Refused()
		assert.Equal(t, want, refused, port)
	}
}

func TestTheOldWayIsOpenOnlyWhileItIsUsed(t *testing.T) {
	c := newClosed(t)
	ports := map[uint16]bool{serverapi.NFSPort: true}
	c.connected = func(port uint16) []netip.Addr { return map[bool][]netip.Addr{true: {node}}[ports[port]] }
	after := func(period time.Duration) [2]bool {
		for end := c.time.Add(period); c.time.Before(end); c.expirePasses() {
			c.time = c.time.Add(time.Second)
		}
		_, _, oldWay := c.Passes()
		assert.Equal(t, len(oldWay) > 0, c.MayConnect(node, serverapi.NFSPort), "both engines are told the same")
		return [2]bool{c.MayConnect(node, serverapi.NFSPort), c.MayStay(node, serverapi.NFSPort)}
	}
	c.Invite(serverapi.Admission{Node: "node1", Address: node, OldWay: true})
	assert.Equal(t, [2]bool{true, true}, after(invitation))
	assert.Equal(t, [2]bool{false, true}, after(time.Minute))
	assert.True(t, c.Nodes()[0].OldWay)

	ports = map[uint16]bool{serverapi.ProvenPort: true}
	assert.Equal(t, [2]bool{false, false}, after(time.Second))
	assert.True(t, c.MayStay(node, serverapi.ProvenPort))
}

func TestOnlyANodeThatIsKeptOutHoldsTheGracePeriod(t *testing.T) {
	c := newClosed(t)
	c.Knock(node, serverapi.ProvenPort)
	c.isConnected = false
	c.after(time.Minute)
	c.Knock(netip.MustParseAddr("203.0.113.99"), serverapi.ProvenPort)
	assert.False(t, c.HasKeptNodeOut(), "neither an invited node nor a pod")

	c.Knock(node, serverapi.ProvenPort)
	assert.Empty(t, c.Waiting(), "its plugin may be a moment behind")
	c.after(2 * returnTime)
	assert.True(t, c.HasKeptNodeOut())
	c.Knock(node, serverapi.ProvenPort)
	assert.Equal(t, []netip.Addr{node}, c.Waiting())

	c.isConnected = true
	c.Invite(serverapi.Admission{Node: "node1", Address: node})
	assert.Empty(t, c.Waiting())
	assert.True(t, c.HasKeptNodeOut(), "it has yet to connect")
	c.after(returnTime)
	assert.False(t, c.HasKeptNodeOut())
}
