package kernel

import (
	"os"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// These mounts are in the container's own namespace, and end with it.
const (
	runtimeDirectory = "/var/lib/nfs"
	pipeDirectory    = runtimeDirectory + "/rpc_pipefs"
	// rootDirectory is what clients of a data-layout disk pass through as /.
	rootDirectory = runtimeDirectory + "/root"
)

type mount struct {
	source, target, filesystem string
	flags                      uintptr
	options                    string
}

func mountRuntime(config serverapi.Config) error {
	mounts := []mount{
		// exportfs writes 1 KiB for each admitted address, and cuts the list short in silence if that does not fit.
		{"tmpfs", runtimeDirectory, "tmpfs", 0, "mode=0755,size=64m"},
		{"sunrpc", pipeDirectory, "rpc_pipefs", 0, ""},
	}
	if config.Layout.HasDataDirectory() {
		mounts = append(mounts,
			// Not listable: a client that reaches the wrong server must not learn the right path.
			mount{"tmpfs", rootDirectory, "tmpfs", 0, "mode=0711,size=4k"},
			mount{config.Directory(), exportedDirectory(config), "", unix.MS_BIND, ""},
		)
	}
	for _, m := range mounts {
		if err := m.make(); err != nil {
			return err
		}
	}
	return nil
}

func (m mount) make() error {
	if err := os.MkdirAll(m.target, 0o700); err != nil {
		return errors.Wrap(err, "make a mount point")
	}
	return errors.Wrapf(unix.Mount(m.source, m.target, m.filesystem, m.flags, m.options), "mount %s", m.target)
}

func exportedDirectory(config serverapi.Config) string {
	if config.Layout.HasDataDirectory() {
		return rootDirectory + config.Path()
	}
	return config.Directory()
}
