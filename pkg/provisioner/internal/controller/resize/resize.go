// Package resize passes a claim's larger request on to its backend, and the backend's real size back.
package resize

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/restart"
)

const (
	workers = 4
	// recheckInterval applies while a volume grows, as the backend's events queue nothing.
	recheckInterval = 2 * time.Second
	// refusalRetry applies because no informer says that a quota was raised.
	refusalRetry = 10 * time.Second
	// resizerPatience is how long a backend may take to begin.
	resizerPatience = time.Minute
)

// Controller is the loop.
type Controller struct {
	Client    kubernetes.Interface
	Inventory *inventory.Inventory
	Restarter restart.Restarter
	Events    *events.Recorder

	memories controller.Memory[memory]
}

// memory is lost with the daemon, which only lengthens a wait.
type memory struct {
	size                             string
	since, pendingSince, parkedSince time.Time
	reminder                         events.Reminder
}

// job is one look at one volume.
type job struct {
	*Controller
	*inventory.Managed
	*memory
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	queue := controller.NewQueue()
	c.Inventory.OnVolumeChange(queue.Add)
	queue.Run(ctx, "resize", workers, func(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
		again, err := c.sync(ctx, server)
		return again, controller.UnlessConflict(err)
	})
	return nil
}

func (c *Controller) sync(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
	m := c.Inventory.Managed(server)
	if m == nil || !m.Bound() || !volume.IsBackend(m.Backend) || volume.IsDoomed(m.PV) {
		c.memories.Forget(server)
		return 0, nil
	}
	j := job{Controller: c, Managed: m}
	if !m.Growing() {
		c.memories.Forget(server)
		if volume.ParkedFor(m.Deployment) == volume.Resize {
			return 0, restart.Wake(ctx, c.Client, m.Deployment)
		}
		return 0, j.publish(ctx, "")
	}

	j.memory = c.memories.Of(server)
	if size := m.Claim.Spec.Resources.Requests.Storage().String(); j.size != size {
		*j.memory = memory{size: size, since: time.Now()}
	}
	again := recheckInterval
	var obstacle string
	var err error
	if m.Backend.Spec.Resources.Requests.Storage().Equal(*m.Claim.Spec.Resources.Requests.Storage()) {
		obstacle, err = j.helpBackend(ctx)
	} else if obstacle, err = j.askBackend(ctx); obstacle != "" {
		again = refusalRetry
	}
	if err != nil {
		return 0, err
	}
	if obstacle != "" {
		j.reminder.Tell(c.Events.Warn, m.Claim, events.VolumeResizeFailed, obstacle)
	}
	return again, j.publish(ctx, obstacle)
}

// askBackend returns why the backend refuses, if it does.
func (j *job) askBackend(ctx context.Context) (string, error) {
	change := patch.OfVersion(j.Backend)
	change.Spec.Resources = &corev1.VolumeResourceRequirements{Requests: storage(j.Claim.Spec.Resources.Requests)}
	_, err := patch.Send(ctx, j.Client.CoreV1().PersistentVolumeClaims(j.Server.Namespace), change)
	switch {
	case err == nil:
		j.Events.Inform(j.Claim, events.Resizing, "the backend has been asked for "+j.size)
		return "", nil
	case !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err):
		return "", errors.Wrapf(err, "enlarge PVC %s", j.Server)
	case strings.Contains(err.Error(), "must support resize"):
		return fmt.Sprintf("the backend's class, %q, does not allow expansion. Set its allowVolumeExpansion if its driver can grow disks; otherwise copy the files to a larger claim",
			storagehelpers.GetPersistentVolumeClaimClass(j.Backend)), nil
	}
	return "the backend claim cannot be enlarged: " + volume.Advise(err.Error(), j.Server.Namespace), nil
}

func storage(resources corev1.ResourceList) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: *resources.Storage()}
}
