package tools

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// CacheDir returns the directory that holds all that the project installs or builds for its tests.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "nfsrwx"), errors.Wrap(err, "find the user's cache directory")
}

// Cached returns the cache's directory of that name, after calling fill on it unless an earlier call
// succeeded. Processes that ask at once take turns, and what an interrupted fill left is discarded.
func Cached(ctx context.Context, name string, fill func(dir string) error) (string, error) {
	root, err := CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	lock, err := Lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()

	complete := filepath.Join(dir, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", errors.WithStack(err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", errors.WithStack(err)
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, errors.WithStack(os.WriteFile(complete, nil, 0o600))
}

// Lock waits for an exclusive lock on the file at path. Closing the result releases it.
func Lock(ctx context.Context, path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, errors.WithStack(err)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	for {
		// A blocking flock could not be cancelled.
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, unix.EWOULDBLOCK) {
			select {
			case <-time.After(20 * time.Millisecond):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		file.Close()
		return nil, errors.Wrapf(err, "lock %s", path)
	}
}
