package plugin

import (
	"context"
	"strings"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/importer"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

func (s *session) undeleteCommand() *cobra.Command {
	var o importOptions
	command := &cobra.Command{
		Use: "undelete (CLAIM | pv/NAME)", Short: "Bring a deleted claim back, with its data, while its volume is kept",
		Long: `Bring a deleted claim back, with its data, while its volume is kept.
If several kept volumes had that name, give the SOURCE that orphans shows. If the name has been taken since, add --to.

Rights: those of import.`,
		Example: "  kubectl nfsrwx undelete uploads -n team",
		Args:    takes(1, 1), ValidArgsFunction: s.completeOrphan(),
		RunE: s.connected(func(ctx context.Context, args []string) error { return s.undelete(ctx, joinKind(args)[0], o) }),
	}
	o.addFlags(command)
	command.Flags().StringVar(&o.to, "to", "", "another name for the claim, as NAME or NAMESPACE/NAME")
	return command
}

func (s *session) undelete(ctx context.Context, source string, o importOptions) error {
	request, err := s.importRequest(source, o)
	if err == nil && request.PV == "" {
		request.PV, err = s.diskOfDeleted(ctx, request.Claim)
	}
	if err != nil {
		return err
	}
	request.Undelete = true
	plan, err := importer.Plan(ctx, s.reader, request)
	if err != nil {
		return err
	}
	if err := s.carryOut(ctx, plan, o.change); err != nil || o.dryRun {
		return err
	}
	s.Printf("Claim %s is back, with its data.", plan.Claim())
	return nil
}

// diskOfDeleted guesses nothing: a claim's name can pass from volume to volume.
func (s *session) diskOfDeleted(ctx context.Context, claim types.NamespacedName) (string, error) {
	orphans, err := s.reader.Orphans(ctx)
	if err != nil {
		return "", errors.Wrap(err, "this takes an administrator's rights")
	}
	var found []inventory.Orphan
	var choices []string
	for _, orphan := range orphans {
		if orphan.FormerClaim == claim.String() && orphan.PV() != nil {
			found, choices = append(found, orphan), append(choices, orphan.Source()+", made "+orphan.Created.Format(time.DateTime)+" UTC")
		}
	}
	switch len(found) {
	case 0:
		return "", errors.Errorf("no volume is kept for a deleted claim %s; see kubectl nfsrwx orphans", claim)
	case 1:
		return found[0].PV().Name, nil
	}
	return "", errors.Errorf("several volumes had the claim %s, so name one of them: %s", claim, strings.Join(choices, "; "))
}
