package provisioner

import (
	"cmp"
	"context"
	"os"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"

	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs/hook"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/plan"
)

// manifestNamespace is where 0.11's manifest and ours install.
const manifestNamespace = "openebs"

// attended wires the daemon's parts for a command that people run with their own kubeconfig, outside the daemon's pod.
func attended(ctx context.Context, namespace string, hooks *hook.Hooks, out *plan.Plan) (*daemon, error) {
	d := &daemon{metrics: metrics.New(), hooks: hooks, events: printedEvents{out}}
	var err error
	if d.environment, err = settings.ReadEnvironment(os.Getenv, cmp.Or(accountNamespace(), manifestNamespace)); err != nil {
		return nil, err
	}
	d.environment.ServerNamespace = cmp.Or(namespace, d.environment.ServerNamespace)
	if d.clients, err = connect(d.environment, nil); err != nil {
		return nil, err
	}
	d.wire(ctx)
	return d, nil
}

type printedEvents struct{ out *plan.Plan }

func (p printedEvents) Warn(_ events.Object, _, message string) { p.out.Warn(message) }

func (printedEvents) Inform(events.Object, string, string) {}

func preupgradeCommand(ctx context.Context) *cobra.Command {
	var dryRun bool
	var namespace string
	command := &cobra.Command{
		Use:   "preupgrade --dry-run",
		Short: "Print what the daemon will do to existing volumes as it starts",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !dryRun {
				return errors.New("only the daemon makes these changes, once it holds the locks; add --dry-run to see them")
			}
			out := &plan.Plan{Output: command.OutOrStdout(), DryRun: true}
			d, err := attended(ctx, namespace, nil, out)
			if err != nil {
				return err
			}
			return d.upgrade.Print(ctx, out)
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "print the plan and change nothing")
	command.Flags().StringVarP(&namespace, "namespace", "n", "", "the servers' namespace (default as for the daemon, else "+manifestNamespace+")")
	return command
}

func rollbackCommand(ctx context.Context, f *flags) *cobra.Command {
	var dryRun bool
	command := &cobra.Command{
		Use:   "rollback",
		Short: "Prepare the cluster for a return to OpenEBS dynamic-nfs-provisioner 0.11",
		Long:  "Run rollback as an administrator, after stopping nfsrwx and before starting 0.11. It restarts no server, and can be repeated.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			hooks, err := hook.Load(f.hookFile)
			if err != nil {
				return err
			}
			out := &plan.Plan{Output: command.OutOrStdout(), DryRun: dryRun}
			d, err := attended(ctx, "", hooks, out)
			if err != nil {
				return err
			}
			if err := (openebs.Rollback{Client: d.clients.work, Cache: d.cache, Home: d.environment.ServerNamespace, Discard: d.reconciler.Discard, Plan: out}).Run(ctx); err != nil {
				return err
			}
			return errors.Wrap(out.Finish(), "the rollback is not complete, so run it again before you start 0.11")
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "print the plan and change nothing")
	return command
}
