package provisioner

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/teardown"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/upgrade"
)

// manifestNamespace is where 0.11's manifest and ours install.
const manifestNamespace = "openebs"

// connectAttended is for commands that people run with their own kubeconfig, outside the daemon's pod.
func connectAttended() (settings.Environment, clients, error) {
	env, err := settings.ReadEnvironment(os.Getenv, cmp.Or(accountNamespace(), manifestNamespace))
	if err != nil {
		return env, clients{}, err
	}
	connected, err := connect(env)
	return env, connected, err
}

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
			env, connected, err := connectAttended()
			if err != nil {
				return err
			}
			env.ServerNamespace = cmp.Or(namespace, env.ServerNamespace)
			executor := &upgrade.Attended{Output: command.OutOrStdout(), DryRun: true}
			if _, err := (upgrade.Phase{Client: connected.work, Environment: env, Executor: executor}).Run(ctx); err != nil {
				return err
			}
			executor.Summarise()
			return nil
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
			_, connected, err := connectAttended()
			if err != nil {
				return err
			}
			hooks, err := hook.Load(f.hookFile)
			if err != nil {
				return err
			}
			remover := teardown.Remover{Client: connected.work, Hooks: hooks, Warn: func(_ runtime.Object, _, message string) {
				fmt.Fprintln(command.OutOrStdout(), "  warning:", events.Plain(message))
			}}
			rollback := upgrade.Rollback{Client: connected.work, Discard: remover.Discard}
			if !dryRun {
				if err := rollback.CheckStopped(ctx); err != nil {
					return err
				}
			}
			work, err := rollback.Plan(ctx)
			if err != nil {
				return err
			}
			executor := &upgrade.Attended{Output: command.OutOrStdout(), DryRun: dryRun}
			if err := executor.Execute(ctx, work); err != nil {
				return errors.Wrap(err, "the rollback is not complete, so run it again before you start 0.11")
			}
			executor.Summarise()
			return nil
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "print the plan and change nothing")
	return command
}
