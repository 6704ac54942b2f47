package plugin

import (
	"cmp"
	"context"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/doctor"
)

type doctorOptions struct {
	listOptions
	change
	smoke        bool
	class, image string
}

func (s *session) doctorCommand() *cobra.Command {
	var o doctorOptions
	command := &cobra.Command{
		Use: "doctor", Short: "Check the install, the classes and every volume",
		Long: `Check the install, the classes and every volume, or with -n those of one namespace. A problem makes the exit code 1.

--smoke also creates a claim of 1Gi in the current namespace, and a restricted pod on each Linux node that is ready,
uncordoned and untainted. It deletes them afterwards, also after Ctrl-C; a second Ctrl-C skips that.
Without --class, it prefers the class nfsrwx.

The JSON is a FindingList. An item has result (ok, warning, problem or skipped), subject?, message, and check:
daemon, leader, namespace, priority, class, platform, volume, csi, snapshot, orphan, smoke or closure.

Rights: get Leases and list pods in the daemon's namespace. Across the cluster, get namespaces and PriorityClasses,
and list claims, events, pods, nodes, CSINodes, ConfigMaps and the three kinds of the snapshot API.
For --smoke, also create and delete claims, create and deletecollection pods, and get and patch PVs.`,
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE: func(command *cobra.Command, _ []string) error {
			for _, flag := range []string{"class", "image"} {
				if command.Flags().Changed(flag) && !o.smoke {
					return errors.Errorf("--%s applies only to the smoke test; add --smoke", flag)
				}
			}
			return nil
		},
		RunE: s.connected(func(ctx context.Context, _ []string) error { return s.doctor(ctx, o) }),
	}
	o.listOptions.addFlags(command)
	o.change.addFlags(command)
	command.Flags().BoolVar(&o.smoke, "smoke", false, "also provision a volume, write to it from each node, check that other pods cannot reach it, and remove it")
	command.Flags().StringVar(&o.class, "class", "", "the smoke test's StorageClass")
	command.Flags().StringVar(&o.image, "image", "busybox", "the smoke test's image, which needs sh and busybox's usual commands, nc among them")
	s.completeClass(command)
	return command
}

func (s *session) doctor(ctx context.Context, o doctorOptions) error {
	if err := s.reachCluster(ctx); err != nil {
		return err
	}
	namespace := *s.flags.Namespace
	if o.all {
		namespace = metav1.NamespaceAll
	}
	d := &doctor.Doctor{Reader: s.reader}
	d.Examine(ctx, namespace, s.namespace)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var smokeErr error
	if o.smoke {
		smokeErr = d.Smoke(ctx, doctor.Smoke{Namespace: s.namespace, Class: o.class, Image: o.image, Timeout: o.patience(), DryRun: bool(o.dryRun), Console: s.Console})
	}
	if err := cmp.Or(show(s, o.format, "FindingList", d.Findings, func() { s.table(o.listOptions, findingRows(d.Findings), "") }), errors.Wrap(smokeErr, "begin the smoke test")); err != nil {
		return err
	}
	if problems := d.Count(doctor.Problem); problems > 0 {
		return errors.Errorf("%d of %d checks found a problem", problems, len(d.Findings))
	}
	return nil
}

// reachCluster comes before many requests that would each fail with the same words.
func (s *session) reachCluster(ctx context.Context) error {
	return errors.Wrap(s.reader.Client.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error(), "reach the cluster")
}

func findingRows(findings []doctor.Finding) [][]string {
	rows := [][]string{{"RESULT", "CHECK", "SUBJECT", "MESSAGE"}}
	for _, f := range findings {
		rows = append(rows, []string{string(f.Result), f.Check, cmp.Or(f.Subject, unknownCell), f.Message})
	}
	return rows
}
