package mirror

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func plainCopy(to, from *os.File) error {
	_, err := io.Copy(to, from)
	return err
}

// describe returns all that a copy must keep of each path. A further name of a file gives its first.
func describe(t *testing.T, root string) map[string]string {
	t.Helper()
	described, first := map[string]string{}, map[uint64]string{}
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		var status unix.Stat_t
		if err = cmp.Or(err, unix.Lstat(path, &status)); err != nil {
			return err
		}
		name, content, note := strings.TrimPrefix(path, root), []byte{}, make([]byte, 64)
		if first[status.Ino] = cmp.Or(first[status.Ino], name); entry.Type().IsRegular() {
			content, err = os.ReadFile(path)
		}
		target, _ := os.Readlink(path)
		size, _ := unix.Lgetxattr(path, "user.note", note)
		described[name] = fmt.Sprintf("%o %d %d %v %q %q %q %q", status.Mode, status.Uid, status.Gid, status.Mtim, content, target, note[:max(size, 0)], first[status.Ino])
		return err
	}))
	return described
}

func TestACopyKeepsWhatAFileHasAndFollowsNoLink(t *testing.T) {
	from, to, outside := t.TempDir(), t.TempDir(), t.TempDir()
	t.Chdir(from)
	require.NoError(t, cmp.Or(
		os.WriteFile(outside+"/secret", nil, 0o600), os.Symlink(outside, "out"), os.MkdirAll("a/b", 0o750), os.WriteFile("a/\xff\n", []byte("text"), 0o640), os.Link("a/\xff\n", "a/b/second"),
		unix.Mkfifo("fifo", 0o600), os.WriteFile("empty", nil, 0o600), unix.Chmod("empty", 0o6755), unix.Chmod("a/b", 0o3770), os.Chtimes("a", time.Time{}, time.Unix(1e9, 7)),
	))
	_ = unix.Setxattr("empty", "user.note", []byte("kept"), 0) // Not every machine's temporary directory has them.
	require.NoError(t, New(from, to, t.TempDir(), plainCopy).Settle(t.Context(), 2))
	assert.Equal(t, describe(t, from), describe(t, to))
	assert.NotContains(t, describe(t, to), "/out/secret")
}

// change makes one of the changes that a client can, among few names. Most fail, and change nothing.
func change(root string) {
	path := func() string {
		path := root
		for range 1 + rand.IntN(3) {
			path += "/" + string(rune('a'+rand.IntN(3)))
		}
		return path
	}
	switch text := fmt.Append(nil, rand.Int()); rand.IntN(9) {
	case 0, 1:
		_ = os.Mkdir(path(), 0o700)
	case 2:
		_ = os.WriteFile(path(), text, 0o600)
	case 3:
		_ = os.Remove(path())
	case 4:
		_ = os.Link(path(), path())
	case 5:
		_ = os.Symlink("/nowhere/"+string(text), path())
	case 6:
		_ = unix.Renameat2(unix.AT_FDCWD, path(), unix.AT_FDCWD, path(), unix.RENAME_EXCHANGE)
	case 7:
		_ = unix.Rename(path(), path())
	default:
		_ = os.Chmod(path(), 0o700|fs.FileMode(rand.IntN(0o100)))
	}
}

func TestACopyThatRanBesideChangesCatchesUp(t *testing.T) {
	for range 10 {
		from, to := t.TempDir(), t.TempDir()
		m, stop := New(from, to, t.TempDir(), plainCopy), make(chan struct{})
		var changing sync.WaitGroup
		changing.Go(func() {
			for {
				select {
				case <-stop:
					return
				case <-time.After(50 * time.Microsecond):
					for range 10 {
						change(from)
					}
				}
			}
		})
		err := m.Settle(t.Context(), 4)
		close(stop)
		changing.Wait()
		require.True(t, err == nil || errors.Is(err, ErrChanging), err)
		require.NoError(t, m.Settle(t.Context(), 3))
		require.Equal(t, describe(t, from), describe(t, to))
	}
}

func TestOnlyAPassWithNoChangeProvesACopy(t *testing.T) {
	from := t.TempDir()
	require.NoError(t, os.WriteFile(from+"/file", []byte("0"), 0o600))
	m := New(from, t.TempDir(), t.TempDir(), func(to, source *os.File) error {
		return cmp.Or(plainCopy(to, source), os.WriteFile(from+"/file", []byte("1"), 0o600))
	})
	assert.ErrorIs(t, m.Settle(t.Context(), 5), ErrChanging)
}
