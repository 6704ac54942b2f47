package repair

import (
	"context"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/disk"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	spec "github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
)

// diskDamage returns the next step from a backend claim that was deleted or restored to one that is bound and retained.
func (j *job) diskDamage() fix {
	backend := j.Backend
	if backend == nil {
		return j.makeBackend
	}
	if !volume.IsBackend(backend) {
		return func(context.Context) error { return j.nameTaken("PVC") }
	}
	if displaced := j.displacedDisk(); displaced != "" {
		return func(context.Context) error {
			return errors.Errorf("PVC %s is not bound to the volume's disk, %s. If that PVC holds the data now, remove the annotation %s from the disk. If not, pause repair, delete the PVC and its pod, and resume",
				j.Server, displaced, naming.AnnotationDiskOf)
		}
	}
	// A restored claim may be waiting for the backend to fill its disk.
	if backend.Spec.VolumeName == "" && backend.DeletionTimestamp == nil {
		return nil
	}
	pv := j.Inventory.Volume(backend.Spec.VolumeName)
	switch {
	case pv == nil || (pv.Spec.ClaimRef != nil && !volume.IsDiskOf(pv, j.Server)):
		return func(context.Context) error { return j.diskIsGone() }
	case pv.Spec.ClaimRef == nil:
		return nil
	case !disk.Retained(pv, j.Server):
		return func(ctx context.Context) error {
			return disk.Retain(ctx, j.Client.CoreV1().PersistentVolumes(), pv, j.Server)
		}
	case backend.DeletionTimestamp != nil:
		return func(ctx context.Context) error { return j.letBackendGo(ctx, pv) }
	// Kubernetes fills in a missing UID only for a claim that has never been bound.
	case pv.Spec.ClaimRef.UID != backend.UID && (pv.Spec.ClaimRef.UID != "" || backend.Status.Phase == corev1.ClaimLost):
		return func(ctx context.Context) error { return j.rebind(ctx, pv) }
	}
	return nil
}

func (j *job) displacedDisk() string {
	return volume.DisplacedDisk(j.Backend, j.Inventory.RetainedDisks(j.Server))
}

func (j *job) diskIsGone() error {
	return errors.Errorf("the volume's disk is gone or no longer reserved for it, and an empty one is never put in its place. Restore its PV, with a claimRef to PVC %s", j.Server)
}

// letBackendGo ends the server pod. A deletion cannot be undone, and while it lasts no new pod could be scheduled.
func (j *job) letBackendGo(ctx context.Context, cached *corev1.PersistentVolume) error {
	if others := slices.DeleteFunc(slices.Clone(j.Backend.Finalizers), func(f string) bool { return f == naming.ClaimProtection }); len(others) > 0 {
		return errors.Errorf("PVC %s is being deleted, so its server could not restart. Its disk is kept. Remove its finalizers %s, and it is made again",
			j.Server, strings.Join(others, ", "))
	}
	// The pod is all that keeps the claim, so the disk's policy must be certain.
	live, err := j.Client.CoreV1().PersistentVolumes().Get(ctx, cached.Name, metav1.GetOptions{})
	if err != nil {
		return errors.Wrapf(err, "read backend PV %s", cached.Name)
	}
	if live.DeletionTimestamp != nil {
		return errors.Errorf("both PVC %s and its PV, %s, are being deleted, and only the running server holds them. Copy the data out before it stops", j.Server, live.Name)
	}
	if !disk.Retained(live, j.Server) {
		return nil
	}
	for _, pod := range j.Pods {
		if pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil {
			if err := j.Restarter.Stop(ctx, pod); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) makeBackend(ctx context.Context) error {
	disks := slices.DeleteFunc(j.Inventory.RetainedDisks(j.Server), func(pv *corev1.PersistentVolume) bool { return pv.DeletionTimestamp != nil })
	if len(disks) == 0 {
		return j.diskIsGone()
	}
	if len(disks) > 1 {
		var names []string
		for _, pv := range disks {
			names = append(names, pv.Name)
		}
		slices.Sort(names)
		return errors.Errorf("PVC %s is gone, and the PVs %s have all been its disk. Remove the annotation %s from those that do not hold the data",
			j.Server, strings.Join(names, ", "), naming.AnnotationDiskOf)
	}
	wanted := hook.Born(j.Hooks, hook.BackendPVC, spec.BackendClaimFor(j.record, disks[0]))
	_, err := j.Client.CoreV1().PersistentVolumeClaims(j.Server.Namespace).Create(ctx, wanted, metav1.CreateOptions{})
	return j.made("PVC", err)
}

// rebind gives a disk to the claim that has taken its old one's name. The disk is never unreserved on the way.
func (j *job) rebind(ctx context.Context, pv *corev1.PersistentVolume) error {
	// If the claim's cache is the one behind, the disk is with the right claim already.
	live, err := j.Client.CoreV1().PersistentVolumeClaims(j.Server.Namespace).Get(ctx, j.Server.Name, metav1.GetOptions{})
	if err != nil || live.UID != j.Backend.UID {
		return errors.Wrapf(err, "read PVC %s", j.Server)
	}
	change := patch.OfVersion(pv)
	change.Spec.ClaimRef = &corev1.ObjectReference{UID: live.UID, ResourceVersion: live.ResourceVersion}
	_, err = patch.Send(ctx, j.Client.CoreV1().PersistentVolumes(), change)
	return errors.Wrapf(err, "bind backend PV %s to PVC %s", pv.Name, j.Server)
}
