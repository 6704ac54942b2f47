package plugin

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/console"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/deletion"
)

type deleteOptions struct {
	change
	yes, unusedElsewhere bool
}

func (s *session) deleteCommand() *cobra.Command {
	var o deleteOptions
	command := &cobra.Command{
		Use: "delete (pv/NAME | BACKEND_CLAIM)", Short: "Delete a volume that no claim has, with its server, its disk and all its data",
		Long: `Delete a kept, retained or orphaned volume, with its server, its disk and all its data.
It first shows what the volume holds, and asks. It refuses a volume that a claim has or waits for.

Of a pooled volume it deletes only the directory. A pool that has no volume left goes with its snapshots.
It deletes the disk even if the backend's class says Retain. A disk that was made by hand is left for you to erase.
It also refuses a volume that is still mounted. If the server is stopped or not ready, it cannot tell, and goes on.
It needs the daemon, and takes about half a minute. After an interruption, run it again with pv/ and the disk's name.

Rights: get and patch claims in the servers' namespace, and those that list needs for usage.
Across the cluster, list claims, get and patch PVs, and get the namespace kube-system.`,
		Example: "  kubectl nfsrwx delete pv/disk-17",
		Args:    takes(1, 1), ValidArgsFunction: s.completeOrphan(),
		RunE: s.connected(func(ctx context.Context, args []string) error { return s.delete(ctx, joinKind(args)[0], o) }),
	}
	o.addFlags(command)
	command.Flags().BoolVarP(&o.yes, "yes", "y", false, "delete without asking")
	command.Flags().BoolVar(&o.unusedElsewhere, "unused-elsewhere", false, "also delete a disk whose PV came from another cluster's backup, as no cluster needs its data")
	return command
}

func (s *session) delete(ctx context.Context, source string, o deleteOptions) error {
	request := deletion.Request{MayBePV: !strings.Contains(source, "/"), UnusedElsewhere: o.unusedElsewhere}
	var err error
	if request.PV, request.Claim, err = s.volumeOrClaimNamed(source); err != nil {
		return err
	}
	target, err := deletion.Find(ctx, s.reader, request)
	if err != nil {
		return err
	}
	s.Table(factsOf(target))
	disk, doomed := target.Disk(), "the volume and its server"
	if target.Pooled() {
		doomed = "volume " + target.Volume + " and all its data"
	} else if disk != nil && target.CanEraseDisk() {
		doomed = "disk " + disk.Name + " and all its data"
	}
	if o.dryRun {
		s.Printf("Delete %s (dry run)", doomed)
		return nil
	}
	if !o.yes {
		if err := s.Confirm(ctx, "this deletes "+doomed+", and cannot be undone"); err != nil {
			return err
		}
	}
	if err := target.Delete(ctx, s.Console, o.patience()); err != nil {
		return err
	}
	s.Printf("Deleted %s.", doomed)
	if disk != nil && !target.CanEraseDisk() {
		s.Notef("Warning: %s", target.AdviseErasing())
	}
	return nil
}

func factsOf(t *deletion.Target) [][]string {
	var rows [][]string
	add := func(label, format string, args ...any) {
		rows = append(rows, []string{label + ":", fmt.Sprintf(format, args...)})
	}
	if former := t.FormerClaim(); former.Name != "" {
		add("Former claim", "%s", former)
	}
	if t.PV != nil {
		add("Volume", "%s", t.PV.Name)
	}
	disk := t.Disk()
	switch {
	case t.Pooled():
		add("Pool", "%s, which stays for its other volumes and snapshots", naming.Volume(t.Server))
		disk = t.PV
	case t.Backend != nil:
		add("Server", "%s", t.Server)
	}
	if disk == nil {
		add("Disk", "none")
		return rows
	}
	facts := []string{console.Bytes(disk.Spec.Capacity.Storage().Value()), console.Age(disk.CreationTimestamp.Time) + " old"}
	if class := storagehelpers.GetPersistentVolumeClass(disk); class != "" {
		facts = append(facts, "class "+class)
	}
	if t.Pooled() {
		add("Size", "%s", facts[0])
	} else {
		add("Disk", "%s (%s)", disk.Name, strings.Join(facts, ", "))
	}
	switch {
	case volume.IsPool(t.Server) && !t.Pooled() && t.Usage != nil:
		add("Holds", "%d snapshots, which backups may need", t.Snapshots)
	case volume.IsPool(t.Server) && !t.Pooled():
		add("Holds", "not known, as no server runs for it. A pool may hold many volumes, and snapshots that backups need")
	case t.Usage != nil && t.Usage.SharedFilesystem:
		add("Holds", "not known, as the disk is a directory among others")
	case t.Usage != nil:
		add("Holds", "%s in %d inodes", console.Bytes(t.Usage.UsedBytes), t.Usage.UsedInodes)
	default:
		verb := "import"
		if t.PV != nil && volume.IsReleasedForDeletion(t.PV) {
			verb = "undelete"
		}
		add("Holds", "not known, nor whether it is mounted, as no server runs for it. To look at its files: kubectl nfsrwx %s pv/%s", verb, disk.Name)
	}
	return rows
}
