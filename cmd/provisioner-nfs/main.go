// Command provisioner-nfs is the nfsrwx daemon.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/provisioner"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	err := provisioner.Start(ctx, os.Args[1:])
	// A new program keeps nothing of the old one's state, and unlike an exit costs none of the kubelet's growing back-off.
	if errors.Is(err, provisioner.ErrLostLock) && ctx.Err() == nil {
		fmt.Fprintf(os.Stderr, "provisioner-nfs: %v; starting afresh\n", err)
		err = errors.Wrap(syscall.Exec("/proc/self/exe", os.Args, os.Environ()), "start afresh")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "provisioner-nfs:", err)
		os.Exit(1)
	}
}
