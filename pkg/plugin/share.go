package plugin

import (
	"context"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

type shareOptions struct {
	change
	to       string
	readOnly bool
}

func (s *session) shareCommand() *cobra.Command {
	var o shareOptions
	command := &cobra.Command{
		Use: "share CLAIM --to=NAMESPACE/NAME", Short: "Give another namespace a claim of its own on the same volume",
		Long: `Give another namespace a claim of its own on the same volume. Deleting that claim never deletes the volume.

Rights: create and get claims in that namespace, and create and get PVs.`,
		Example: "  kubectl nfsrwx share uploads -n team --to=reports/uploads --read-only",
		Args:    takes(1, 1), ValidArgsFunction: s.completeClaim(true),
		RunE: s.connected(func(ctx context.Context, args []string) error { return s.share(ctx, args, o) }),
	}
	o.addFlags(command)
	command.Flags().StringVar(&o.to, "to", "", "the new claim, as NAMESPACE/NAME")
	command.Flags().BoolVar(&o.readOnly, "read-only", false, "let its pods only read")
	return command
}

func (s *session) share(ctx context.Context, args []string, o shareOptions) error {
	// A bare word could mean either half.
	if !strings.Contains(o.to, "/") {
		return errors.Errorf("--to is %q; write the new claim as NAMESPACE/NAME", o.to)
	}
	name, err := s.claimNamed(o.to)
	if err != nil {
		return errors.Wrap(err, "--to")
	}
	v, err := s.serverNamed(ctx, args)
	if err != nil {
		return err
	}
	if !volume.IsCSI(v.PV) {
		return errors.Errorf("claim %s has a volume of kind nfs, which cannot have guests; first run kubectl nfsrwx convert %[1]s", volume.NameOf(v.Claim))
	}
	pv, claim := objects.Guest(v.PV, name, o.readOnly)
	if claim, err = s.createGuest(ctx, pv, claim, bool(o.dryRun)); err != nil {
		return err
	}
	if o.dryRun {
		s.Printf("Share %s with the new claim %s (dry run)", volume.NameOf(v.Claim), name)
		return nil
	}
	if err := s.Await(ctx, o.patience(), func(ctx context.Context) (string, error) {
		live, err := s.reader.Client.CoreV1().PersistentVolumeClaims(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err == nil && live.Status.Phase != corev1.ClaimBound {
			return "Kubernetes has yet to bind the claim", nil
		}
		return "", err
	}); err != nil {
		return err
	}
	s.Printf("Claim %s shares the volume of %s, %s.", name, volume.NameOf(v.Claim), claim.Spec.AccessModes[0])
	return nil
}

// createGuest makes the claim first, so that the PV is never free for another of that name. It goes on where an earlier run has stopped.
func (s *session) createGuest(ctx context.Context, pv *corev1.PersistentVolume, wanted *corev1.PersistentVolumeClaim, dry bool) (*corev1.PersistentVolumeClaim, error) {
	var options metav1.CreateOptions
	if dry {
		options.DryRun = []string{metav1.DryRunAll}
	}
	core := s.reader.Client.CoreV1()
	claim, err := core.PersistentVolumeClaims(wanted.Namespace).Create(ctx, wanted, options)
	if apierrors.IsAlreadyExists(err) {
		claim, err = core.PersistentVolumeClaims(wanted.Namespace).Get(ctx, wanted.Name, metav1.GetOptions{})
		if err == nil && (claim.Spec.VolumeName != pv.Name || claim.DeletionTimestamp != nil || !slices.Equal(claim.Spec.AccessModes, wanted.Spec.AccessModes)) {
			return nil, errors.Errorf("claim %s exists already, and is not this guest; delete it, or choose another name with --to", volume.NameOf(wanted))
		}
	}
	if err != nil {
		return nil, errors.Wrapf(err, "create claim %s", volume.NameOf(wanted))
	}
	pv.Spec.ClaimRef.UID = claim.UID
	if _, err = core.PersistentVolumes().Create(ctx, pv, options); apierrors.IsAlreadyExists(err) {
		if pv, err = core.PersistentVolumes().Get(ctx, pv.Name, metav1.GetOptions{}); err == nil && !volume.Holds(claim, pv) {
			return nil, errors.Errorf("PV %s belongs to an earlier guest of that name; delete it if it does not go by itself, and run this command again", pv.Name)
		}
	}
	return claim, errors.Wrapf(err, "create the PV of claim %s", volume.NameOf(claim))
}
