package importer

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/console"
)

// Step is one write, or one wait.
type Step struct {
	// Title is empty for a step that is not worth a line.
	Title string
	Do    func(context.Context) error
}

// Steps returns what is left to do, in order. From the first on, the disk is set to Retain and its claimRef has a UID,
// so that it can be neither reclaimed nor bound by another claim. timeout limits each wait.
func (im *Import) Steps(out console.Console, timeout time.Duration) []Step {
	var steps []Step
	add := func(needed bool, do func(context.Context) error, title string) {
		if needed {
			steps = append(steps, Step{Title: title, Do: do})
		}
	}
	await := func(check func(context.Context) (string, error)) func(context.Context) error {
		return func(ctx context.Context) error { return out.Await(ctx, timeout, check) }
	}
	if pv := im.disk; pv != nil {
		add(!volume.IsRetainedFor(pv, im.Server.key()) || pv.Annotations[naming.AnnotationImport] != im.String(), im.retain, "Set PV "+pv.Name+" to Retain, and note the import on it")
		add(im.Doomed() != nil, im.deleteSource, "Delete claim "+im.Source.String())
		add(im.Doomed() != nil, await(im.sourceIsGone), "")
		add(im.backend.UID == "", im.create(&im.backend), fmt.Sprintf("Create backend claim %s, with the layout %s", im.Server, im.Layout))
		add(!volume.Holds(im.backend, pv), im.giveDisk, "Give the PV to the backend claim")
	}
	if im.IsPool() {
		return append(steps, Step{Do: await(im.poolServes)}, Step{Do: im.finish})
	}
	add(im.shared.UID == "", im.create(&im.shared), fmt.Sprintf("Create shared claim %s, of class %s", im.Target, im.Class))
	add(im.shared.Status.Phase != corev1.ClaimBound, im.attach, "Have the daemon attach the disk to it")
	add(true, await(im.isBound), "")
	add(im.disk != nil, im.finish, "")
	return steps
}

// retain fails if the PV has changed since the checks, which may then no longer hold. Its status may: Kubernetes can be late to mark it as released.
func (im *Import) retain(ctx context.Context) error {
	err := im.retainVersion(ctx)
	if !apierrors.IsConflict(err) {
		return err
	}
	live, readErr := im.core.PersistentVolumes().Get(ctx, im.disk.Name, metav1.GetOptions{})
	if readErr != nil || live.UID != im.disk.UID || live.DeletionTimestamp != nil ||
		!equality.Semantic.DeepEqual(live.Spec, im.disk.Spec) || !maps.Equal(live.Annotations, im.disk.Annotations) {
		return err
	}
	im.disk = live
	return im.retainVersion(ctx)
}

func (im *Import) retainVersion(ctx context.Context) error {
	change := patch.OfVersion(im.disk).Annotate(naming.AnnotationImport, im.String()).Annotate(naming.AnnotationDiskOf, im.Server.String())
	if im.disk.Annotations[naming.AnnotationDiskOf] == "" {
		change.Annotate(naming.AnnotationReclaimPolicy, string(im.disk.Spec.PersistentVolumeReclaimPolicy))
	}
	change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	if holder := im.disk.Spec.ClaimRef; holder == nil || holder.UID == "" {
		change.Spec.ClaimRef = im.backendReference()
		change.Spec.ClaimRef.UID = im.Holder
	}
	_, err := patch.Send(ctx, im.core.PersistentVolumes(), change)
	return errors.Wrapf(err, "set PV %s to Retain", im.disk.Name)
}

func (im *Import) backendReference() *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: im.Server.Namespace, Name: im.Server.Name,
		UID: im.backend.UID, ResourceVersion: im.backend.ResourceVersion,
	}
}

// readDisk returns the PV as it is now, if it is still safe and still this import's.
func (im *Import) readDisk(ctx context.Context) (*corev1.PersistentVolume, error) {
	pv, err := im.core.PersistentVolumes().Get(ctx, im.disk.Name, metav1.GetOptions{})
	if err != nil {
		return nil, errors.Wrapf(err, "read PV %s", im.disk.Name)
	}
	if !volume.IsRetainedFor(pv, im.Server.key()) || pv.DeletionTimestamp != nil {
		return nil, errors.Errorf("PV %s is being deleted, or something has taken it off Retain; stop whatever manages it", pv.Name)
	}
	return pv, im.checkHolder(pv)
}

func (im *Import) deleteSource(ctx context.Context) error {
	if _, err := im.readDisk(ctx); err != nil {
		return err
	}
	// A pod may have come while a person was asked.
	if err := im.checkUsers(ctx); err != nil {
		return err
	}
	err := im.core.PersistentVolumeClaims(im.Source.Namespace).Delete(ctx, im.Source.Name, *metav1.NewPreconditionDeleteOptions(string(im.Holder)))
	if apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Wrapf(err, "delete claim %s", im.Source)
}

// sourceIsGone is Kubernetes' word that no pod has the disk.
func (im *Import) sourceIsGone(ctx context.Context) (string, error) {
	claim, err := im.core.PersistentVolumeClaims(im.Source.Namespace).Get(ctx, im.Source.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && claim.UID != im.Holder) {
		return "", nil
	} else if err != nil {
		return "", errors.Wrapf(err, "read claim %s", im.Source)
	}
	return fmt.Sprintf("claim %s is held by its finalizers %v", im.Source, claim.Finalizers), nil
}

// create returns a step that replaces a draft with the claim that was made from it.
func (im *Import) create(claim **corev1.PersistentVolumeClaim) func(context.Context) error {
	return func(ctx context.Context) error {
		draft := *claim
		made, err := im.core.PersistentVolumeClaims(draft.Namespace).Create(ctx, draft, metav1.CreateOptions{})
		if err == nil {
			*claim = made
		}
		return errors.Wrapf(err, "create claim %s", volume.NameOf(draft))
	}
}

func (im *Import) giveDisk(ctx context.Context) error {
	// Kubernetes is marking the PV as released at about this time.
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		pv, err := im.readDisk(ctx)
		if err != nil {
			return err
		}
		change := patch.OfVersion(pv)
		change.Spec.ClaimRef = im.backendReference()
		_, err = patch.Send(ctx, im.core.PersistentVolumes(), change)
		return errors.Wrapf(err, "bind PV %s to claim %s", pv.Name, im.Server)
	})
}

func (im *Import) attach(ctx context.Context) error {
	if im.pooled != nil {
		_, err := patch.Send(ctx, im.core.PersistentVolumes(), patch.Of(im.pooled).Annotate(naming.AnnotationAttachTo, volume.AttachmentTo(im.shared)))
		return errors.Wrapf(err, "annotate PV %s", im.pooled.Name)
	}
	change := patch.Of(im.backend).Annotate(naming.AnnotationAttachTo, volume.AttachmentTo(im.shared))
	_, err := patch.Send(ctx, im.core.PersistentVolumeClaims(im.Server.Namespace), change)
	return errors.Wrapf(err, "annotate claim %s", im.Server)
}

func (im *Import) isBound(ctx context.Context) (string, error) {
	claim, err := im.core.PersistentVolumeClaims(im.Target.Namespace).Get(ctx, im.Target.Name, metav1.GetOptions{})
	if err != nil {
		return "", errors.Wrapf(err, "read claim %s", im.Target)
	}
	if claim.UID != im.shared.UID {
		return "", errors.Errorf("claim %s has been replaced", im.Target)
	}
	if claim.Status.Phase == corev1.ClaimBound {
		return "", nil
	}
	objects, err := im.reader.Server(ctx, im.Server.key())
	if err != nil {
		return "", err
	}
	switch state := objects.State(); {
	case im.disk != nil && !objects.Bound():
		// Its warning, that the disk is another claim's, dates from before the disk was given to it.
		return "Kubernetes has yet to bind the backend claim", nil
	case state.Reason == volume.Serving:
		return "the server serves, and the claim has yet to bind", nil
	case objects.Deployment != nil:
		return state.Message, nil
	}
	warnings, err := im.reader.Events(ctx, claim.Namespace, "type="+corev1.EventTypeWarning+",involvedObject.uid="+string(claim.UID))
	if cause := volume.LatestMessage(warnings, time.Time{}, naming.EventRestoreWaiting); cause != "" {
		return cause, nil
	}
	return "the daemon has yet to make the server", err
}

func (im *Import) finish(ctx context.Context) error {
	_, err := patch.Send(ctx, im.core.PersistentVolumes(), patch.Of(im.disk).Unannotate(naming.AnnotationImport))
	return errors.Wrapf(err, "remove the note of the import from PV %s", im.disk.Name)
}
