package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

func TestTheReserveIsReleasedSparinglyAndRefilled(t *testing.T) {
	d := initialised(t)
	pieces := func() int { return len(d.snapshot(".nfsrwx/reserve")) }
	require.Equal(t, reservePieces, pieces())

	disk := d.lock()
	disk.hasRoom = func() bool { return pieces() <= reservePieces-2 }
	require.NoError(t, disk.Prepare(t.Context(), dataConfig, Grant{}))
	disk.release()
	assert.Equal(t, reservePieces-2, pieces())

	require.NoError(t, d.start(dataConfig, ""))
	assert.Equal(t, reservePieces, pieces())
}

func TestRecordsLeaveAFullDiskAndComeBack(t *testing.T) {
	const stored = ".nfsrwx/engine/main.sqlite"
	d, memory := initialised(t), newDirectory(t)
	d.write(stored, "one client")
	memory.write("main.sqlite-journal", "from an earlier container")
	disk := d.lock()
	defer disk.release()
	disk.hasRoom = func() bool { return false }

	records, err := disk.Records("engine", memory.root)
	require.NoError(t, err)
	assert.Equal(t, memory.root, records.Directory())
	assert.Equal(t, map[string]string{memory.path("main.sqlite"): "-rw-------one client"}, memory.snapshot("."))
	assert.NoFileExists(t, d.path(stored), "a crash must not bring outdated records back")

	memory.write("main.sqlite", "two clients")
	records.Save()
	content, err := os.ReadFile(d.path(stored))
	require.NoError(t, err)
	assert.Equal(t, "two clients", string(content))
}

func TestRecordsStayOnADiskWithRoom(t *testing.T) {
	d := initialised(t)
	d.write(".nfsrwx/engine/main.sqlite", "one client")
	disk := d.lock()
	defer disk.release()
	records, err := disk.Records("engine", t.TempDir())
	require.NoError(t, err)
	assert.Equal(t, d.path(".nfsrwx/engine"), records.Directory())
	assert.FileExists(t, filepath.Join(records.Directory(), "main.sqlite"))

	require.NoError(t, records.Discard())
	assert.Empty(t, d.snapshot(".nfsrwx/engine"))
}

func TestATreeOfRecordsLeavesAFullDiskAndComesBack(t *testing.T) {
	d := initialised(t)
	require.NoError(t, os.MkdirAll(d.path(".nfsrwx/engine/generation/client"), 0o700))
	require.NoError(t, os.Symlink("generation", d.path(".nfsrwx/engine/current")))
	disk := d.lock()
	defer disk.release()
	disk.hasRoom = func() bool { return false }

	records, err := disk.RecordTree("engine", t.TempDir())
	require.NoError(t, err)
	assert.DirExists(t, filepath.Join(records.Directory(), "current/client"))
	assert.NoDirExists(t, d.path(".nfsrwx/engine/generation"))
	records.Save()
	assert.DirExists(t, d.path(".nfsrwx/engine/current/client"))
}

func TestADeadClientIsHeededOnce(t *testing.T) {
	disk := initialised(t).lock()
	defer disk.release()
	assert.True(t, disk.IsFirstNoticeOf(serverapi.DeadClient{At: time.Unix(1, 0), Host: "node"}))
	assert.False(t, disk.IsFirstNoticeOf(serverapi.DeadClient{At: time.Unix(1, 0), Host: "node"}))
	assert.True(t, disk.IsFirstNoticeOf(serverapi.DeadClient{At: time.Unix(2, 0), Host: "node"}))
}
