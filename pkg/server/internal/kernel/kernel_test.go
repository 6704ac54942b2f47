package kernel

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

func TestExportsFile(t *testing.T) {
	for name, test := range map[string]struct {
		config serverapi.Config
		want   string
	}{
		"the root layout keeps 0.11's handles": {
			serverapi.Config{Layout: serverapi.LayoutRoot, Identity: "ID"},
			"/nfsshare 127.0.20.49(ro,insecure,all_squash,sync,no_subtree_check,fsid=0) *(rw,insecure,no_root_squash,sync,no_subtree_check,fsid=0)\n",
		},
		"a line's own durability wins": {
			serverapi.Config{Layout: serverapi.LayoutRoot, Async: true, ExportsLine: "/nfsshare a(sync) b(rw)"},
			"/nfsshare 127.0.20.49(ro,insecure,all_squash,async,no_subtree_check,fsid=0) a(sync,no_subtree_check,fsid=0) b(rw,async,no_subtree_check,fsid=0)\n",
		},
		"rootSquash outranks a line": {
			serverapi.Config{Layout: serverapi.LayoutRoot, RootSquash: true, ExportsLine: "/nfsshare a(no_root_squash,rw)"},
			"/nfsshare 127.0.20.49(ro,insecure,all_squash,sync,no_subtree_check,fsid=0) a(rw,root_squash,sync,no_subtree_check,fsid=0)\n",
		},
		"the data layout admits only the line's clients, under its identity": {
			serverapi.Config{Layout: serverapi.LayoutData, Identity: "ID", Name: "pv", ExportsLine: "/nfsshare 10.0.0.0/8(rw,fsid=0)"},
			"/var/lib/nfs/root 127.0.20.49(ro,insecure,all_squash,sync,no_subtree_check,fsid=0) 10.0.0.0/8(ro,insecure,all_squash,sync,no_subtree_check,fsid=0)\n" +
				"/var/lib/nfs/root/pv 127.0.20.49(ro,insecure,all_squash,sync,no_subtree_check,fsid=ID) 10.0.0.0/8(rw,sync,no_subtree_check,fsid=ID)\n",
		},
	} {
		clients, err := test.config.Clients()
		require.NoError(t, err)
		assert.Equal(t, test.want, exportsFile(test.config, clients), name)
	}
}

type names map[string]string

func (n names) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	address, err := netip.ParseAddr(n[host])
	if err != nil {
		return nil, &net.DNSError{Name: host, Err: n[host], IsNotFound: n[host] == ""}
	}
	return []netip.Addr{address}, nil
}

func (n names) LookupAddr(_ context.Context, address string) ([]string, error) {
	return strings.Fields(n[address]), nil
}

func TestAnExportsLineAndTheAdmittedClientsBothHold(t *testing.T) {
	admitted, err := serverapi.ParseAllowed("10.0.0.1, 10.9.0.1, 192.0.2.0/24, fd00::1")
	require.NoError(t, err)
	known := names{"node": "10.0.0.1", "pod": "10.244.0.9", "10.9.0.1": "Edge.example.com."}
	for line, want := range map[string]string{
		"*(ro,root_squash)":                       "10.0.0.1/32(ro,root_squash) 10.9.0.1/32(ro,root_squash) 192.0.2.0/24(ro,root_squash) fd00::1/128(ro,root_squash)",
		"10.0.0.0/8(rw)":                          "10.0.0.1/32(rw) 10.9.0.1/32(rw)",
		"*(rw) 10.9.0.0/255.255.0.0(ro)":          "10.9.0.1/32(ro) 10.0.0.1/32(rw) 192.0.2.0/24(rw) fd00::1/128(rw)",
		"192.0.0.0/8(rw) 192.0.2.7(ro)":           "192.0.2.7/32(ro) 192.0.2.0/24(rw)",
		"10.244.0.0/16(rw) pod(rw) gone(rw) @all": "",
		"node(rw) *.example.com(ro) ?*(rw)":       "10.0.0.1/32(rw) 10.9.0.1/32(ro)",
	} {
		clients, err := serverapi.Config{ExportsLine: "/nfsshare " + line}.Clients()
		require.NoError(t, err)
		clients, err = narrow(t.Context(), clients, admitted.Networks, known)
		require.NoError(t, err)
		var got []string
		for _, client := range clients {
			got = append(got, client.String())
		}
		assert.Equal(t, want, strings.Join(got, " "), line)
	}
	_, err = narrow(t.Context(), []serverapi.Client{{Hosts: "node"}}, admitted.Networks, names{"node": "timeout"})
	require.ErrorContains(t, err, "lookup node: timeout", "a resolver that is away turns nobody out")
}

func TestNfsdsClientsAreRead(t *testing.T) {
	const open = `- 0x00000001: { type: open, access: rw, deny: --, superblock: "fe:10:12", filename: "data/type: lock,", owner: "open id:" }` + "\n"
	directory := t.TempDir()
	for name, content := range map[string]string{
		"1/info": "clientid: 0x1\naddress: \"10.0.0.1:812\"\nstatus: confirmed\n", "1/states": open + `- 0x00000002: { type: lock, superblock: "fe:10:12", filename: "a" }`,
		"2/info": "address: \"[fd00::1]:812\"\nstatus: courtesy\n", "2/states": open + `- 0x00000003: { type: deleg, access: r, superblock: "fe:10:34", filename: "b" }`,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(directory, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600))
	}
	clients, err := readClients(directory)
	require.NoError(t, err)
	var got []string
	for _, client := range clients {
		got = append(got, fmt.Sprint(client.Address, client.Lapsed, client.MayHoldLocks()))
	}
	assert.Equal(t, []string{"10.0.0.1 false true", "fd00::1 true true"}, got)
	assert.Equal(t, map[uint64]bool{34: true}, delegatedInodes(clients))
}

func TestAMountFailureGivesTheFix(t *testing.T) {
	require.NoError(t, explainMountFailure(nil))
	require.ErrorContains(t, explainMountFailure(unix.ENODEV), "modprobe nfsd")
	require.ErrorContains(t, explainMountFailure(unix.EPERM), "must be privileged")
}

func TestOnlyOlderKernelsShareSessionMemory(t *testing.T) {
	for release, want := range map[string]bool{"5.15.0-91-generic": true, "6.1.0-59-cloud-amd64": true, "6.13.12": true, "6.14.0": false, "7.0": false} {
		assert.Equal(t, want, sharesSessionMemory(release), release)
	}
}

func TestAServerTakesOnlyANameOfItsOwnVolume(t *testing.T) {
	long := strings.Repeat("v", 59)
	assert.True(t, isNameOf("pvc-1", "nfs-pvc-1-5d8f-abcde"))
	assert.True(t, isNameOf(long, ("nfs-" + long)[:58]+"abcde"))
	for _, name := range []string{"", "node1", "nfs-pvc-12-5d8f-abcde", "nfs-pvc-1-" + long} {
		assert.False(t, isNameOf("pvc-1", name), name)
	}
}
