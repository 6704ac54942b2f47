package plugin

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

type snapshotOptions struct {
	change
	class string
}

func (s *session) snapshotCommand() *cobra.Command {
	var o snapshotOptions
	command := &cobra.Command{
		Use: "snapshot CLAIM [NAME]", Short: "Take a VolumeSnapshot of a claim's disk, from which its namespace can restore",
		Long: `Take a VolumeSnapshot of a claim's disk, from which its namespace can restore.
It is named NAMESPACE.NAME in the servers' namespace, where you delete it with kubectl. NAME defaults to the claim's name and the time.
To restore it, give a new claim a dataSource of kind VolumeSnapshot with the name NAME.
A pooled volume's is named NAME in the claim's own namespace, as it holds only that volume.
After a timeout, the same command goes on waiting. With durability: async, the snapshot may lack the last writes.

Rights: get and create VolumeSnapshots in the servers' namespace.`,
		Args: takes(1, 2), ValidArgsFunction: s.completeClaim(true),
		RunE: s.connected(func(ctx context.Context, args []string) error { return s.snapshot(ctx, joinKind(args), o) }),
	}
	o.addFlags(command)
	command.Flags().StringVar(&o.class, "class", "", "the VolumeSnapshotClass (default: the backend driver's default)")
	return command
}

func (s *session) snapshot(ctx context.Context, args []string, o snapshotOptions) error {
	v, err := s.serverNamed(ctx, args[:1])
	if err != nil {
		return err
	}
	if !v.Objects.Bound() || !volume.IsRecorded(v.Objects.Backend) {
		return errors.Errorf("backend claim %s has no disk, or the daemon has yet to adopt it; see kubectl nfsrwx describe %s", v.Objects.Server, volume.NameOf(v.Claim))
	}
	name := v.Claim.Name + time.Now().UTC().Format("-20060102-150405")
	if len(args) > 1 {
		name = args[1]
	}
	wanted := snapshot.OfDisk(snapshot.NameFor(v.Claim.Namespace, name), o.class, v.Claim, v.Objects.Backend)
	if len(validation.IsDNS1123Subdomain(wanted.Name)) > 0 {
		return errors.Errorf("%q cannot be a snapshot's name; give one of lower-case letters, digits and dashes, at most %d long", name, validation.DNS1123SubdomainMaxLength-len(v.Claim.Namespace)-1)
	}
	if v.Objects.Pooled() {
		wanted.ObjectMeta, wanted.Spec.Source.PersistentVolumeClaimName = metav1.ObjectMeta{Namespace: v.Claim.Namespace, Name: name}, &v.Claim.Name
	} else if own, _ := s.reader.Snapshots.Find(ctx, types.NamespacedName{Namespace: v.Claim.Namespace, Name: name}); own != nil {
		// No claim could tell the two apart.
		return errors.Errorf("namespace %s has a VolumeSnapshot of its own named %s; choose another name", own.Namespace, name)
	}
	if err := s.takeSnapshot(ctx, wanted, o); err != nil {
		return err
	}
	stored := volume.NameOf(wanted)
	if o.dryRun {
		s.Printf("Take VolumeSnapshot %s of claim %s (dry run)", stored, types.NamespacedName{Namespace: stored.Namespace, Name: *wanted.Spec.Source.PersistentVolumeClaimName})
		return nil
	}
	err = s.Await(ctx, o.patience(), func(ctx context.Context) (string, error) {
		found, err := s.reader.Snapshots.Find(ctx, stored)
		if found == nil {
			return "", cmp.Or(err, errors.New("it has been deleted"))
		}
		return snapshot.StatusOf(found).WhyUnready(), nil
	})
	if err != nil {
		return errors.Errorf("VolumeSnapshot %s is not ready: %v. To go on waiting: kubectl nfsrwx snapshot %s %s", stored, err, volume.NameOf(v.Claim), name)
	}
	s.Notef("VolumeSnapshot %s is ready. A new claim in namespace %s, of at least %s, restores it with:", stored, v.Claim.Namespace, v.Claim.Spec.Resources.Requests.Storage())
	// A name such as 2026 needs quotes.
	quoted, _ := yaml.Marshal(name)
	for _, line := range []string{"dataSource:", "  apiGroup: " + snapshot.Group, "  kind: " + snapshot.Kind, "  name: " + strings.TrimSpace(string(quoted))} {
		s.Printf("%s", line)
	}
	return nil
}

// takeSnapshot accepts one of that name only while it is unfinished: a ready one would pass old data off as new.
func (s *session) takeSnapshot(ctx context.Context, wanted *snapshot.Snapshot, o snapshotOptions) error {
	switch found, err := s.reader.Snapshots.Find(ctx, volume.NameOf(wanted)); {
	case err != nil:
		return err
	case found == nil:
		var options metav1.CreateOptions
		if o.dryRun {
			options.DryRun = []string{metav1.DryRunAll}
		}
		_, err := s.reader.Snapshots.VolumeSnapshots(wanted.Namespace).Create(ctx, wanted, options)
		return errors.Wrapf(err, "create VolumeSnapshot %s", volume.NameOf(wanted))
	case snapshot.StatusOf(found).Ready:
		return errors.Errorf("VolumeSnapshot %s was taken at %s and is ready to restore from; for a new one, choose another name", volume.NameOf(found), found.CreationTimestamp.UTC().Format(time.RFC3339))
	case !ptr.Equal(found.Spec.Source.PersistentVolumeClaimName, wanted.Spec.Source.PersistentVolumeClaimName) || (o.class != "" && !ptr.Equal(found.Spec.VolumeSnapshotClassName, &o.class)):
		return errors.Errorf("VolumeSnapshot %s exists, of another volume or class; delete it, or choose another name", volume.NameOf(found))
	}
	s.Notef("VolumeSnapshot %s was begun earlier, and is not taken again", volume.NameOf(wanted))
	return nil
}
