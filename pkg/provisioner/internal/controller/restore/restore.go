// Package restore brings a claim and its disk together again after both have come back from a backup.
// While a claim is bound, it gives the two the key by which they will know each other.
package restore

import (
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
)

const (
	workers = 8
	// patience is how long a claim waits before it is told why, so that a quick restore gets no Warning.
	patience = 3 * time.Second
	// No cache holds a tenant's init containers, so a claim that waits is looked at again, less often as it ages.
	shortestRetry, longestRetry = time.Second, 30 * time.Second
)

// Controller is the loop. Its queue holds users' claims, not servers.
type Controller struct {
	Client       kubernetes.Interface
	Inventory    *inventory.Inventory
	Hooks        *hook.Hooks
	Events       *events.Recorder
	UseClusterIP bool

	memories controller.Memory[memory]
}

type memory struct {
	uid   types.UID
	since time.Time
	// keyed is the claim's version before it got its key. The cache may show it a little longer.
	keyed    string
	reminder events.Reminder
}

// job is one look at one claim.
type job struct {
	*Controller
	*memory
	claim *corev1.PersistentVolumeClaim
	class *storagev1.StorageClass
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	queue := controller.NewQueue()
	c.Inventory.OnServerChange(func(server types.NamespacedName) {
		if backend := c.Inventory.Claim(server); backend != nil {
			for _, claim := range volume.ClaimsNamedBy(backend) {
				queue.Add(claim)
			}
		}
		if pv := c.Inventory.Volume(naming.Volume(server)); pv != nil && pv.Spec.ClaimRef != nil {
			queue.Add(holderOf(pv))
		}
	})
	err := inventory.OnChange(c.Inventory.Claims.TypedInformer(), func(claim *corev1.PersistentVolumeClaim) { queue.Add(nameOf(claim)) })
	if err != nil {
		return errors.Wrap(err, "watch for restored claims")
	}
	queue.Run(ctx, "restore", workers, c.sync)
	return nil
}

func (c *Controller) sync(ctx context.Context, name types.NamespacedName) (time.Duration, error) {
	claim := c.Inventory.Claim(name)
	if claim == nil || claim.DeletionTimestamp != nil || volume.IsBackend(claim) {
		c.memories.Forget(name)
		return 0, nil
	}
	class, pv := c.Inventory.Class(storagehelpers.GetPersistentVolumeClaimClass(claim)), c.Inventory.Volume(claim.Spec.VolumeName)
	bound := pv != nil && storagehelpers.IsVolumeBoundToClaim(pv, claim)
	if (pv != nil && !volume.IsOurs(pv)) || (!bound && class != nil && class.Provisioner != naming.Provisioner) {
		c.memories.Forget(name)
		return 0, nil
	}
	j := &job{Controller: c, memory: c.memories.Of(name), claim: claim, class: class}
	if j.uid != claim.UID {
		*j.memory = memory{uid: claim.UID, since: time.Now()}
	}
	if !bound {
		return j.reunite(ctx), nil
	}
	if err := j.settle(ctx, pv); !apierrors.IsConflict(err) {
		return 0, err
	}
	return shortestRetry, nil
}

// reunite takes the next step for a claim without a volume, and returns when to look again.
func (j *job) reunite(ctx context.Context) time.Duration {
	disks := j.relatedDisks()
	proven := j.provenAmong(disks)
	retry := min(max(time.Since(j.since)/10, shortestRetry), longestRetry)
	var obstacle error
	switch asksForOne := j.claim.Spec.VolumeName != ""; {
	case len(proven) > 1:
		obstacle = errors.Errorf("both PVC %s and PVC %s are marked for this claim; remove the annotation %s from one", nameOf(proven[0]), nameOf(proven[1]), naming.AnnotationAttachTo)
	case len(proven) == 1:
		obstacle = j.attach(ctx, proven[0])
	case !volume.AwaitsRestore(j.claim):
		return 0
	case (j.class == nil || asksForOne) && len(disks) == 0 && volume.KeyOf(j.claim).Volume == "":
		// Nothing says yet that the claim is ours, but its class may be restored later.
		return retry
	default:
		obstacle = j.withoutProof(ctx, disks)
	}
	if obstacle != nil && !apierrors.IsConflict(obstacle) && ctx.Err() == nil && time.Since(j.since) >= patience {
		j.reminder.Tell(j.Events.Warn, j.claim, events.RestoreWaiting, obstacle.Error()+j.adviseStartingEmpty())
	}
	return retry
}

func (j *job) adviseStartingEmpty() string {
	if j.claim.Spec.VolumeName != "" {
		return ""
	}
	return fmt.Sprintf(". For a new, empty volume instead: kubectl annotate -n %s pvc %s %s=true", j.claim.Namespace, j.claim.Name, naming.AnnotationStartEmpty)
}

// isCurrent reads a claim live. If it has changed or gone, the cache will say so, which brings another look.
func (j *job) isCurrent(ctx context.Context, cached *corev1.PersistentVolumeClaim) (bool, error) {
	live, err := j.Client.CoreV1().PersistentVolumeClaims(cached.Namespace).Get(ctx, cached.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil && live.ResourceVersion == cached.ResourceVersion, errors.Wrapf(err, "read PVC %s", nameOf(cached))
}

func nameOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func holderOf(pv *corev1.PersistentVolume) types.NamespacedName {
	return types.NamespacedName{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}
}
