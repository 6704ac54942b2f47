// Package server is the first process of a volume's server pod. It checks the
// disk, runs the NFS server on it and answers the kubelet's probes.
package server

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/netip"
	"os"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/version"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/openebs"
)

// Main serves the volume that the environment describes until ctx ends, and
// returns the process's exit code.
func Main(ctx context.Context, arguments []string) int {
	defer klog.Flush()
	return command{getenv: os.Getenv, output: os.Stdout, terminationLog: "/dev/termination-log", serve: serve}.run(ctx, arguments)
}

type command struct {
	getenv         func(string) string
	output         io.Writer
	terminationLog string
	serve          func(context.Context, serverapi.Config) error
}

func (c command) run(ctx context.Context, arguments []string) int {
	flags := flag.NewFlagSet("nfs-server", flag.ContinueOnError)
	showVersion := flags.Bool("version", false, "print the version and exit")
	guard := flags.Bool(serverapi.GuardFlag, false, "ready a neighbouring server of OpenEBS 0.11 for a clean stop, and exit")
	sync := flags.Bool(serverapi.SyncFlag, false, "with -"+serverapi.GuardFlag+", also make its export sync")
	surveyAfter := flags.Duration(serverapi.SurveyFlag, 0, "after this long, report the clients of a neighbouring server, and exit")
	successor := flags.String(serverapi.HandOverFlag, "", "with -"+serverapi.SurveyFlag+", record the clients of OpenEBS 0.11 for the volume name/identity")
	device := flags.String(serverapi.UnmountFlag, "", "wait until this node has unmounted the block device major:minor, and exit")
	switch err := flags.Parse(arguments); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() > 0:
		return c.fail(errors.Errorf("unexpected argument %q: remove it, the server reads only its environment", flags.Arg(0)))
	case *guard:
		return c.end("", openebs.Guard(ctx, *sync))
	case *device != "":
		return c.end("", awaitUnmount(ctx, *device))
	case *surveyAfter > 0:
		node, _ := netip.ParseAddr(c.getenv(serverapi.NodeAddressVariable))
		clients, err := survey(ctx, *surveyAfter, *successor, node)
		return c.end(serverapi.FormatSurvey(clients), err)
	case *showVersion:
		if _, err := fmt.Fprintln(c.output, version.Version); err != nil {
			return 1
		}
		return 0
	}
	config, err := serverapi.FromEnvironment(c.getenv)
	if err == nil {
		err = c.serve(ctx, config)
	}
	// A signal that interrupts the start is a clean stop too.
	if err != nil && !errors.Is(err, context.Canceled) {
		return c.fail(err)
	}
	return 0
}

// end leaves an errand's result in the termination message.
func (c command) end(result string, err error) int {
	if err == nil {
		err = errors.Wrap(os.WriteFile(c.terminationLog, []byte(result), 0o600), "write the termination message")
	}
	if err != nil {
		return c.fail(err)
	}
	return 0
}

// fail leaves the cause in the termination message, which the daemon relays to the user's claim.
func (c command) fail(cause error) int {
	klog.ErrorS(nil, "Cannot serve", "cause", cause.Error())
	if err := os.WriteFile(c.terminationLog, []byte(cause.Error()), 0o600); err != nil {
		klog.ErrorS(err, "Cannot write the termination message")
	}
	return 1
}
