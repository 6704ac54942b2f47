package files

import (
	"context"
	"os"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/server/internal/wait"
)

// Lock takes a disk for this server, waiting a while for another on this node to let go.
func Lock(ctx context.Context, file *os.File, patience time.Duration) error {
	err := wait.Until(ctx, patience, func() (bool, error) {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if errors.Is(err, unix.EWOULDBLOCK) {
			return false, nil
		}
		return true, errors.Wrap(err, "lock the disk")
	})
	if errors.Is(err, wait.ErrTimeout) {
		return errors.New("another server holds this disk, and two would corrupt it: stop the other pod that mounts the backend claim")
	}
	return err
}
