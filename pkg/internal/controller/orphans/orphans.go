// Package orphans looks after backend claims that have no PV. One that no user ever had is collected
// once its claim stops waiting. Any other may hold data, so it is reported and kept.
package orphans

import (
	"context"
	stderrors "errors"
	"fmt"
	"sync"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const (
	workers = 4
	// settleTime lets the caches catch up, and a request that was cancelled arrive or not.
	settleTime = 2 * time.Second
	// reminderInterval is shorter than an event's life, which is an hour.
	reminderInterval = 30 * time.Minute
)

// Controller is the loop.
type Controller struct {
	Claims          typedcorev1.PersistentVolumeClaimsGetter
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

type orphan struct{ since, reported time.Time }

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
		inventory.OnChange(c.Inventory.Volumes.TypedInformer(), func(pv *corev1.PersistentVolume) {
			if volume.IsOurs(pv) {
				queue.Add(volume.ServerOf(pv, c.ServerNamespace))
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
	backend := c.Inventory.Claim(server)
	if backend == nil || !volume.IsBackend(backend) || !c.Inventory.Watches(server.Namespace) || c.Inventory.Volume(naming.Volume(server)) != nil {
		c.forget(server)
		return 0, nil
	}
	claim := volume.ClaimOf(backend)
	if waits(c.Inventory.Claim(claim.NamespacedName), claim) {
		c.forget(server)
		return 0, nil
	}
	if wait := settleTime - c.age(server); wait > 0 {
		return wait, nil
	}
	if !volume.IsProvisional(backend) || !c.Collect {
		return c.report(backend, server, claim), nil
	}
	if c.Busy(server) {
		return settleTime, nil
	}
	live, err := c.Claims.PersistentVolumeClaims(claim.Namespace).Get(ctx, claim.Name, metav1.GetOptions{})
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

func (c *Controller) report(backend *corev1.PersistentVolumeClaim, server types.NamespacedName, claim volume.Claim) time.Duration {
	// Delete removes the backend claim just before the PV, and the claim lingers until its pod is gone.
	if backend.DeletionTimestamp != nil {
		c.forget(server)
		return 0
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	known := c.orphans[server]
	if known.reported.IsZero() {
		c.Gauge.Inc()
	}
	if time.Since(known.reported) >= reminderInterval {
		why := "it may hold data"
		if volume.IsProvisional(backend) {
			why = "garbage collection is off"
		}
		c.Events.Warn(backend, events.Orphaned, fmt.Sprintf("this disk was made for claim %s, and its PV %s is gone. It is kept because %s",
			claim.NamespacedName, naming.Volume(server), why))
		known.reported = time.Now()
		c.orphans[server] = known
	}
	return reminderInterval - time.Since(known.reported)
}

func (c *Controller) forget(server types.NamespacedName) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.orphans[server].reported.IsZero() {
		c.Gauge.Dec()
	}
	delete(c.orphans, server)
}
