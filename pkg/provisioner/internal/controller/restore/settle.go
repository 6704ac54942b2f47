package restore

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// settle ends the restore of a bound claim, if there was one, and readies it for the next.
// For a new volume that is one write: its key.
func (j *job) settle(ctx context.Context, pv *corev1.PersistentVolume) error {
	server := volume.ServerOf(pv, "")
	managed := j.Inventory.Managed(server)
	if managed == nil || managed.Claim == nil || managed.Claim.UID != j.claim.UID || j.claim.Status.Phase != corev1.ClaimBound {
		return nil
	}
	if volume.AwaitsClaim(managed.PV) || managed.PV.Annotations[naming.AnnotationMade] == "" {
		// A PV that was saved with its claim's UID looks bound for as long as the cache has that claim, and would lose its disk.
		if current, err := j.isCurrent(ctx, j.claim); !current {
			return err
		}
		if err := j.settleVolume(ctx, managed.PV); err != nil {
			return err
		}
	}
	backend := managed.Backend
	if backend == nil || !volume.IsBackend(backend) || backend.DeletionTimestamp != nil {
		return nil
	}
	key := j.keyFor(backend, pv.Name)
	if err := j.settleBackend(ctx, backend, key, pv.Annotations[naming.AnnotationAddress]); err != nil {
		return err
	}
	_, startedEmpty := j.claim.Annotations[naming.AnnotationStartEmpty]
	if (volume.KeyOf(j.claim) == key && !startedEmpty) || j.keyed == j.claim.ResourceVersion {
		return nil
	}
	// The next restore must not inherit the choice of an empty volume.
	change := patch.Of(j.claim).Annotate(naming.AnnotationKey, key.String()).Unannotate(naming.AnnotationStartEmpty)
	if _, err := patch.Send(ctx, j.Client.CoreV1().PersistentVolumeClaims(j.claim.Namespace), change); err != nil {
		return errors.Wrapf(err, "give PVC %s its key", nameOf(j.claim))
	}
	j.keyed = j.claim.ResourceVersion
	return nil
}

// settleVolume makes a PV that came back an ordinary one, which its claim's deletion can delete.
func (j *job) settleVolume(ctx context.Context, pv *corev1.PersistentVolume) error {
	change := patch.OfVersion(pv).Annotate(naming.AnnotationMade, volume.MadeAt(pv.CreationTimestamp.Time)).Unannotate(naming.AnnotationReclaimPolicy)
	change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimPolicy(pv.Annotations[naming.AnnotationReclaimPolicy])
	_, err := patch.Send(ctx, j.Client.CoreV1().PersistentVolumes(), change)
	return errors.Wrapf(err, "note that PV %s is bound", pv.Name)
}

// keyFor keeps a key that either side still has, so that earlier backups go on matching.
func (j *job) keyFor(backend *corev1.PersistentVolumeClaim, name string) volume.Key {
	for _, key := range []volume.Key{volume.KeyOf(backend), volume.KeyOf(j.claim)} {
		if key.IsFor(nameOf(j.claim), name) {
			return key
		}
	}
	return volume.NewKey(nameOf(j.claim), name)
}

func (j *job) settleBackend(ctx context.Context, backend *corev1.PersistentVolumeClaim, key volume.Key, address string) error {
	attached := backend.Annotations[naming.AnnotationAttachTo] == volume.AttachmentTo(j.claim)
	// The mark is still there on a backend claim that was backed up before its hand-over.
	marked := volume.IsProvisional(backend) && !volume.IsUnused(backend)
	moved := !volume.IsProvisional(backend) && backend.Annotations[naming.AnnotationAddress] != address
	renamed := volume.ClaimOf(backend).NamespacedName != nameOf(j.claim)
	if volume.KeyOf(backend) == key && !renamed && !attached && !marked && !moved {
		return nil
	}
	change := patch.OfVersion(backend).Annotate(naming.AnnotationKey, key.String()).Annotate(naming.AnnotationAddress, address).Unannotate(naming.AnnotationProvisional)
	if renamed {
		change.Label(naming.LabelClaimNamespace, j.claim.Namespace).Label(naming.LabelClaimName, naming.LabelValue(j.claim.Name)).Annotate(naming.AnnotationClaimName, j.claim.Name)
	}
	if attached {
		change.Unannotate(naming.AnnotationAttachTo)
	}
	_, err := patch.Send(ctx, j.Client.CoreV1().PersistentVolumeClaims(backend.Namespace), change)
	return errors.Wrapf(err, "note on PVC %s whose disk it is", nameOf(backend))
}
