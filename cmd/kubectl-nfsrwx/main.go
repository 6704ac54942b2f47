// Command kubectl-nfsrwx is the kubectl plugin.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/nfsrwx/nfsrwx/pkg/plugin"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	// A second signal cuts the cleaning up short.
	context.AfterFunc(ctx, stop)
	os.Exit(plugin.Run(ctx, os.Args))
}
