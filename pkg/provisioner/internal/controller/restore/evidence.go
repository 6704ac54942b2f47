package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// namedDisks is as many as fit in an event beside their commands.
const namedDisks = 2

// relatedDisks returns the backend claims that name the claim or share its key, newest first.
// Only the servers' namespaces count, as a tenant can make anything in its own.
func (j *job) relatedDisks() []*corev1.PersistentVolumeClaim {
	disks, key := j.Inventory.BackendsNaming(nameOf(j.claim)), volume.KeyOf(j.claim)
	for _, backend := range j.Inventory.Backends(key.Volume) {
		// One that has gone to another claim still explains why this one waits.
		if volume.KeyOf(backend) == key || j.userOf(backend) != nil {
			disks = append(disks, backend)
		}
	}
	disks = slices.DeleteFunc(disks, func(backend *corev1.PersistentVolumeClaim) bool {
		asksForAnother := j.claim.Spec.VolumeName != "" && j.claim.Spec.VolumeName != naming.Volume(nameOf(backend))
		return !j.Inventory.Watches(backend.Namespace) || backend.DeletionTimestamp != nil || volume.IsUnused(backend) || asksForAnother
	})
	slices.SortFunc(disks, func(a, b *corev1.PersistentVolumeClaim) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.UID, b.UID))
	})
	return slices.CompactFunc(disks, func(a, b *corev1.PersistentVolumeClaim) bool { return a.UID == b.UID })
}

// provenAmong returns the disks that the claim has a right to. An administrator's word outranks a key.
func (j *job) provenAmong(disks []*corev1.PersistentVolumeClaim) []*corev1.PersistentVolumeClaim {
	var given, keyed []*corev1.PersistentVolumeClaim
	for _, backend := range disks {
		if backend.Annotations[naming.AnnotationAttachTo] == volume.AttachmentTo(j.claim) {
			given = append(given, backend)
		} else if j.hasKeyTo(backend) {
			keyed = append(keyed, backend)
		}
	}
	if len(given) > 0 {
		return given
	}
	return keyed
}

func (j *job) hasKeyTo(backend *corev1.PersistentVolumeClaim) bool {
	key := volume.KeyOf(backend)
	if !volume.AwaitsRestore(j.claim) || volume.KeyOf(j.claim) != key || !key.IsFor(nameOf(j.claim), naming.Volume(nameOf(backend))) {
		return false
	}
	pv := j.Inventory.Volume(key.Volume)
	// A disk that never left is newer than the backup, and a restore of files would write over it.
	if pv == nil {
		return j.claim.Labels[naming.LabelRestore] == "" || j.claim.Spec.VolumeName != "" || backend.Labels[naming.LabelRestore] != "" || volume.IsCopy(backend)
	}
	wanted := volume.AwaitsClaim(pv) || j.claim.Spec.VolumeName == pv.Name
	return wanted && (pv.Spec.ClaimRef == nil || holderOf(pv) == nameOf(j.claim))
}

// userOf returns another claim that has a disk, or is about to, or nil.
func (j *job) userOf(backend *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	name := naming.Volume(nameOf(backend))
	pv := j.Inventory.Volume(name)
	if pv != nil && pv.Spec.ClaimRef != nil {
		if holder := j.Inventory.Claim(holderOf(pv)); holder != nil && holder.UID == pv.Spec.ClaimRef.UID && holder.UID != j.claim.UID {
			return holder
		}
	}
	for _, named := range volume.ClaimsNamedBy(backend) {
		other := j.Inventory.Claim(named)
		if other == nil || other.UID == j.claim.UID {
			continue
		}
		// The pods of a claim that has lost its PV still have the volume mounted.
		if (other.Spec.VolumeName == name && other.Status.Phase != corev1.ClaimPending) || (other.Spec.VolumeName == "" && naming.VolumeOfClaim(other.UID) == name) {
			return other
		}
	}
	return nil
}

// withoutProof returns why the claim waits, unless it is about to be filled from a backup of its files.
func (j *job) withoutProof(ctx context.Context, disks []*corev1.PersistentVolumeClaim) error {
	if started, err := j.startEmptyForFiles(ctx); started || err != nil {
		return err
	}
	var offers []string
	for _, backend := range disks {
		if len(offers) < namedDisks && j.userOf(backend) == nil {
			offers = append(offers, fmt.Sprintf("To attach disk %s, last used by %s, an administrator runs `kubectl annotate --overwrite -n %s pvc %s %s=%s`",
				nameOf(backend), volume.ClaimOf(backend).NamespacedName, backend.Namespace, backend.Name, naming.AnnotationAttachTo, volume.AttachmentTo(j.claim)))
		}
	}
	switch key := volume.KeyOf(j.claim); {
	case len(offers) > 0:
		return errors.Errorf("this claim was restored, and nothing proves that it should have the disk that was found. %s", strings.Join(offers, ". "))
	case len(disks) > 0:
		return errors.Errorf("this claim was restored or copied, and the disk that it had, %s, is in use by another claim", nameOf(disks[0]))
	case key.Volume != "":
		return errors.Errorf("this claim was restored, and waits for its disk. Restore PVC %s, with its data, into the servers' namespace", naming.Server("", key.Volume).Name)
	}
	return errors.New("this claim was restored, and waits for its disk. Restore its backend claim, with its data, into the servers' namespace")
}
