// Package idle stops the servers of volumes that nothing uses, and starts them for the next pod.
package idle

import (
	"context"
	stderrors "errors"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/restart"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

const (
	workers = 8
	// A volume is looked at this many times within its idleAfter, or once in longestInterval if that is more often.
	looks           = 5
	longestInterval = time.Minute
	cacheInterval   = 250 * time.Millisecond
)

// Controller is the loop.
type Controller struct {
	Client    kubernetes.Interface
	Inventory *inventory.Inventory
	Restarter restart.Restarter
	Events    *events.Recorder
	// Clients returns how many a server had when another loop last asked it.
	Clients func(server types.NamespacedName) int

	memories controller.Memory[memory]
}

// memory is lost with the daemon, which only lengthens the wait.
type memory struct {
	unusedSince time.Time
	reminder    events.Reminder
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	queue := controller.NewQueue()
	c.Inventory.OnVolumeOrUseChange(queue.Add)
	if err := stderrors.Join(c.Inventory.OnClassChange(queue.Add), c.Inventory.OnPendingClaim(queue.Add)); err != nil {
		return errors.Wrap(err, "watch for idle volumes")
	}
	queue.Run(ctx, "idle", workers, c.sync)
	return nil
}

func (c *Controller) sync(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
	m := c.Inventory.Managed(server)
	if m == nil || m.Deployment == nil {
		c.memories.Forget(server)
		return 0, nil
	}
	// Delete waits for a claim that was put back, and that claim for the server.
	if putBack := c.claimPutBack(m); putBack || volume.IsDoomed(m.PV) {
		c.memories.Forget(server)
		if putBack && volume.ParkedFor(m.Deployment) != "" {
			return 0, c.wake(ctx, m)
		}
		return 0, nil
	}
	after, wanted := time.Duration(c.Inventory.Policy(m).IdleSeconds)*time.Second, true
	if after > 0 {
		used, known := c.Inventory.InUse(m)
		if !known {
			return cacheInterval, nil
		}
		// A filesystem grows only while it is mounted, and a claim is attached only to a server that serves.
		wanted = used || m.Growing() || c.awaitsClaim(m)
	}
	// The mark also goes from a server that was started by hand, or its next stop by hand would be undone.
	if mark, parked := m.Deployment.Annotations[naming.AnnotationParked], volume.ParkedFor(m.Deployment); (wanted && parked == volume.Idle) || (mark != "" && parked == "") {
		return 0, c.wake(ctx, m)
	}
	if wanted || m.State().Reason != volume.Serving || m.Deployment.Annotations[naming.AnnotationRestarting] != "" {
		c.memories.Forget(server)
		return 0, nil
	}
	return c.parkIfDue(ctx, m, after)
}

// claimPutBack reports whether a new claim with the name of the PV's last one asks for the PV.
func (c *Controller) claimPutBack(m *inventory.Managed) bool {
	holder := m.PV.Spec.ClaimRef
	if holder == nil || m.Claim != nil {
		return false
	}
	claim := c.Inventory.Claim(types.NamespacedName{Namespace: holder.Namespace, Name: holder.Name})
	return claim != nil && claim.Spec.VolumeName == m.PV.Name
}

// awaitsClaim reports whether a claim that is not bound has a right to the volume, or may be given one.
func (c *Controller) awaitsClaim(m *inventory.Managed) bool {
	return m.Claim == nil && (volume.AwaitsClaim(m.PV) || (m.Backend != nil && slices.ContainsFunc(volume.ClaimsNamedBy(m.Backend), func(name types.NamespacedName) bool {
		claim := c.Inventory.Claim(name)
		return claim != nil && claim.Status.Phase == corev1.ClaimPending
	})))
}

func (c *Controller) wake(ctx context.Context, m *inventory.Managed) error {
	err := restart.Wake(ctx, c.Client, m.Deployment)
	if err == nil {
		c.Events.Inform(m.Subject(), events.Woken, "starting the server")
	}
	return controller.UnlessConflict(err)
}

// parkIfDue asks the server itself, because a client that no pod accounts for would hang without it.
func (c *Controller) parkIfDue(ctx context.Context, m *inventory.Managed, after time.Duration) (time.Duration, error) {
	remembered, interval := c.memories.Of(m.Server), min(after/looks, longestInterval)
	if remembered.unusedSince.IsZero() {
		remembered.unusedSince = time.Now()
	}
	// Far from the end, what is known anyway of a bound volume will do, and all are looked at on one waking.
	if m.Claim != nil && after-time.Since(remembered.unusedSince) > looks*longestInterval {
		if c.Clients(m.Server) > 0 {
			remembered.unusedSince = time.Now()
		}
		return max(time.Second, time.Until(time.Now().Add(longestInterval).Truncate(longestInterval))), nil
	}
	status, askErr := serverpod.Status(ctx, m.Pod())
	if status.Clients > 0 {
		remembered.unusedSince = time.Now()
	}
	if left := after - time.Since(remembered.unusedSince); left > 0 {
		return min(left, interval), nil
	}
	if askErr != nil {
		remembered.unusedSince = time.Time{}
		remembered.reminder.Tell(c.Events.Warn, m.Subject(), events.NotParked, fmt.Sprintf(
			"the server is left running, as it cannot be asked whether it has clients. It must be nfsrwx's, and the daemon must reach its port %d", serverapi.StatusPort))
		return interval, nil //nolint:nilerr // The event reports it, and a quicker retry would not help.
	}
	err := c.Restarter.Park(ctx, m.Objects, volume.Idle, patch.OfVersion(m.Deployment))
	if errors.Is(err, restart.ErrRefused) {
		remembered.reminder.Tell(c.Events.Warn, m.Subject(), events.NotParked, err.Error())
		return longestInterval, nil
	}
	if err == nil {
		c.Events.Inform(m.Subject(), events.Parked, fmt.Sprintf("nothing has used the volume for %s, so its server is stopped until a pod needs it", after))
	}
	return 0, controller.UnlessConflict(err)
}
