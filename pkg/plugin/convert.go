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

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

type convertOptions struct {
	change
	to              string
	all, everywhere bool
}

func (s *session) convertCommand() *cobra.Command {
	var o convertOptions
	command := &cobra.Command{
		Use: "convert (CLAIM | --all | -A)", Short: "Turn volumes from nfs to csi, or back while no pod uses them, with no copy",
		Long: `Turn volumes from nfs to csi, or back while no pod uses them, with no copy.
The claim stays, and so do the PV's name, reclaim policy, labels and mount options.
The server restarts with the current image and settings, even if restarts are manual.
--to nfs also sets nfsrwx.io/autoConvert=false on the backend claim, so that the daemon does not convert it again.

Rights: get and patch claims in the servers' namespace. Across the cluster, list nodes and CSINodes, get PVs, and for -A list claims.`,
		Args: takes(0, 1), ValidArgsFunction: s.completeClaim(true),
		RunE: s.connected(func(ctx context.Context, args []string) error { return s.convert(ctx, args, o) }),
	}
	o.addFlags(command)
	command.Flags().StringVar(&o.to, "to", string(volume.CSI), "the kind of volume: csi or nfs")
	command.Flags().BoolVar(&o.all, "all", false, "convert every volume of the namespace")
	command.Flags().BoolVarP(&o.everywhere, "all-namespaces", "A", false, "convert every volume of the cluster")
	return command
}

func (s *session) convert(ctx context.Context, args []string, o convertOptions) error {
	kind := volume.Kind(strings.ToLower(strings.TrimSpace(o.to)))
	if kind != volume.CSI && kind != volume.NFS {
		return errors.Errorf("--to is %q; write csi or nfs", o.to)
	}
	volumes, err := s.volumesToConvert(ctx, args, o)
	if err != nil {
		return err
	}
	if kind == volume.CSI {
		if lacking, err := s.reader.NodesWithoutPlugin(ctx); err != nil {
			return err
		} else if lacking != "" {
			return errors.New(lacking)
		}
	}
	failed := 0
	for _, v := range volumes {
		if err := s.convertOne(ctx, v, kind, o); err != nil {
			if err = errors.Wrapf(err, "claim %s", volume.NameOf(v.Claim)); len(args) > 0 || ctx.Err() != nil {
				return err
			}
			s.Notef("Warning: %v", err)
			failed++
		}
	}
	if failed > 0 {
		return errors.Errorf("%d of %d volumes were not converted, for the reasons above; run this again for them later", failed, len(volumes))
	} else if len(volumes) == 0 {
		s.Notef("No bound claim was found")
	}
	return nil
}

func (s *session) volumesToConvert(ctx context.Context, args []string, o convertOptions) ([]*inventory.Volume, error) {
	if (len(args) > 0) == (o.all || o.everywhere) {
		return nil, errors.New("name one claim, or give --all for a namespace or -A for the cluster")
	}
	if len(args) > 0 {
		v, err := s.volumeNamed(ctx, args)
		return []*inventory.Volume{v}, err
	}
	namespace := s.namespace
	if o.everywhere {
		namespace = metav1.NamespaceAll
	}
	volumes, err := s.reader.Volumes(ctx, namespace)
	return slices.DeleteFunc(volumes, func(v *inventory.Volume) bool { return v.Claim.Status.Phase == corev1.ClaimPending || v.IsGuest }), err
}

// convertOne only gives the order. The daemon carries it out, also if this command is interrupted.
func (s *session) convertOne(ctx context.Context, v *inventory.Volume, kind volume.Kind, o convertOptions) error {
	switch {
	case v.IsGuest:
		return guestError(v)
	case volume.IsPooled(v.PV) && kind == volume.NFS:
		return errors.New("it is in a pool, where only the node plugin keeps a pod from its neighbours' volumes; copy its files to a claim of a class with no poolSize")
	case v.Objects == nil && len(s.reader.Missing) > 0:
		return errors.Errorf("this takes an administrator's rights. %s", strings.Join(s.reader.Missing, ". "))
	case v.Objects == nil || v.Objects.Backend == nil || !volume.IsRecorded(v.Objects.Backend) || v.Claim.Status.Phase == corev1.ClaimPending:
		return errors.Errorf("it has no volume that the daemon has made or adopted: %s", v.State().Message)
	}
	claim, backend := volume.NameOf(v.Claim), v.Objects.Backend
	_, ordered := volume.ConversionOf(backend)
	// The PV is missing for a moment in every conversion.
	begun := ordered || v.PV == nil || (volume.KindOf(v.PV) == kind && v.Objects.Deployment != nil && volume.KindServedBy(v.Objects.Deployment) != kind)
	if !begun && volume.KindOf(v.PV) == kind {
		return s.keepKind(ctx, v, o)
	}
	if !begun {
		if err := s.checkPods(ctx, v, kind); err != nil {
			return err
		}
	}
	if o.dryRun {
		s.Printf("Convert the volume of %s to %s (dry run)", claim, kind)
		return nil
	}
	if !begun {
		order := patch.Of(backend).Annotate(naming.AnnotationConvertTo, volume.Conversion{To: kind, PV: v.PV.UID}.String())
		if _, err := patch.Send(ctx, s.reader.Client.CoreV1().PersistentVolumeClaims(backend.Namespace), order); err != nil {
			return errors.Wrapf(err, "annotate PVC %s", v.Objects.Server)
		}
	}
	return s.awaitConversion(ctx, v, kind, o)
}

// keepKind also keeps the daemon from converting an nfs volume.
func (s *session) keepKind(ctx context.Context, v *inventory.Volume, o convertOptions) error {
	backend := v.Objects.Backend
	if !volume.IsCSI(v.PV) && !bool(o.dryRun) {
		if _, err := patch.Send(ctx, s.reader.Client.CoreV1().PersistentVolumeClaims(backend.Namespace), patch.OfVersion(backend).Annotate(naming.AnnotationAutoConvert, "false")); err != nil {
			return errors.Wrapf(err, "annotate PVC %s", v.Objects.Server)
		}
	}
	s.Printf("The volume of %s is of kind %s already.", volume.NameOf(v.Claim), volume.KindOf(v.PV))
	return nil
}

// checkPods gives at once what the daemon would refuse.
func (s *session) checkPods(ctx context.Context, v *inventory.Volume, kind volume.Kind) error {
	users, err := s.reader.Users(ctx, v)
	if err != nil {
		return err
	}
	for _, pod := range slices.DeleteFunc(users, func(pod inventory.Pod) bool { return pod.Node == "" }) {
		node, err := s.reader.Client.CoreV1().Nodes().Get(ctx, pod.Node, metav1.GetOptions{})
		if err != nil {
			return errors.Wrapf(err, "read the node of pod %s", pod.FullName())
		}
		if why := v.Objects.PodsObjection(kind, pod.FullName(), node); why != "" {
			return errors.New(why)
		}
	}
	return nil
}

func (s *session) awaitConversion(ctx context.Context, v *inventory.Volume, kind volume.Kind, o convertOptions) error {
	core, server, claim := s.reader.Client.CoreV1(), v.Objects.Server, volume.NameOf(v.Claim)
	var pv *corev1.PersistentVolume
	err := s.Await(ctx, o.patience(), func(ctx context.Context) (string, error) {
		backend, err := core.PersistentVolumeClaims(server.Namespace).Get(ctx, server.Name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		if _, ordered := volume.ConversionOf(backend); ordered {
			return "the daemon has yet to replace the PV", nil
		}
		pv, err = core.PersistentVolumes().Get(ctx, v.Objects.Volume, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || (err == nil && !volume.WasSeenBound(pv)) {
			return "the claim has yet to bind to the new PV", nil
		} else if err != nil {
			return "", err
		}
		o, err := s.reader.Server(ctx, server)
		if err == nil && !servesItsKind(o, pv) {
			return "the server is being restarted for the new kind. One that started less than 90 s ago first waits for its clients to return", nil
		}
		return "", err
	})
	switch {
	case err != nil:
		return errors.Wrap(err, "the daemon goes on by itself, and this command waits for it if you run it again")
	case volume.KindOf(pv) != kind:
		return errors.Errorf("the volume keeps its kind; for the cause: kubectl events -n %s --for=pvc/%s", claim.Namespace, claim.Name)
	}
	s.Printf("The volume of %s is now of kind %s.", claim, kind)
	return nil
}

// servesItsKind does not wait for a server that is stopped or was down already, and so starts with the right template.
func servesItsKind(o volume.Objects, pv *corev1.PersistentVolume) bool {
	d := o.Deployment
	return d != nil && volume.KindServedBy(d) == volume.KindOf(pv) && (!volume.IsRestarting(d) || d.Annotations[naming.AnnotationWasDown] != "")
}
