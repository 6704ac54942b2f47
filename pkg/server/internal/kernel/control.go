package kernel

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

const (
	controlDirectory = "/proc/fs/nfsd"
	onlyVersion4     = "-2 -3 +4"
	// The default follows the node's memory, and a client that has agreed on a
	// size gets errors from a server that moves to a smaller node.
	blockSize = 1 << 20
)

// MountControl shows the files of the pod's nfsd. It also makes the kernel load the module, if the node has it.
func MountControl() error {
	return explainMountFailure(unix.Mount("nfsd", controlDirectory, "nfsd", 0, ""))
}

func explainMountFailure(err error) error {
	switch {
	case errors.Is(err, unix.ENODEV):
		return errors.New(serverapi.LacksModule("nfsd"))
	case errors.Is(err, unix.EPERM), errors.Is(err, unix.EACCES):
		return errors.Wrap(err, "the server may not mount nfsd's control files: its container must be privileged, outside a user namespace")
	default:
		return errors.Wrap(err, "mount nfsd's control files")
	}
}

// listen returns a socket of plain TCP, as nfsd takes no other. Go's default is multipath.
func listen(address string) (*os.File, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp4", address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.(*net.TCPListener).File()
}

// startThreads gives nfsd a loopback port of no use to anyone. With none, it would open port 2049 itself, or refuse to start.
func startThreads(config serverapi.Config) error {
	socket, err := listen("127.0.0.1:0")
	if err != nil {
		return errors.Wrap(err, "open a port for nfsd")
	}
	defer socket.Close()
	// In order: the kernel takes settings only until it has a port.
	for _, setting := range []struct{ file, value string }{
		{"versions", onlyVersion4},
		{"nfsv4leasetime", fmt.Sprintf("%.0f", config.Lease.Seconds())},
		{"nfsv4gracetime", fmt.Sprintf("%.0f", config.Grace.Seconds())},
		{"max_block_size", fmt.Sprint(blockSize)},
		{"portlist", fmt.Sprint(socket.Fd())},
		{"threads", fmt.Sprint(config.Threads)},
	} {
		if err := control(controlDirectory, setting.file, setting.value); err != nil {
			return errors.Wrap(err, "start nfsd, which needs a kernel with NFSv4 server support")
		}
	}
	return nil
}

func openPorts(ports []uint16) error {
	for _, port := range ports {
		if err := control(controlDirectory, "portlist", fmt.Sprint("tcp ", port)); err != nil {
			return errors.Wrapf(err, "open the NFS port %d", port)
		}
	}
	return nil
}

// stopThreads returns once nfsd has closed its connections and let go of the disk.
func stopThreads(directory string) error {
	// An nfsd that exists has a port. To stop one that does not, some kernels first start it, and fail.
	ports, err := os.ReadFile(filepath.Join(directory, "portlist"))
	if err == nil && len(ports) > 0 {
		err = control(directory, "threads", "0")
	}
	return errors.Wrap(err, "stop nfsd")
}

// InGrace reports whether nfsd still waits for clients to reclaim.
func (*Engine) InGrace() bool {
	ended, _ := os.ReadFile(filepath.Join(controlDirectory, "v4_end_grace"))
	return strings.HasPrefix(string(ended), "N")
}

// control does what rpc.nfsd would. Its newer releases use netlink, which older kernels lack.
func control(directory, file, value string) error {
	return os.WriteFile(filepath.Join(directory, file), []byte(value+"\n"), 0o600)
}
