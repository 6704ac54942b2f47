package plugin

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/console"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

func (s *session) poolsCommand() *cobra.Command {
	var o listOptions
	command := &cobra.Command{
		Use: "pools", Short: "List the cluster's pools, with what each holds and has promised",
		Long: `List the cluster's pools, with what each holds and has promised. -o wide adds the disk and the cause.
ROOM is what a pool can promise in all. PROMISED counts each volume at its size, with its inodes, and each snapshot at what it holds.
Only a pool that serves gives its figures. To see which claims are in a pool: kubectl nfsrwx list -A

The JSON is a PoolList. An item has name, class, created, state, fault, message?, volumes (the names of its PVs),
server?, backend? and disk? as for list, and:
  contents?   roomBytes, promisedBytes, usedBytes, volumes, snapshots, clients

Rights: list claims across the cluster, and those that list needs for usage.`,
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.connected(func(ctx context.Context, _ []string) error {
			pools, err := s.reader.Pools(ctx)
			if err != nil {
				return err
			}
			return show(s, o.format, "PoolList", pools, func() { s.table(o, poolRows(pools, o.format == "wide"), "No pools found.") })
		}),
	}
	o.addFlags(command)
	return command
}

func poolRows(pools []inventory.Pool, wide bool) [][]string {
	rows := [][]string{{"NAME", "CLASS", "VOLUMES", "SNAPSHOTS", "ROOM", "PROMISED", "USED", "STATE", "NODE", "AGE", "DISK", "MESSAGE"}}
	for _, p := range pools {
		figures, disk := []string{strconv.Itoa(len(p.Volumes)), unknownCell, unknownCell, unknownCell, unknownCell}, unknownCell
		if c := p.Contents; c != nil {
			figures = []string{strconv.Itoa(c.Volumes), strconv.Itoa(c.Snapshots), console.Bytes(c.RoomBytes), console.Bytes(c.PromisedBytes), console.Bytes(c.UsedBytes)}
		}
		if p.Disk != nil {
			disk = p.Disk.Name
		}
		rows = append(rows, slices.Concat([]string{p.Name, cmp.Or(p.Class, unknownCell)}, figures, []string{string(p.State), nodeOf(p.Server), console.Age(p.Created), disk, cmp.Or(p.Message, unknownCell)}))
	}
	const wideColumns = 2
	for i := range rows {
		if !wide {
			rows[i] = rows[i][:len(rows[i])-wideColumns]
		}
	}
	return rows
}
