package plugin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/console"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

func (s *session) orphansCommand() *cobra.Command {
	var o listOptions
	command := &cobra.Command{
		Use: "orphans", Short: "List the cluster's disks that were kept and that no shared claim has",
		Long: `List the cluster's disks that were kept and that no shared claim has. -o wide adds the backend claim, or the pool.
One with the reason Deleted goes by itself after the time in LEFT, which starts once its last pod and guest have gone. The others stay.

The JSON is an OrphanList. An item has reason, formerClaim? (as NAMESPACE/NAME), created, keptUntil?, and backend? and disk? as for list.
One in a pool has pool and volume instead, with the fields of a disk.

Rights: list claims across the cluster.`,
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.connected(func(ctx context.Context, _ []string) error {
			orphans, err := s.reader.Orphans(ctx)
			if err != nil {
				return err
			}
			return show(s, o.format, "OrphanList", orphans, func() { s.table(o, orphanRows(orphans, o.format == "wide"), "No orphans found.") })
		}),
	}
	o.addFlags(command)
	return command
}

func orphanRows(orphans []inventory.Orphan, wide bool) [][]string {
	rows := [][]string{{"SOURCE", "SIZE", "REASON", "FORMER CLAIM", "AGE", "BACKEND CLAIM", "LEFT"}}
	for _, orphan := range orphans {
		size, backend, left := unknownCell, cmp.Or(orphan.Pool, unknownCell), unknownCell
		if orphan.PV() != nil {
			size = console.Bytes(orphan.PV().CapacityBytes)
		}
		if orphan.Backend != nil {
			backend = orphan.Backend.Namespace + "/" + orphan.Backend.Name
		}
		if !orphan.KeptUntil.IsZero() {
			left = duration.HumanDuration(time.Until(orphan.KeptUntil))
		}
		rows = append(rows, []string{orphan.Source(), size, orphan.Reason, cmp.Or(orphan.FormerClaim, unknownCell), console.Age(orphan.Created), backend, left})
	}
	const backendColumn = 5
	for i := range rows {
		if !wide {
			rows[i] = slices.Delete(rows[i], backendColumn, backendColumn+1)
		}
	}
	return rows
}
