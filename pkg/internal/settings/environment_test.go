package settings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/version"
)

func environment(variables map[string]string, accountNamespace string) (Environment, error) {
	return ReadEnvironment(func(name string) string { return variables[name] }, accountNamespace)
}

func TestEnvironmentDefaults(t *testing.T) {
	env, err := environment(nil, "account")
	require.NoError(t, err)
	assert.Equal(t, Environment{
		LeaderElection: true, LegacyLock: true, LockNamespace: "account", ServerNamespace: "account",
		Image:        Image{Name: "nfsrwx/nfs-server:" + version.Version},
		UseClusterIP: true, AttemptTimeout: time.Minute, GarbageCollection: true, AutoRollout: true, FencingDrivers: fencingDrivers,
		AutoConvert: true, KeepDeleted: 24 * time.Hour,
		Defaults: Settings{ServerType: Kernel, Durability: Sync, AllowedClients: "nodes"},
	}, env)

	_, err = environment(nil, "")
	assert.ErrorContains(t, err, "OPENEBS_NAMESPACE is not set")
}

func TestNamespaces(t *testing.T) {
	for _, test := range []struct{ daemon, pod, servers, account, wantLock, wantServers string }{
		{"d", "", "", "", "d", "d"},
		{"d", "", "", "a", "a", "d"},
		{"d", "p", "s", "a", "p", "s"},
	} {
		env, err := environment(map[string]string{"OPENEBS_NAMESPACE": test.daemon, "POD_NAMESPACE": test.pod, "OPENEBS_IO_NFS_SERVER_NS": test.servers}, test.account)
		require.NoError(t, err)
		assert.Equal(t, [2]string{test.wantLock, test.wantServers}, [2]string{env.LockNamespace, env.ServerNamespace})
	}
}

func TestOnlyThreeWordsTurnTheElectionOff(t *testing.T) {
	for value, on := range map[string]bool{"n": false, "No": false, "FALSE": false, "": true, "0": true, "off": true, "junk": true} {
		env, err := environment(map[string]string{"LEADER_ELECTION_ENABLED": value}, "a")
		require.NoError(t, err)
		assert.Equal(t, on, env.LeaderElection, value)
	}
}

func TestEveryBadVariableIsNamed(t *testing.T) {
	bad := map[string]string{
		"OPENEBS_NAMESPACE": "Open EBS", "POD_NAMESPACE": "a.b", "OPENEBS_IO_NFS_SERVER_NS": "-", "OPENEBS_IO_K8S_MASTER": "ftp://x",
		"OPENEBS_IO_NFS_SERVER_IMG": "nfs server", "OPENEBS_IO_NFS_SERVER_IMAGE_PULL_SECRET": "a,b", "OPENEBS_IO_NFS_SERVER_TYPE": "other",
		"OPENEBS_IO_EXPORTS_SC": "A", "OPENEBS_IO_NFS_SERVER_USE_CLUSTERIP": "2", "OPENEBS_IO_NFS_SERVER_NODE_AFFINITY": "zone:[a",
		"OPENEBS_IO_NFS_SERVER_BACKEND_PVC_TIMEOUT": "-1", "OPENEBS_IO_NFS_SERVER_GARBAGE_COLLECTION_ENABLED": "nope",
		"OPENEBS_IO_NFS_SERVER_PRIORITY_CLASS": "High", "OPENEBS_IO_NFS_SERVER_ROLLOUT": "always", "OPENEBS_IO_LEGACY_LOCK_ENABLED": "both",
	}
	_, err := environment(bad, "a")
	for name, value := range bad {
		assert.ErrorContains(t, err, name+` is "`+value+`": `)
	}
}

func TestImages(t *testing.T) {
	for _, image := range []string{"nfs", "localhost:5000/a/b-c:v1.0_x", "[::1]:5000/nfs", "example.com/nfs:1@sha256:0123456789abcdef0123456789abcdef"} {
		_, err := parseImage(image)
		assert.NoError(t, err, image)
	}
	for _, image := range []string{"https://example.com/nfs", "example.com/Nfs", "example.com//nfs", "nfs:", "openebs/nfs-server-alpine:0.11.0", "mirror:5000/nfs-server-alpine-amd64"} {
		_, err := parseImage(image)
		assert.Error(t, err, image)
	}
}

func TestNodeRules(t *testing.T) {
	want := []corev1.NodeSelectorRequirement{{Key: "a/zone", Operator: "In", Values: []string{"z1", "z2"}}, {Key: "b/storage", Operator: "Exists"}}
	for _, text := range []string{"a/zone:[z1,z2],b/storage", " a/zone : [ z1 , z2 ] , b/storage:[] ,", `a/zone:["z1",'z2'],b/storage`} {
		rules, err := parseNodeRules(text)
		require.NoError(t, err)
		assert.Equal(t, want, rules, text)
	}
	for text, says := range map[string]string{
		"zone:a": "square brackets", "zone:[a]b": "comma is missing", "zone=a": `"zone=a" is not a valid key`, ":[a]": "not a valid key", "z:[a b]": `"a b"`,
	} {
		_, err := parseNodeRules(text)
		assert.ErrorContains(t, err, says)
	}
}
