package store

import (
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

func withMode(config serverapi.Config, mode string) serverapi.Config {
	config.Permissions.Mode = mode
	return config
}

func TestAModeReachesTheWholeTreeOnceForEachSetting(t *testing.T) {
	d, outside := initialised(t), newDirectory(t)
	const file = "data/sub/not-utf8-\xff"
	d.write(file, "")
	outside.write("file", "")
	d.link("data/out", outside.root)
	d.link("data/state", "../"+statePath)

	require.NoError(t, d.start(withMode(dataConfig, "g+rX,o="), ""))
	assert.Equal(t, fs.FileMode(0o770), d.mode("data"))
	assert.Equal(t, fs.FileMode(0o750), d.mode("data/sub"))
	assert.Equal(t, fs.FileMode(0o640), d.mode(file))
	assert.Equal(t, fs.FileMode(0o600), outside.mode("file"))
	assert.Equal(t, fs.FileMode(0o600), d.mode(statePath))

	require.NoError(t, os.Chmod(d.path("data"), 0o700))
	require.NoError(t, os.Chmod(d.path(file), 0o600))
	withGroup := withMode(dataConfig, "g+rX,o=")
	withGroup.Permissions.GID = new(uint32(os.Getegid()))
	require.NoError(t, d.start(withGroup, ""))
	assert.Equal(t, fs.FileMode(0o600), d.mode(file), "the user's own change stays")

	require.NoError(t, d.start(withMode(dataConfig, "2750"), ""))
	assert.Equal(t, fs.ModeSetgid|0o750, d.mode("data/sub"))
}

func TestATopDirectoryThatOnlyItsGroupMayWriteToPassesTheGroupOn(t *testing.T) {
	for mode, want := range map[string]fs.FileMode{
		"0770": fs.ModeSetgid | 0o770, "o-w": fs.ModeSetgid | 0o775, "": 0o777, "0750": 0o750, "00770": 0o770, "o=,g-s": 0o770,
	} {
		d, config := newDirectory(t), withMode(dataConfig, mode)
		config.Permissions.GID = new(uint32(os.Getegid()))
		require.NoError(t, d.start(config, identity))
		assert.Equal(t, want, d.mode("data"), mode)
	}
}

func TestAnAdoptedTreeIsRewrittenOnlyForANewSetting(t *testing.T) {
	d := newDirectory(t)
	d.write("file", "")
	d.write("lost+found/12", "")
	require.NoError(t, os.Chmod(d.root, 0o700))
	require.NoError(t, d.start(withMode(rootConfig, "0755"), ""))
	assert.Equal(t, fs.FileMode(0o600), d.mode("file"))

	require.NoError(t, d.start(withMode(rootConfig, "0775"), ""))
	assert.Equal(t, fs.FileMode(0o775), d.mode("file"))
	assert.Equal(t, fs.FileMode(0o700), d.mode(".nfsrwx"))
	assert.Equal(t, fs.FileMode(0o700), d.mode("lost+found"))
}

func TestOnlyANewOwnerIsPending(t *testing.T) {
	wanted := serverapi.Permissions{UID: new(uint32(1000)), GID: new(uint32(0))}
	for _, test := range []struct {
		applied state
		want    change
	}{
		{state{}, change{uid: wanted.UID, gid: wanted.GID}},
		{state{UID: new(uint32(1000)), GID: new(uint32(7))}, change{gid: wanted.GID}},
		{state{UID: new(uint32(1000)), GID: new(uint32(0)), Mode: "0777"}, change{}},
	} {
		pending, err := newChange(wanted, serverapi.Permissions{UID: test.applied.UID, GID: test.applied.GID, Mode: test.applied.Mode})
		require.NoError(t, err)
		assert.Equal(t, test.want, pending)
	}
}
