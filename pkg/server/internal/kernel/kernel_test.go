package kernel

import (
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

func TestAMountFailureGivesTheFix(t *testing.T) {
	require.NoError(t, explainMountFailure(nil))
	require.ErrorContains(t, explainMountFailure(unix.ENODEV), "modprobe nfsd")
	require.ErrorContains(t, explainMountFailure(unix.EPERM), "must be privileged")
}
