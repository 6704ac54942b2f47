// Command demo shows, on a throwaway cluster, pods on two nodes sharing a volume.
//
//	demo [-keep]            run the demo
//	demo down               remove a kept cluster
//	demo shell NODE SCRIPT  run a script as root on a node of a running cluster
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/harness"
)

func main() {
	harness.RunKeeperIfAsked()
	keep := flag.Bool("keep", false, "leave the cluster running")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, flag.Args(), *keep)
	interrupted := ctx.Err() != nil
	stop()
	if interrupted {
		fmt.Fprintln(os.Stderr, "Interrupted.")
		os.Exit(130)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, keep bool) error {
	switch {
	case len(args) == 0:
		return demo(ctx, keep)
	case len(args) == 1 && args[0] == "down":
		return harness.Remove(ctx)
	case len(args) == 3 && args[0] == "shell":
		output, err := harness.Shell(ctx, args[1], args[2])
		fmt.Print(output)
		return err
	default:
		return errors.New("usage: demo [-keep] | demo down | demo shell NODE SCRIPT")
	}
}
