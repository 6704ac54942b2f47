package child

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunReportsTheStatusAndTheLastWords(t *testing.T) {
	require.NoError(t, run(t.Context(), "true"))
	require.EqualError(t, run(t.Context(), "sh", "-c", "echo first; echo no disk >&2; exit 3"), `sh exited with status 3 after "no disk"`)
	require.ErrorContains(t, run(t.Context(), "no-such-program"), "start no-such-program")
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, run(ctx, "sleep", "600"), context.Canceled)
}

func TestADaemonIsWatchedUntilItIsKilled(t *testing.T) {
	file := filepath.Join(t.TempDir(), "channel")
	daemon, err := Start("sh", "-c", `exec sleep 600 3>"$0"`, file)
	require.NoError(t, err)
	assert.Eventually(t, func() bool { return daemon.HasOpen("/channel") }, time.Minute, time.Millisecond)
	assert.False(t, daemon.HasOpen("/other"))
	assert.NoError(t, daemon.Exit())

	daemon.Kill()
	assert.EqualError(t, daemon.Exit(), "sh was ended by signal 9 (killed)")
}

func TestAChildThatNobodyWaitsForLeavesNoZombie(t *testing.T) {
	require.NoError(t, run(t.Context(), "true"))
	stray := exec.CommandContext(t.Context(), "true")
	require.NoError(t, stray.Start())
	assert.Eventually(t, func() bool {
		_, err := os.Stat("/proc/" + strconv.Itoa(stray.Process.Pid))
		return os.IsNotExist(err)
	}, 10*time.Second, time.Millisecond)
}

func run(ctx context.Context, name string, arguments ...string) error {
	_, err := Run(ctx, name, arguments...)
	return err
}
