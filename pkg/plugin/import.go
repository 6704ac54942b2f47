package plugin

import (
	"context"
	"fmt"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/importer"
)

type importOptions struct {
	change
	to, class, layout, pool string
	yes                     bool
}

func (s *session) importCommand() *cobra.Command {
	var o importOptions
	command := &cobra.Command{
		Use: "import (CLAIM | pv/NAME)", Short: "Turn an orphaned disk or a ReadWriteOnce volume into a shared claim, with its data in place",
		Long: `Turn an orphaned disk or a ReadWriteOnce volume into a shared claim, with its data in place.
The old claim is deleted, and its disk kept. After an interruption, run the same command again.
The disk is safe in between: its PV is set to Retain, stays reserved, and holds the plan in the annotation nfsrwx.io/import.

The disk of a pool becomes that pool again, and a wrong --pool does no harm: the server's error names the right one.
An orphan keeps its class. Otherwise, without --class, the class nfsrwx is preferred. For a ReadWriteOnce volume:
  - The new PV is set to Retain. Set it to Delete if the disk should go with the claim.
  - The whole disk is exported, so clients see lost+found and .nfsrwx beside their files.
  - The class's uid, gid, mode and FSGID do not apply, and failover: fast only if the class names this disk's class.
  - The new claim has the old one's labels, but not its annotations or owners. Hooks do not reach the backend claim.

It refuses a claim that any pod still names, a volume in block mode, one that is not ReadWriteOnce or is NFS itself,
and a hostPath that names no node. A wrong --layout does no harm: run the command again with the other one.

Rights: create and delete claims; create and patch claims in the servers' namespace.
Across the cluster, list claims and nodes, get and patch PVs, and get PriorityClasses.`,
		Example: "  kubectl nfsrwx import uploads -n team\n  kubectl nfsrwx import pv/disk-17 --to team/archive",
		Args:    takes(1, 1), ValidArgsFunction: s.completeClaim(false),
		RunE: s.connected(func(ctx context.Context, args []string) error { return s.importDisk(ctx, joinKind(args)[0], o) }),
	}
	o.addFlags(command)
	command.Flags().StringVar(&o.to, "to", "", "the shared claim, as NAME or NAMESPACE/NAME (default: the disk's last claim)")
	command.Flags().StringVar(&o.class, "class", "", "the shared claim's StorageClass")
	command.Flags().StringVar(&o.layout, "layout", "", "data or root, for a disk of nfsrwx that has lost its backend claim")
	command.Flags().StringVar(&o.pool, "pool", "", "the name of the pool whose disk this is, for a disk that came from a backup and does not say so")
	command.Flags().BoolVarP(&o.yes, "yes", "y", false, "delete the old claim without asking")
	s.completeClass(command)
	completeFlag(command, "layout", cobra.FixedCompletions([]string{string(serverapi.LayoutData), string(serverapi.LayoutRoot)}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (s *session) importRequest(source string, o importOptions) (importer.Request, error) {
	request := importer.Request{Class: o.class, Layout: serverapi.Layout(strings.ToLower(o.layout))}
	if request.Layout != "" && request.Layout != serverapi.LayoutData && request.Layout != serverapi.LayoutRoot {
		return request, errors.Errorf("--layout is %q; write data or root", o.layout)
	}
	// Its backend claim has the name too.
	if request.Pool = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(o.pool)), naming.Server("", "").Name); o.pool != "" && serverapi.PoolIdentity(request.Pool) == "" {
		return request, errors.Errorf("--pool is %q; write the pool's name, such as pool-0123456789ab", o.pool)
	}
	var err error
	if request.PV, request.Claim, err = s.volumeOrClaimNamed(source); err != nil {
		return request, err
	}
	if o.to == "" {
		return request, nil
	}
	if strings.HasPrefix(source, request.Claim.Namespace+"/") {
		s.namespace = request.Claim.Namespace
	}
	request.Target, err = s.claimNamed(o.to)
	return request, errors.Wrap(err, "--to")
}

func (s *session) importDisk(ctx context.Context, source string, o importOptions) error {
	request, err := s.importRequest(source, o)
	if err != nil {
		return err
	}
	plan, err := importer.Plan(ctx, s.reader, request)
	if err != nil {
		return err
	}
	if plan == nil {
		s.Printf("Claim %s is shared already.", request.Claim)
		return nil
	}
	if old := plan.Doomed(); old != nil && !o.yes && !bool(o.dryRun) {
		consequence := fmt.Sprintf("this deletes claim %s, and keeps its disk for the shared claim %s", volume.NameOf(old), plan.Claim())
		if plan.IsPool() {
			consequence = fmt.Sprintf("this deletes claim %s, and keeps its disk for %s", volume.NameOf(old), naming.Volume(plan.Claim()))
		}
		if err := s.Confirm(ctx, consequence); err != nil {
			return err
		}
	}
	if err := s.carryOut(ctx, plan, o.change); err != nil || o.dryRun {
		return err
	}
	if plan.IsPool() {
		s.Printf("Pool %s serves again. In a moment, kubectl nfsrwx orphans lists those of its volumes that have no claim.", naming.Volume(plan.Claim()))
		return nil
	}
	s.Printf("Claim %s is shared, with the disk's files in place.", plan.Claim())
	return nil
}

func (s *session) carryOut(ctx context.Context, plan *importer.Import, o change) error {
	for _, step := range plan.Steps(s.Console, o.patience()) {
		if o.dryRun {
			if step.Title != "" {
				s.Printf("%s (dry run)", step.Title)
			}
			continue
		}
		if step.Title != "" {
			s.Notef("%s", step.Title)
		}
		if err := step.Do(ctx); err != nil {
			return errors.Errorf("%v. The import is not finished; run the same command again to go on", err)
		}
	}
	return nil
}
