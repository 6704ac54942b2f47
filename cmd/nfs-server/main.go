// Command nfs-server is the first process of a volume's server pod.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/nfsrwx/nfsrwx/pkg/server"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	code := server.Main(ctx, os.Args[1:])
	stop()
	os.Exit(code)
}
