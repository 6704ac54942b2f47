// Package openebs works on a running server of OpenEBS 0.11, from a container that shares its processes and its network.
package openebs

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/wait"
)

const (
	// serverRoot is the old server's filesystem.
	serverRoot    = "/proc/1/root"
	exportfs      = "/usr/sbin/exportfs"
	exportfsAside = exportfs + ".disarmed"
	// startPatience is long because the old server rewrites its files' permissions as it starts.
	startPatience = time.Hour
)

var asyncOption = regexp.MustCompile(`([(,]|\s-)async\b`)

// Guard readies the old server for a clean stop and, if asked, makes its export sync. Clients notice neither. It can be repeated.
func Guard(ctx context.Context, sync bool) error {
	if err := requireNeighbour(); err != nil {
		return err
	}
	if err := wait.Until(ctx, startPatience, hasStarted); err != nil {
		return errors.Wrap(err, "wait for the old server to start")
	}
	if err := disarm(serverRoot); err != nil || !sync {
		return err
	}
	return makeSync(ctx)
}

func requireNeighbour() error {
	if os.Getpid() == 1 {
		return errors.New("the container runtime has not let this container see the old server's processes")
	}
	return nil
}

// hasStarted looks for mountd, which the old server starts after its last use of exportfs.
func hasStarted() (bool, error) {
	processes, err := procfs.AllProcs()
	return slices.ContainsFunc(processes, func(process procfs.Proc) bool {
		name, _ := process.Comm()
		return name == "rpc.mountd"
	}), err
}

// disarm moves exportfs aside. Told to stop, the old server withdraws its export and only then closes its port,
// and a client that asks in between gets a stale handle. Without exportfs it only closes the port.
func disarm(root string) error {
	err := os.Rename(filepath.Join(root, exportfs), filepath.Join(root, exportfsAside))
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Lstat(filepath.Join(root, exportfsAside))
	}
	return errors.Wrap(err, "move the old server's exportfs aside")
}

func makeSync(ctx context.Context) error {
	const exportsFile = serverRoot + "/etc/exports"
	exports, err := os.ReadFile(exportsFile)
	if err == nil && asyncOption.Match(exports) {
		err = os.WriteFile(exportsFile, withSync(exports), 0o600)
	}
	if err != nil {
		return errors.Wrap(err, "edit the old server's exports")
	}
	// Its own exportfs writes the table that its mountd can read.
	reload := exec.CommandContext(ctx, exportfsAside, "-r")
	reload.Dir, reload.SysProcAttr = "/", &syscall.SysProcAttr{Chroot: serverRoot}
	if output, err := reload.CombinedOutput(); err != nil {
		return errors.Wrapf(err, "reload the old server's exports (%.200q)", output)
	}
	// What it has acknowledged so far may be in memory only.
	disk, err := os.Open(serverRoot + serverapi.DiskPath)
	if err == nil {
		err = cmp.Or(unix.Syncfs(int(disk.Fd())), disk.Close())
	}
	return errors.Wrap(err, "flush the disk")
}

func withSync(exports []byte) []byte { return asyncOption.ReplaceAll(exports, []byte("${1}sync")) }
