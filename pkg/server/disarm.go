package server

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pkg/errors"
)

// disarm runs beside the server of OpenEBS 0.11, in its process namespace, before that is replaced. Told to stop, that server
// withdraws its export and only then closes its port, and a client that asks in between gets a stale handle.
// It does not need exportfs again for anything else, and without it only closes the port.
func disarm(root string) error {
	exportfs := filepath.Join(root, "usr/sbin/exportfs")
	aside := exportfs + ".disarmed"
	err := os.Rename(exportfs, aside)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Lstat(aside)
	}
	return errors.Wrap(err, "move the old server's exportfs aside")
}

func disarmNeighbour() error {
	if os.Getpid() == 1 {
		return errors.New("the container runtime has not let this container see the old server's processes")
	}
	return disarm("/proc/1/root")
}
