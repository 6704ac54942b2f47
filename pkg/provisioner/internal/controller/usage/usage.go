// Package usage asks each server how its volume is, and makes metrics and events of the answers.
package usage

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

const (
	// workers is large because a server that cannot be reached holds one for seconds.
	workers  = 32
	interval = time.Minute
	// guardedInterval applies to a volume that admits only some clients, so that a refusal is soon explained.
	guardedInterval = 15 * time.Second
	// Among many volumes each is asked less often: the interval is at least this much for every one.
	intervalPerVolume = 120 * time.Millisecond
	// Questions are put in batches this far apart, as waking up costs more than asking.
	batchInterval = 2 * time.Second
	fullPercent   = 90
)

// Controller is the loop, and the collector of the volumes' series.
type Controller struct {
	Inventory *inventory.Inventory
	Events    *events.Recorder

	memories controller.Memory[memory]
	mutex    sync.Mutex
	samples  map[types.NamespacedName]sample
}

type memory struct {
	// pod and its restartCount are as last seen. restarts adds up those of every pod.
	pod                    types.UID
	restartCount, restarts int32
	due                    time.Time
	status                 *serverapi.Status
	reminder               events.Reminder
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	queue := controller.NewQueue()
	c.Inventory.OnVolumeChange(queue.Add)
	queue.Run(ctx, "usage", workers, c.sync)
	return nil
}

func (c *Controller) sync(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
	m := c.Inventory.Managed(server)
	if m == nil || m.Claim == nil {
		c.memories.Forget(server)
		c.store(server, nil)
		return 0, nil
	}
	remembered, state := c.memories.Of(server), m.State().Reason
	remembered.countRestarts(m.Pod(), state)
	publish := func() {
		c.store(server, &sample{
			labels: []string{m.Claim.Namespace, m.Claim.Name, m.PV.Name}, state: state, restarts: remembered.restarts, status: remembered.status,
		})
	}
	defer publish()
	if state != volume.Serving {
		remembered.status, remembered.due = nil, time.Time{}
		return 0, nil
	}
	if !time.Now().Before(remembered.due) {
		publish()
		c.ask(ctx, m, remembered)
	}
	return max(time.Until(remembered.due), time.Millisecond), nil
}

// countRestarts does not count waking as one.
func (r *memory) countRestarts(pod *corev1.Pod, state volume.Reason) {
	if state == volume.Parked {
		r.pod = ""
	}
	if pod == nil || state == volume.Parked {
		return
	}
	if r.pod != pod.UID {
		if r.pod != "" {
			r.restarts++
		}
		r.pod, r.restartCount = pod.UID, 0
	}
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == naming.ServerContainer && container.RestartCount > r.restartCount {
			r.restarts, r.restartCount = r.restarts+container.RestartCount-r.restartCount, container.RestartCount
		}
	}
}

func (c *Controller) ask(ctx context.Context, m *inventory.Managed, remembered *memory) {
	status, err := serverpod.Status(ctx, m.Pod())
	wait := interval
	if record, _ := volume.ReadVolumeRecord(m.PV); record.Settings.AllowedClients != "" || status.InGrace {
		wait = guardedInterval
	}
	wait = max(wait, time.Duration(c.count())*intervalPerVolume)
	remembered.due, remembered.status = time.Now().Add(wait).Round(batchInterval), nil
	if err != nil {
		klog.FromContext(ctx).V(2).Info("No usage is known", "cause", err.Error())
		return
	}
	remembered.status = &status

	warn := func(reason, format string, args ...any) {
		remembered.reminder.Tell(c.Events.Warn, m.Claim, reason, fmt.Sprintf(format, args...))
	}
	for what, full := range map[string]bool{"space": almostFull(status.BytesUsed, status.BytesFree), "inodes": almostFull(status.InodesUsed, status.InodesFree)} {
		if full {
			warn(events.AlmostFull, "more than %d%% of the volume's %s is used; delete files, or raise this claim's request", fullPercent, what)
		}
	}
	for _, address := range status.Refused {
		warn(events.ClientRefused, "the server has refused %s, which the class's allowedClients does not admit. If that is a node's address: kubectl annotate node NODE %s=%[1]s",
			address, naming.AnnotationAddresses)
	}
}

func almostFull(used, free uint64) bool { return 100*float64(used) > fullPercent*float64(used+free) }
