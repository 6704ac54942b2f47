package ganesha

import (
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/gate"
)

func clientsOf(t *testing.T, line string) []serverapi.Client {
	t.Helper()
	clients, err := serverapi.Config{ExportsLine: line}.Clients()
	require.NoError(t, err)
	return serverapi.MostSpecificFirst(clients)
}

func TestEachClientGetsItsEntrysRules(t *testing.T) {
	clients := clientsOf(t, "/nfsshare 10.0.0.0/255.0.0.0(rw,insecure,anonuid=7) 10.1.1.1(rw,no_root_squash) fd00::/8(insecure,all_squash,no_root_squash)")
	text, r := configuration(serverapi.Config{}, clients, "/records"), relay{clients: clients, gate: &gate.Gate{}}
	for remote, rules := range map[string]string{
		"10.1.1.1:700":      "RW; Squash = no_root_squash; Anonymous_Uid = 65534",
		"10.2.2.2:40000":    "RW; Squash = root_squash; Anonymous_Uid = 7",
		"[fd00::1]:40000":   "RO; Squash = all_squash",
		"127.0.20.49:40000": "RO; Squash = all_squash",
	} {
		assert.Contains(t, text, "Clients = "+r.sourceFor(netip.MustParseAddrPort(remote), serverapi.NFSPort).String()+"; Access_Type = "+rules, remote)
	}
	for _, remote := range []string{"10.1.1.1:40000", "192.0.2.1:700", "127.0.21.1:700"} {
		assert.NotContains(t, text, r.sourceFor(netip.MustParseAddrPort(remote), serverapi.NFSPort).String(), remote)
	}
}

func TestOnlyTheDeadClientAndUnfinishedGenerationsGo(t *testing.T) {
	directory := t.TempDir()
	host, err := os.Hostname()
	require.NoError(t, err)
	record := func(generation, client string) string {
		return filepath.Join(directory, host+generation, "::ffff:127.0.21.1-(19:Linux NFSv4.1 "+client+")")
	}
	kept := []string{record(".current", "node10"), record(".current", "my-node1")}
	for _, name := range append([]string{record(".current", "Node1.example.com"), record(".current", "node1"), record(".unfinished", "node2")}, kept...) {
		require.NoError(t, os.MkdirAll(name, 0o700))
	}
	require.NoError(t, os.Symlink(host+".current", filepath.Join(directory, host)))

	require.NoError(t, forget(directory, serverapi.DeadClient{Host: "node1"}))
	require.NoError(t, tidyRecords(directory))
	left, err := filepath.Glob(filepath.Join(directory, host+".*", "*"))
	require.NoError(t, err)
	assert.ElementsMatch(t, kept, left)
}
