package serverapi

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sampleConfig = Config{
	Layout: LayoutData, Identity: "9e46b68d-be19-4752-935b-4daf57c0b28e", Name: "pvc-1",
	Lease: 20 * time.Second, Grace: time.Minute, Async: true, Threads: 64, Proofs: true,
	Permissions: Permissions{UID: new(uint32(0)), GID: new(uint32(2000)), Mode: "g+s"},
	ExportsLine: "/nfsshare *(rw)",
}

// read lets a later variable replace an earlier one.
func read(variables ...Variable) (Config, error) {
	values := map[string]string{}
	for _, variable := range variables {
		values[variable.Name] = variable.Value
	}
	return FromEnvironment(func(name string) string { return values[name] })
}

func TestEnvironmentReadsBack(t *testing.T) {
	config, err := read(sampleConfig.Environment()...)
	require.NoError(t, err)
	assert.Equal(t, sampleConfig, config)
	assert.Equal(t, "/pvc-1", config.Path())
	assert.Contains(t, config.Environment(), Variable{"SHARED_DIRECTORY", "/nfsshare/data"})
}

func TestTheRootLayoutNeedsOurVariables(t *testing.T) {
	variables := []Variable{{"SHARED_DIRECTORY", "/nfsshare"}, {"NFS_LEASE_TIME", "90"}, {"NFS_GRACE_TIME", "0"}}
	for _, needed := range []Variable{{"NFSRWX_LAYOUT", "root"}, {"NFSRWX_IDENTITY", sampleConfig.Identity}, {"NFSRWX_NAME", "pvc-1"}} {
		_, err := read(variables...)
		require.ErrorContains(t, err, "read "+needed.Name)
		variables = append(variables, needed)
	}
	config, err := read(variables...)
	require.NoError(t, err)
	assert.Equal(t, Config{Layout: LayoutRoot, Identity: sampleConfig.Identity, Name: "pvc-1", Lease: 90 * time.Second, Grace: DefaultGrace, Threads: 32}, config)
	assert.Equal(t, "/", config.Path())
}

func TestABadValueNamesItsVariable(t *testing.T) {
	for _, bad := range []Variable{
		{"NFSRWX_LAYOUT", ""}, {"NFSRWX_IDENTITY", ""}, {"NFSRWX_IDENTITY", "abc"}, {"NFSRWX_NAME", ""}, {"NFSRWX_NAME", "../etc"},
		{"NFSRWX_DURABILITY", "fast"}, {"SHARED_DIRECTORY", "/nfsshare"}, {"CUSTOM_EXPORTS_CONFIG", "/etc *(rw)"},
		{"NFS_LEASE_TIME", "9"}, {"NFS_LEASE_TIME", "soon"}, {"NFS_GRACE_TIME", "3601"},
		{"NFSRWX_THREADS", "0"}, {"FILEPERMISSIONS_UID", "-1"}, {"FILEPERMISSIONS_GID", "4294967295"}, {"FILEPERMISSIONS_MODE", "999"},
	} {
		_, err := read(append(sampleConfig.Environment(), bad)...)
		assert.ErrorContains(t, err, "read "+bad.Name+": ", bad.Value)
	}
}

func TestAnUnknownLayoutIsRefusedAsNewer(t *testing.T) {
	_, err := read(Variable{"NFSRWX_LAYOUT", "striped"})
	assert.ErrorContains(t, err, `layout "striped" is newer than this server`)
}
