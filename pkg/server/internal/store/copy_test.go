package store

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

var copyConfig = serverapi.Config{Layout: serverapi.LayoutData, Identity: otherIdentity, Origin: identity}

func TestACopyGetsItsOwnIdentityAndNoClientRecords(t *testing.T) {
	d := initialised(t)
	d.write("data/file", "kept")
	d.write(".nfsrwx/nfsdcld/main.sqlite", "the source's clients")
	before := d.snapshot(".")
	require.ErrorContains(t, d.start(copyConfig, ""), "the disk was replaced", "after the hand-over, the source's disk is the wrong one")
	require.Equal(t, before, d.snapshot("."))

	files := d.snapshot("data")
	require.NoError(t, d.start(copyConfig, otherIdentity))
	assert.Equal(t, files, d.snapshot("data"))
	assert.NoDirExists(t, d.path(".nfsrwx/nfsdcld"))
	require.NoError(t, d.start(copyConfig, ""))
	assert.ErrorContains(t, d.start(dataConfig, ""), "belongs to volume")
}

func TestABlankDiskIsNoCopy(t *testing.T) {
	for _, layout := range []serverapi.Layout{serverapi.LayoutData, serverapi.LayoutRoot} {
		d, config := newDirectory(t), copyConfig
		config.Layout = layout
		require.NoError(t, os.Mkdir(d.path("lost+found"), 0o700))
		require.ErrorContains(t, d.start(config, otherIdentity), "ignored the data source", layout)
		assert.Len(t, d.snapshot("."), 1)
	}
}

func TestACopyOfAnOpenEBSDiskHasNoStateToShow(t *testing.T) {
	d, config := newDirectory(t), copyConfig
	config.Layout = serverapi.LayoutRoot
	d.write("file", "kept")
	require.NoError(t, d.start(config, otherIdentity))
	assert.Contains(t, d.snapshot(".nfsrwx")[d.path(statePath)], otherIdentity)
}
