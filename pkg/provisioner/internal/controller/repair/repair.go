// Package repair puts back a volume's Service, Deployment and backend claim, from the record on its PV.
// It makes only what is missing, so edits by hand stay, and it never makes a disk.
package repair

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/restart"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/teardown"
)

const (
	workers = 8
	// settleTime lets the caches agree, and the rest of one `kubectl delete` arrive.
	settleTime = time.Second
	// retryInterval applies because no informer says that an address is free, a namespace is back or a PV is spared.
	retryInterval = 5 * time.Second
	// faultPatience is how long a server must be at fault before its claim is told.
	faultPatience = 10 * time.Second
)

// Controller is the loop.
type Controller struct {
	Client    kubernetes.Interface
	Inventory *inventory.Inventory
	Restarter restart.Restarter
	Remover   teardown.Remover
	Hooks     *hook.Hooks
	Events    *events.Recorder
	Image     config.Image
	// Spared reports whether Delete is keeping a doomed PV for someone who needs its server.
	Spared func(*corev1.PersistentVolume) bool

	memories controller.Memory[memory]
}

type memory struct {
	damagedSince, faultySince time.Time
	// replaced is a Service with the wrong address, whose edits by hand its successor takes over.
	replaced *corev1.Service
	reminder events.Reminder
}

// job is one look at one volume.
type job struct {
	*Controller
	*inventory.Managed
	*memory
	record volume.Record
}

// fix mends one kind of damage. An error is reported on the claim.
type fix func(context.Context) error

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	queue := controller.NewQueue()
	c.Inventory.OnVolumeChange(queue.Add)
	queue.Run(ctx, "repair", workers, c.sync)
	return nil
}

func (c *Controller) sync(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
	managed := c.Inventory.Managed(server)
	if managed == nil || paused(managed) {
		c.memories.Forget(server)
		return 0, nil
	}
	if volume.IsDoomed(managed.PV) && !c.Spared(managed.PV) {
		c.memories.Forget(server)
		return retryInterval, nil
	}
	j := job{Controller: c, Managed: managed, memory: c.memories.Of(server)}
	fixes := j.findDamage()
	if len(fixes) == 0 {
		return j.reportFault(), nil
	}
	if j.damagedSince.IsZero() {
		j.damagedSince = time.Now()
	}
	if wait := settleTime - time.Since(j.damagedSince); wait > 0 {
		return wait, nil
	}
	// Objects also go missing because Delete has removed them.
	live, err := c.Client.CoreV1().PersistentVolumes().Get(ctx, j.PV.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return 0, nil
	} else if err != nil {
		return 0, errors.Wrapf(err, "read PV %s", j.PV.Name)
	}
	if live.ResourceVersion != j.PV.ResourceVersion {
		return settleTime, nil
	}
	if j.record, err = volume.ReadVolumeRecord(live); err != nil {
		j.warn(err)
		return events.ReminderInterval, nil
	}
	for _, mend := range fixes {
		if err := mend(ctx); err != nil && ctx.Err() == nil {
			j.warn(err)
		}
	}
	return retryInterval, nil
}

// paused takes any value but a plain no as a yes: whoever wrote the annotation wants to be left alone.
func paused(m *inventory.Managed) bool {
	text, given := m.PV.Annotations[naming.AnnotationPauseRepair]
	return given && !config.SaysNo(text)
}

func (j *job) findDamage() []fix {
	var fixes []fix
	for _, f := range []fix{j.diskDamage(), j.serviceDamage(), j.deploymentDamage()} {
		if f != nil {
			fixes = append(fixes, f)
		}
	}
	return fixes
}

// made reports the outcome of a create. An object that exists already is one that the cache does not show yet.
func (j *job) made(kind string, err error) error {
	if err == nil {
		j.Events.Warn(j.Subject(), events.Repaired, fmt.Sprintf("%s %s was missing or wrong, and has been made again", kind, j.Server))
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return errors.Wrapf(err, "make %s %s again", kind, j.Server)
}

func (j *job) nameTaken(kind string) error {
	return errors.Errorf("%s %s is not this volume's, so it is left alone; remove it", kind, j.Server)
}

func (j *job) warn(err error) {
	message := volume.Advise(err.Error(), j.Server.Namespace)
	// The daemon's RoleBinding goes with the namespace, so its absence looks like a lack of rights.
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) ||
		strings.Contains(message, "is forbidden: User") || strings.Contains(message, fmt.Sprintf("namespaces %q not found", j.Server.Namespace)) {
		message = fmt.Sprintf("the server's namespace, %s, is gone or the daemon has lost its rights there. The disk is kept. "+
			"Once the namespace has finished terminating, install nfsrwx again (helm upgrade, or kubectl apply), and the volume returns", j.Server.Namespace)
	}
	j.reminder.Tell(j.Events.Warn, j.Subject(), events.RepairBlocked, message)
}

// reportFault tells the claim of a server that has all its objects and still does not serve.
func (j *job) reportFault() time.Duration {
	state := j.State()
	if state.Reason == volume.Serving {
		j.memories.Forget(j.Server)
		return 0
	}
	j.damagedSince = time.Time{}
	if !state.Fault() {
		j.faultySince = time.Time{}
		return 0
	}
	if j.faultySince.IsZero() {
		j.faultySince = time.Now()
	}
	if wait := faultPatience - time.Since(j.faultySince); wait > 0 {
		return wait
	}
	j.reminder.Tell(j.Events.Warn, j.Subject(), events.NotServing, state.Message)
	return events.ReminderInterval
}
