package openebs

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

	program := filepath.Join(root, exportfs)
	require.NoError(t, os.MkdirAll(filepath.Dir(program), 0o700))
	require.NoError(t, os.WriteFile(program, nil, 0o600))
	for range 2 {
		require.NoError(t, disarm(root))
		assert.NoFileExists(t, program)
	}
}

func TestOnlyTheOptionAsyncBecomesSync(t *testing.T) {
	assert.Equal(t, "/nfsshare -sync async.example.com(sync) my-async(rw,sync,fsid=0)\n",
		string(withSync([]byte("/nfsshare -async async.example.com(async) my-async(rw,async,fsid=0)\n"))))
}
