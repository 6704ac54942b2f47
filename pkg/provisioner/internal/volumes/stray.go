package volumes

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// settleStray is for a directory that has no PV. One that was never handed over goes. Any other gets its PV again, which is how it is seen, given to a claim, and deleted.
func (v *Volume) settleStray() step.Verdict {
	directory, manifest := v.Pool.Directory, v.memory.manifestOf(v.Pool.Directory)
	switch {
	// The caches may lack a PV that the library has just saved.
	case v.PV != nil || directory == nil || directory.Snapshot || v.provisioning() || v.RecordErr != nil || !v.Lasted("stray", step.SettleTime):
		return step.Nothing
	case !v.Pool.Ready:
		return v.awaitPool()
	case manifest == nil:
		return step.Do(step.Find("read the directory's manifest", &v.memory.Manifest, directory.Digest, func(ctx context.Context, a *step.Actor) (Manifest, error) {
			if directory.Damage != "" {
				return v.readManifest(nil), nil
			}
			found, err := v.orders(a).Read(ctx, v.Identity)
			return v.readManifest(found.Record), err
		}))
	case manifest.Format > volume.Format:
		return step.Blocked("the pool's directory %s has format %d, and this release knows formats up to %d; upgrade nfsrwx", v.Identity, manifest.Format, volume.Format)
	case v.ClaimWaits():
		return v.recall(recallInterval)
	// The library is the only way to a user, and this process knows what it has given to that.
	case (manifest.Provisional || (v.memory.HandedOverByUs && !v.memory.Returned)) && (v.Claim == nil || v.Claim.Spec.VolumeName == ""):
		return v.discardDirectory(*manifest)
	}
	return v.remakePooled(*manifest)
}

func (v *Volume) discardDirectory(manifest Manifest) step.Verdict {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: manifest.Volume}}
	return step.ConfirmClaim(manifest.claim().NamespacedName, "has not had the volume", func(live *corev1.PersistentVolumeClaim) bool {
		return live == nil || live.UID != manifest.Claim.UID || (live.DeletionTimestamp != nil && live.Spec.VolumeName == "") || v.Pool.NameTaken
	}).Then(step.Confirm("no PV has the directory", pv, func(live *corev1.PersistentVolume) bool {
		member, _ := volume.MemberOf(live)
		return live == nil || (member != v.Member() && !volume.HasLostItsRecord(live))
	}), v.confirmManifest(), v.remove())
}

// confirmManifest also confirms that the directory exists.
func (v *Volume) confirmManifest() step.Action {
	return step.Check("confirm that the directory is unchanged", func(ctx context.Context, a *step.Actor) error {
		if v.Pool.Directory.Damage != "" {
			return nil
		}
		found, err := v.orders(a).Read(ctx, v.Identity)
		if err == nil && found.Digest() != v.Pool.Directory.Digest {
			return step.ErrStale
		}
		return err
	})
}

// remakePooled makes a PV that is no different from one out of a backup: nothing deletes it until it has been seen bound.
func (v *Volume) remakePooled(manifest Manifest) step.Verdict {
	record, isOwn := v.Record, v.Claim != nil
	record.Volume, record.Claim, record.Terms, record.TokenDigest = manifest.Volume, manifest.claim(), manifest.Terms, manifest.TokenDigest
	holder := &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: record.Claim.Namespace, Name: record.Claim.Name, UID: record.Claim.UID}
	if v.Pool.NameTaken {
		// The claim has the other PV, and Kubernetes would delete a second one that names it.
		record.Volume, holder.UID = record.Volume+"-"+naming.Digest([]byte(v.Server.String())), v.Backend.UID
	}
	pv := objects.PersistentVolume(record, *resource.NewQuantity(max(v.Pool.Directory.Size, 1), resource.BinarySI))
	pv.Annotations[naming.AnnotationBorn] = manifest.Born
	asRestored(pv, holder, isOwn)
	verdict := step.Do(v.confirmManifest(), step.Create(pv))
	if !isOwn {
		return verdict
	}
	return step.Do(step.ConfirmUnchanged(v.Claim)).And(verdict).Then(
		step.Event(v.Claim, false, naming.EventRestored, "PV %s was missing, and has been made again from its directory in pool %s, with the reclaim policy %s", pv.Name, v.Server, record.Terms.ReclaimPolicy))
}
