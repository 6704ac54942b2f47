// Command build makes the daemon's and the server's images and, given a registry, pushes them.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/images"
)

func main() {
	archs := flag.String("arch", runtime.GOARCH, "architectures, separated by spaces; several need -registry")
	registry := flag.String("registry", "", "prefix of the names to push to, ending in /")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, strings.Fields(*archs), *registry)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, archs []string, registry string) error {
	if len(archs) == 0 || len(archs) > 1 && registry == "" {
		return errors.Errorf("got the architectures %q: give one, or several with a registry to push to", archs)
	}
	for _, arch := range archs {
		if arch != "amd64" && arch != "arm64" {
			return errors.Errorf("the architecture %q is not supported: use amd64 or arm64", arch)
		}
	}
	product, err := images.Product()
	if err != nil {
		return err
	}
	builder, err := images.NewBuilder(ctx)
	if err != nil {
		return err
	}
	for _, image := range product {
		fmt.Printf("Building %s%s for %s with %s\n", registry, image.Name, strings.Join(archs, " and "), builder)
		if registry == "" {
			_, err = builder.Build(ctx, image, archs[0])
		} else {
			err = builder.Push(ctx, image, archs, registry+image.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
