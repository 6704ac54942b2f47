package plugin

import (
	"cmp"
	"context"
	stderrors "errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/bundle"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/console"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/doctor"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

type reportOptions struct {
	file string
	all  bool
}

func (s *session) reportCommand() *cobra.Command {
	var o reportOptions
	command := &cobra.Command{
		Use: "report [CLAIM]", Short: "Write an archive for a bug report, with no key or secret in it",
		Long: `Write an archive for a bug report: objects, events, logs and doctor's findings, with no key or secret in it.
It covers every volume, or with -n those of one namespace, or the one claim that you name.

  doctor.txt, volumes.txt, versions.txt   what doctor and list print, and the versions of the plugin and Kubernetes
  objects/, events.txt                    the volumes' objects, nfsrwx's own, all classes and nodes, and their events
  logs/                                   the last 2,000 lines, up to 2 MiB, of the daemon, 20 servers and 20 node plugins
  missing.txt                             what could not be read, and why

Of a tenant's pod it holds only the node, the claims, the security context and the conditions.
It leaves out restore tokens, and the values of other programs' annotations, variables, parameters and mount options.
Names, labels and addresses stay.

Rights: those of doctor; get pods/log and list Leases in the servers' namespace; list DaemonSets, CSIDrivers and VolumeAttachments.`,
		Args: takes(0, 1), ValidArgsFunction: s.completeClaim(true),
		RunE: s.connected(func(ctx context.Context, args []string) error { return s.report(ctx, args, o) }),
	}
	command.Flags().StringVarP(&o.file, "file", "f", "", "the archive to write (default nfsrwx-report-TIME.tar.gz)")
	command.Flags().BoolVarP(&o.all, "all-namespaces", "A", false, "cover every namespace, even with -n")
	return command
}

func (s *session) report(ctx context.Context, args []string, o reportOptions) (err error) {
	name := "nfsrwx-report-" + time.Now().UTC().Format("20060102-150405")
	path := cmp.Or(o.file, name+".tar.gz")
	// The file comes first, so that a bad path costs no wait.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return errors.Errorf("%q exists, and is not overwritten; give --file the name of a new file", path)
	} else if err != nil {
		return errors.Wrap(err, "create the archive")
	}
	report, err := s.gather(ctx, args, o)
	if err == nil {
		err = errors.Wrapf(report.Write(file, name), "write %s", path)
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return stderrors.Join(err, os.Remove(path))
	}
	if missing := len(report.Missing); missing > 0 {
		s.Notef("Warning: some things could not be read. missing.txt in the archive lists all %d, such as: %s", missing, report.Missing[0])
	}
	s.Printf("Wrote %s. It has no keys or secrets, but it has names and addresses, so look through it before you share it.", path)
	return nil
}

func (s *session) gather(ctx context.Context, args []string, o reportOptions) (*bundle.Bundle, error) {
	if err := s.reachCluster(ctx); err != nil {
		return nil, err
	}
	report, err := bundle.New()
	if err != nil {
		return nil, err
	}
	namespace := *s.flags.Namespace
	if o.all {
		namespace = ""
	}
	var volumes []*inventory.Volume
	if len(args) > 0 {
		v, err := s.volumeNamed(ctx, args)
		if err != nil {
			return nil, err
		}
		volumes, namespace = []*inventory.Volume{v}, v.Claim.Namespace
	} else if volumes, err = s.reader.Volumes(ctx, namespace); apierrors.IsForbidden(err) && namespace == "" {
		report.Missing, namespace = append(report.Missing, "You may not list claims in all namespaces, so only "+s.namespace+" is covered"), s.namespace
		volumes, err = s.reader.Volumes(ctx, namespace)
	}
	if err != nil {
		report.Missing = append(report.Missing, err.Error())
	}
	s.reader.AddUsage(ctx, volumes)
	_, rows := volumeRows(volumes)
	console.Console{Out: report.File("volumes.txt")}.Table(rows)
	d := &doctor.Doctor{Reader: s.reader}
	d.Examine(ctx, namespace, s.namespace)
	console.Console{Out: report.File("doctor.txt")}.Table(findingRows(d.Findings))
	report.Gather(ctx, s.reader, volumes, namespace == "")
	report.Missing = slices.Concat(report.Missing, s.reader.Missing)
	for _, note := range report.Missing {
		console.Console{Out: report.File("missing.txt")}.Printf("%s", note)
	}
	return report, ctx.Err()
}
