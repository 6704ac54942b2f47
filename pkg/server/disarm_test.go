package server

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDisarmCanBeRepeatedButNotFaked(t *testing.T) {
	root := t.TempDir()
	require.Error(t, disarm(root), "it is not the server that we expect")

	exportfs := filepath.Join(root, "usr/sbin/exportfs")
	require.NoError(t, os.MkdirAll(filepath.Dir(exportfs), 0o700))
	require.NoError(t, os.WriteFile(exportfs, nil, 0o600))
	for range 2 {
		require.NoError(t, disarm(root))
		assert.NoFileExists(t, exportfs)
	}
}
