// Package adopt adopts the volumes of OpenEBS 0.11 that appear while the daemon runs, as they do in a restore.
package adopt

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/upgrade"
)

const (
	workers = 4
	// retryInterval applies because 0.11's Services have no label, so no informer shows them.
	retryInterval = 30 * time.Second
)

// Controller is the loop.
type Controller struct {
	Client      kubernetes.Interface
	Inventory   *inventory.Inventory
	Events      *events.Recorder
	Environment config.Environment

	reminders controller.Memory[events.Reminder]
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	queue := controller.NewQueue()
	c.Inventory.OnVolumeChange(queue.Add)
	// A PV with no record does not say where its server is.
	err := inventory.OnChange(c.Inventory.Volumes.TypedInformer(), func(pv *corev1.PersistentVolume) {
		for _, backend := range c.Inventory.Backends(pv.Name) {
			queue.Add(naming.Server(backend.Namespace, pv.Name))
		}
	})
	if err != nil {
		return errors.Wrap(err, "watch for volumes to adopt")
	}
	queue.Run(ctx, "adopt", workers, c.sync)
	return nil
}

func (c *Controller) sync(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
	pv, backend := c.Inventory.Volume(naming.Volume(server)), c.Inventory.Claim(server)
	if !c.Inventory.Watches(server.Namespace) || pv == nil || backend == nil || !needsAdoption(pv, backend) ||
		volume.DisplacedDisk(backend, c.Inventory.RetainedDisks(server)) != "" {
		c.reminders.Forget(server)
		return 0, nil
	}
	warn := func(object runtime.Object, reason, message string) {
		c.reminders.Of(server).Tell(c.Events.Warn, object, reason, message)
	}
	phase := upgrade.Phase{Client: c.Client, Environment: c.Environment, Executor: upgrade.Unattended{Warn: warn}}
	return retryInterval, phase.Adopt(ctx, pv, backend, c.Inventory.Volume(backend.Spec.VolumeName))
}

// needsAdoption leaves out what Delete is at work on, as adoption would set its disk to Retain again.
func needsAdoption(pv *corev1.PersistentVolume, backend *corev1.PersistentVolumeClaim) bool {
	return volume.IsOurs(pv) && !volume.IsDoomed(pv) && volume.IsBackend(backend) && backend.DeletionTimestamp == nil &&
		(!volume.IsRecorded(pv) || !volume.IsRecorded(backend))
}
