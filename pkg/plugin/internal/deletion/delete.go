package deletion

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/console"
)

// noClaim is a UID that no claim has. In a PV's claimRef, it makes Kubernetes release a PV that was never bound.
const noClaim types.UID = "none"

var errTaken = errors.New("it has taken the volume meanwhile, so nothing is deleted")

// Delete removes the server and then the disk, and waits until both are gone.
func (t *Target) Delete(ctx context.Context, out console.Console, timeout time.Duration) error {
	if t.hasServer() {
		if err := t.whileUnchanged(ctx, out, timeout, t.request, (*Target).orderDeletion); err != nil {
			return err
		}
		if err := out.Await(ctx, timeout, t.pendingServer); errors.Is(err, errTaken) {
			return err
		} else if err != nil {
			return errors.Errorf("%v. The deletion has been ordered, and the daemon goes on with it. %s", err, t.adviseAfterInterruption())
		}
	}
	disk := t.Disk()
	if disk == nil || !t.CanEraseDisk() {
		return nil
	}
	// The daemon keeps a disk whose own policy is Retain.
	live, err := t.liveDisk(ctx)
	if err == nil && live != nil && live.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		alone := &Target{Objects: bare(t.Server, disk), reader: t.reader}
		err = alone.whileUnchanged(ctx, out, timeout, Request{PV: disk.Name, UnusedElsewhere: t.request.UnusedElsewhere}, (*Target).releaseDisk)
	}
	if err != nil {
		return err
	}
	return errors.Wrap(out.Await(ctx, timeout, t.pendingDisk), "the disk has been handed to its backend for deletion")
}

func (t *Target) adviseAfterInterruption() string {
	advice := "Run this command again to finish"
	if disk := t.Disk(); disk != nil {
		advice = "To finish, run: kubectl nfsrwx delete pv/" + disk.Name
	}
	if t.PV != nil {
		return fmt.Sprintf("To keep the volume after all, set the reclaim policy of PV %s to Retain at once. %s", t.PV.Name, advice)
	}
	return advice
}

// whileUnchanged makes every check again just before a write, as a person may have taken minutes to agree.
func (t *Target) whileUnchanged(ctx context.Context, out console.Console, timeout time.Duration, request Request, write func(*Target, context.Context) error) error {
	return out.Await(ctx, timeout, func(ctx context.Context) (string, error) {
		now, err := Find(ctx, t.reader, request)
		if err != nil {
			return "", err
		}
		if now.uids() != t.uids() {
			return "", errors.New("the volume's objects have changed since they were shown, so they are kept; run this command again")
		}
		if err = write(now, ctx); apierrors.IsConflict(err) {
			return "something else is changing the volume's objects", nil
		}
		return "", err
	})
}

func (t *Target) uids() (uids [3]types.UID) {
	if t.PV != nil {
		uids[0] = t.PV.UID
	}
	if t.Backend != nil {
		uids[1] = t.Backend.UID
	}
	if disk := t.Disk(); disk != nil {
		uids[2] = disk.UID
	}
	return uids
}

// orderDeletion stores the evidence on which the daemon deletes a server.
func (t *Target) orderDeletion(ctx context.Context) error {
	core, disk := t.reader.Client.CoreV1(), t.Disk()
	// The daemon gives a disk its own policy back, and the person was told that this one stays.
	if disk != nil && !t.CanEraseDisk() {
		const retain = string(corev1.PersistentVolumeReclaimRetain)
		if _, err := patch.Send(ctx, core.PersistentVolumes(), patch.OfVersion(disk).Annotate(naming.AnnotationReclaimPolicy, retain).Label(naming.LabelReclaimPolicy, retain)); err != nil {
			return errors.Wrapf(err, "keep disk %s", disk.Name)
		}
	}
	if t.PV == nil {
		_, err := patch.Send(ctx, core.PersistentVolumeClaims(t.Server.Namespace), objects.OrderDeletion(t.Backend, t.DisksOfBackend()))
		return errors.Wrapf(err, "annotate PVC %s", t.Server)
	}
	change, pv := release(t.PV, t.FormerClaim()), t.PV.DeepCopy()
	pv.Spec.ClaimRef = change.Spec.ClaimRef
	// If a claim takes the volume after all, the daemon gives the PV its present policy back.
	change.Annotate(naming.AnnotationBound, volume.Binding(pv)).Annotate(naming.AnnotationReclaimPolicy, string(volume.TermsOf(t.PV).ReclaimPolicy))
	change.Annotate(naming.AnnotationKeptUntil, volume.LongAgo)
	if disk := t.Objects.Disk(); disk != nil {
		change.Annotate(naming.AnnotationDisk, volume.IDOf(disk).String())
	}
	_, err := patch.Send(ctx, core.PersistentVolumes(), change)
	return errors.Wrapf(err, "set PV %s to Delete", pv.Name)
}

func (t *Target) releaseDisk(ctx context.Context) error {
	_, err := patch.Send(ctx, t.reader.Client.CoreV1().PersistentVolumes(), release(t.Disk(), t.Server))
	return errors.Wrapf(err, "set PV %s to Delete", t.Disk().Name)
}

// release returns the patch after which Kubernetes wants a PV deleted.
func release(pv *corev1.PersistentVolume, holder types.NamespacedName) *patch.Patch {
	change := patch.OfVersion(pv)
	change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimDelete
	change.Spec.ClaimRef = &corev1.ObjectReference{Namespace: holder.Namespace, Name: holder.Name, UID: noClaim}
	if pv.Spec.ClaimRef != nil {
		change.Spec.ClaimRef.UID = cmp.Or(pv.Spec.ClaimRef.UID, noClaim)
	}
	return change
}

func (t *Target) pendingServer(ctx context.Context) (string, error) {
	core := t.reader.Client.CoreV1()
	if t.PV != nil {
		if pv, err := core.PersistentVolumes().Get(ctx, t.PV.Name, metav1.GetOptions{}); err == nil && pv.UID == t.PV.UID {
			if pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID != release(t.PV, t.FormerClaim()).Spec.ClaimRef.UID {
				return "", errors.Wrapf(errTaken, "claim %s", volume.HolderOf(pv))
			}
			return t.cause(ctx, pv, "the daemon gives nodes 15 s to unmount, and then deletes "+map[bool]string{false: "the server", true: "the directory"}[t.Pooled()]), nil
		} else if err != nil && !apierrors.IsNotFound(err) {
			return "", err
		}
	}
	if t.Backend != nil && !t.Pooled() {
		if backend, err := core.PersistentVolumeClaims(t.Server.Namespace).Get(ctx, t.Server.Name, metav1.GetOptions{}); err == nil && backend.UID == t.Backend.UID {
			if t.PV == nil && backend.DeletionTimestamp == nil && !volume.HasDeletionOrder(backend) {
				return "", errors.Wrap(errTaken, "a claim that the disk was attached to")
			}
			return t.cause(ctx, backend, "the server is stopping"), nil
		} else if err != nil && !apierrors.IsNotFound(err) {
			return "", err
		}
	}
	return "", nil
}

// liveDisk returns nil once the disk is gone.
func (t *Target) liveDisk(ctx context.Context) (*corev1.PersistentVolume, error) {
	disk, err := t.reader.Client.CoreV1().PersistentVolumes().Get(ctx, t.Disk().Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && disk.UID != t.Disk().UID) {
		return nil, nil
	}
	return disk, errors.Wrapf(err, "read PV %s", t.Disk().Name)
}

func (t *Target) pendingDisk(ctx context.Context) (string, error) {
	disk, err := t.liveDisk(ctx)
	if err != nil || disk == nil {
		return "", err
	}
	pending := fmt.Sprintf("the backend, %s, is deleting the disk", provisionerOf(disk))
	// A backend's first tries often fail, while the disk is still attached.
	if failure := t.cause(ctx, disk, ""); failure != "" {
		pending += ", and tries again after: " + failure
	}
	return pending, nil
}

// cause returns what the events say holds an object's deletion up, or else the usual cause.
func (t *Target) cause(ctx context.Context, object metav1.Object, usual string) string {
	events, _ := t.reader.Events(ctx, object.GetNamespace(), "involvedObject.uid="+string(object.GetUID())) // The usual cause will do.
	return cmp.Or(volume.LatestMessage(events, time.Time{}, naming.EventVolumeInUse, naming.EventDeletionHeld, naming.EventVolumeFailedDelete, naming.EventNotAdopted), usual)
}
