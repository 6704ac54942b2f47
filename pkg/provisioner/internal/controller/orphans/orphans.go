// Package orphans looks after disks that have no PV. One that no user ever had is collected
// once its claim stops waiting. Any other may hold data, so it is reported and kept.
package orphans

import (
	"context"
	stderrors "errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/disk"
	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
)

const (
	workers = 4
	// settleTime lets the caches catch up, and a request that was cancelled arrive or not.
	settleTime = 2 * time.Second
)

// Controller is the loop.
type Controller struct {
	Client          typedcorev1.CoreV1Interface
	Inventory       *inventory.Inventory
	Events          *events.Recorder
	Gauge           prometheus.Gauge
	ServerNamespace string
	// Collect turns collection on. Reporting always is.
	Collect bool
	// Busy reports whether Provision may still be making a server's objects.
	Busy    func(server types.NamespacedName) bool
	Discard func(ctx context.Context, backend *corev1.PersistentVolumeClaim) error

	mutex   sync.Mutex
	orphans map[types.NamespacedName]orphan
}

type orphan struct {
	since, reported time.Time
	message         string
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	c.orphans = map[types.NamespacedName]orphan{}
	queue := controller.NewQueue()
	err := stderrors.Join(
		inventory.OnChange(c.Inventory.Claims.TypedInformer(), func(claim *corev1.PersistentVolumeClaim) {
			// A tenant can put any label on a claim, so only our namespace counts.
			if volume.IsBackend(claim) && c.Inventory.Watches(claim.Namespace) {
				queue.Add(types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name})
			} else if server := naming.Server(c.ServerNamespace, naming.VolumeOfClaim(claim.UID)); c.Inventory.Claim(server) != nil {
				queue.Add(server)
			}
		}),
		// It may have been waiting for a restored disk.
		c.Inventory.OnPendingClaim(queue.Add),
		inventory.OnChange(c.Inventory.Volumes.TypedInformer(), func(pv *corev1.PersistentVolume) {
			if volume.IsOurs(pv) {
				queue.Add(volume.ServerOf(pv, c.ServerNamespace))
			} else if holder := pv.Spec.ClaimRef; holder != nil && c.Inventory.Watches(holder.Namespace) {
				queue.Add(types.NamespacedName{Namespace: holder.Namespace, Name: holder.Name})
			}
		}),
	)
	if err != nil {
		return errors.Wrap(err, "watch for orphans")
	}
	queue.Run(ctx, "orphans", workers, c.sync)
	return nil
}

func (c *Controller) sync(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
	backend, pv := c.Inventory.Claim(server), c.Inventory.Volume(naming.Volume(server))
	switch {
	case !c.Inventory.Watches(server.Namespace):
	case pv != nil && volume.LooksDoomed(pv) && volume.IsCopy(pv):
		return c.report(server, pv, fmt.Sprintf("this PV was restored, and its claim has not come back. It is kept because it may hold data. "+
			"To delete it with its disk: kubectl annotate --overwrite pv %s %s=%s", pv.Name, naming.AnnotationMade, volume.MadeAt(pv.CreationTimestamp.Time))), nil
	case pv != nil && c.abandoned(pv):
		return c.report(server, pv, "this PV came back for a claim that has gone or has another volume. It is kept because it may hold data"), nil
	case pv != nil:
		return c.syncBareDisks(server, backend), nil
	case backend == nil || !volume.IsBackend(backend):
		return c.syncBareDisks(server, nil), nil
	default:
		return c.syncBackend(ctx, server, backend)
	}
	c.forget(server)
	return 0, nil
}

// abandoned reports whether a restore was begun and given up.
func (c *Controller) abandoned(pv *corev1.PersistentVolume) bool {
	if !volume.AwaitsClaim(pv) || pv.Status.Phase != corev1.VolumeReleased || pv.Spec.ClaimRef == nil {
		return false
	}
	claim := c.Inventory.Claim(types.NamespacedName{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name})
	return claim == nil || (claim.Spec.VolumeName != "" && claim.Spec.VolumeName != pv.Name)
}

// syncBareDisks reports what outlived both its backend claim and its PV, or has given way to another disk.
func (c *Controller) syncBareDisks(server types.NamespacedName, backend *corev1.PersistentVolumeClaim) time.Duration {
	// While the PV exists, a disk is repair's business until the backend claim has one.
	hasVolume := c.Inventory.Volume(naming.Volume(server)) != nil
	disks := slices.DeleteFunc(c.Inventory.RetainedDisks(server), func(pv *corev1.PersistentVolume) bool {
		return !disk.Retained(pv, server) || (hasVolume && (backend == nil || backend.Spec.VolumeName == "" || backend.Spec.VolumeName == pv.Name))
	})
	if len(disks) == 0 {
		c.forget(server)
		return 0
	}
	first := slices.MinFunc(disks, func(a, b *corev1.PersistentVolume) int { return strings.Compare(a.Name, b.Name) })
	if hasVolume {
		return c.report(server, first, fmt.Sprintf("PVC %s has another disk now. This one is kept because it may hold data; to delete it, %s", server, howToDelete(first)))
	}
	return c.report(server, first, fmt.Sprintf("this disk's PVC %s and its volume's PV %s are both gone. It is kept because it may hold data. "+
		"Restore either of them, or %s", server, naming.Volume(server), howToDelete(first)))
}

func howToDelete(bare *corev1.PersistentVolume) string {
	const advice = "set this PV's reclaim policy to Delete"
	if !volume.NeverBound(bare) {
		return advice
	}
	// The event outlives a later restore. The version makes its command fail then, rather than release a disk in use.
	const command = `kubectl patch pv %s -p '{"metadata":{"resourceVersion":%q},"spec":{"persistentVolumeReclaimPolicy":"Delete","claimRef":{"uid":"none"}}}'`
	return advice + " and release it: " + fmt.Sprintf(command, bare.Name, bare.ResourceVersion)
}

func (c *Controller) syncBackend(ctx context.Context, server types.NamespacedName, backend *corev1.PersistentVolumeClaim) (time.Duration, error) {
	claim := volume.ClaimOf(backend)
	if waits(c.Inventory.Claim(claim.NamespacedName), claim) {
		c.forget(server)
		return 0, nil
	}
	if wait := settleTime - c.age(server); wait > 0 {
		return wait, nil
	}
	if !volume.IsUnused(backend) || !c.Collect {
		return c.keep(ctx, server, backend)
	}
	if c.Busy(server) {
		return settleTime, nil
	}
	live, err := c.Client.PersistentVolumeClaims(claim.Namespace).Get(ctx, claim.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return 0, errors.Wrapf(err, "read PVC %s", claim.NamespacedName)
	}
	if err == nil && (waits(live, claim) || live.Spec.VolumeName == naming.Volume(server)) {
		return settleTime, nil
	}
	return 0, c.Discard(ctx, backend)
}

// waits reports whether the claim that a disk was made for can still get it.
func waits(found *corev1.PersistentVolumeClaim, claim volume.Claim) bool {
	return found != nil && found.UID == claim.UID && found.DeletionTimestamp == nil && found.Spec.VolumeName == ""
}

// age returns how long the server has been seen without an owner.
func (c *Controller) age(server types.NamespacedName) time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if _, known := c.orphans[server]; !known {
		c.orphans[server] = orphan{since: time.Now()}
	}
	return time.Since(c.orphans[server].since)
}

func (c *Controller) keep(ctx context.Context, server types.NamespacedName, backend *corev1.PersistentVolumeClaim) (time.Duration, error) {
	// Delete removes the backend claim just before the PV, and the claim lingers until its pod is gone.
	if backend.DeletionTimestamp != nil {
		c.forget(server)
		return 0, nil
	}
	why, err := "garbage collection is off", error(nil)
	if !volume.IsUnused(backend) {
		why, err = "it may hold data", c.retain(ctx, server, backend)
	}
	return c.report(server, backend, fmt.Sprintf("this disk was made for claim %s, and its PV %s is gone. It is kept because %s",
		volume.ClaimOf(backend).NamespacedName, naming.Volume(server), why)), err
}

// retain guards a disk that a restore has made from a snapshot. One that has our mark and another policy was set so on purpose.
func (c *Controller) retain(ctx context.Context, server types.NamespacedName, backend *corev1.PersistentVolumeClaim) error {
	pv := c.Inventory.Volume(backend.Spec.VolumeName)
	if pv == nil || !volume.IsDiskOf(pv, server) || volume.IsRetainedFor(pv, server) {
		return nil
	}
	// The cache may not show yet that Delete has let this disk go.
	live, err := c.Client.PersistentVolumeClaims(server.Namespace).Get(ctx, server.Name, metav1.GetOptions{})
	if err != nil || live.ResourceVersion != backend.ResourceVersion {
		return errors.Wrapf(err, "read PVC %s", server)
	}
	return disk.Retain(ctx, c.Client.PersistentVolumes(), pv, server)
}

func (c *Controller) report(server types.NamespacedName, subject runtime.Object, message string) time.Duration {
	if wait := settleTime - c.age(server); wait > 0 {
		return wait
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	known := c.orphans[server]
	if known.reported.IsZero() {
		c.Gauge.Inc()
	}
	if message != known.message || time.Since(known.reported) >= events.ReminderInterval {
		c.Events.Warn(subject, events.Orphaned, message)
		known.reported, known.message = time.Now(), message
		c.orphans[server] = known
	}
	return events.ReminderInterval - time.Since(known.reported)
}

func (c *Controller) forget(server types.NamespacedName) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.orphans[server].reported.IsZero() {
		c.Gauge.Dec()
	}
	delete(c.orphans, server)
}
