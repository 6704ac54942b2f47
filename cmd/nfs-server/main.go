// Command nfs-server is the first process of a volume's server pod.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/server"
)

func main() {
	avoidHugePages()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	code := server.Main(ctx, os.Args[1:])
	stop()
	os.Exit(code)
}

// avoidHugePages starts the program again without them. Where they are the default, they round a server's small heap and its
// variables up by 4 MiB, and the first is taken before main runs. If this fails, the server only takes more memory.
func avoidHugePages() {
	program, err := os.Executable()
	if off, _ := unix.PrctlRetInt(unix.PR_GET_THP_DISABLE, 0, 0, 0, 0); err == nil && off == 0 && unix.Prctl(unix.PR_SET_THP_DISABLE, 1, 0, 0, 0) == nil {
		_ = unix.Exec(program, os.Args, os.Environ())
	}
}
