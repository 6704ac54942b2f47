// Package rollout reports servers whose image or settings are outdated and, where the operator
// allows it, restarts them one at a time.
package rollout

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/restart"
)

const (
	// A new server has failed once a fault has lasted faultPatience, or it has not served within startPatience.
	faultPatience = 10 * time.Second
	startPatience = 5 * time.Minute
	// refusalRetry applies because no informer says that a refusal's cause was mended. It grows with the number of servers.
	refusalRetry = 10 * time.Second
)

// Controller is the loop. It has one worker, so its state needs no lock.
type Controller struct {
	Client      kubernetes.Interface
	Inventory   *inventory.Inventory
	Restarter   restart.Restarter
	Events      *events.Recorder
	Metrics     *metrics.Metrics
	Environment config.Environment

	queue controller.Queue
	// lane holds the servers whose restart is under way or has failed, and queued those that wait for it to empty.
	lane, queued, outdated, stopped sets.Set[types.NamespacedName]
	memories                        map[types.NamespacedName]*memory
}

// memory is what the objects do not say. A restart of the daemon only repeats an event and a wait.
type memory struct {
	// deployment and generation are those of our last write, which the cache may not show yet.
	deployment                             types.UID
	generation                             int64
	preparingSince, startedAt, faultySince time.Time
	told                                   map[string]string
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	c.queue, c.memories = controller.NewQueue(), map[types.NamespacedName]*memory{}
	for _, set := range []*sets.Set[types.NamespacedName]{&c.lane, &c.queued, &c.outdated, &c.stopped} {
		*set = sets.New[types.NamespacedName]()
	}
	// A restart that the last leader began must be known before another starts.
	for _, pv := range c.Inventory.AllVolumes() {
		if a := c.assess(volume.ServerOf(pv, "")); a != nil && a.holdsLane() {
			c.lane.Insert(a.Server)
		}
	}
	c.Inventory.OnVolumeChange(c.queue.Add)
	if err := c.Inventory.OnClassChange(c.queue.Add); err != nil {
		return errors.Wrap(err, "watch for outdated servers")
	}
	c.queue.Run(ctx, "rollout", 1, c.sync)
	return nil
}

func (c *Controller) sync(ctx context.Context, server types.NamespacedName) (time.Duration, error) {
	defer c.publish()
	a := c.assess(server)
	if a == nil {
		delete(c.memories, server)
		for _, set := range []sets.Set[types.NamespacedName]{c.lane, c.queued, c.outdated, c.stopped} {
			set.Delete(server)
		}
		return 0, nil
	}
	if c.memories[server] == nil {
		c.memories[server] = &memory{startedAt: time.Now(), told: map[string]string{}}
	}
	m := c.memories[server]
	if a.Deployment.UID == m.deployment && a.Deployment.Generation < m.generation {
		return 0, nil
	}
	include(c.outdated, server, a.outdated())
	include(c.lane, server, a.holdsLane())
	include(c.stopped, server, a.holdsLane() && a.Backend.Annotations[naming.AnnotationFailedRevision] != "")
	c.queued.Delete(server)
	c.tell(a, c.Events.Warn, events.SettingIgnored, a.problem)

	state := a.State()
	switch {
	case a.restarting() && state.Reason == volume.Serving:
		return 0, c.finish(ctx, a, m)
	case a.undone():
		c.tell(a, c.Events.Warn, events.RolloutStopped, "the new server failed here, so no other is restarted. Correct the image or the class, "+
			fmt.Sprintf("or try again: kubectl annotate -n %s pvc %s %s-", server.Namespace, server.Name, naming.AnnotationFailedRevision))
		return 0, nil
	case a.outdated() && a.requested && (a.restarting() || canRestart(state)):
		return c.restart(ctx, a, m)
	case a.restarting() && !a.excluded:
		return c.watch(ctx, a, m, state)
	case a.outdated() && (a.wanted.Settings.AllowedClients != a.running.Settings.AllowedClients || a.wanted.Settings.RootSquash != a.running.Settings.RootSquash):
		c.tell(a, c.Events.Warn, events.ServerOutdated, "the class's access rules do not apply yet: "+outdatedMessage(a))
	case a.outdated():
		c.tell(a, c.Events.Inform, events.ServerOutdated, outdatedMessage(a))
	}
	return 0, nil
}

// canRestart leaves a server alone that is not ready for no known reason: its node may be cut off, and still serving.
func canRestart(state volume.State) bool {
	return state.Reason == volume.Serving || state.Fault()
}

func outdatedMessage(a *assessment) string {
	message := "the server's image or settings are outdated"
	if volume.RunsLegacyServer(a.Deployment) {
		message = "the server is still OpenEBS's"
		if a.running.Settings.Durability == config.Async {
			message += ", which is async: a power cut loses acknowledged writes"
		}
	}
	switch {
	case a.requested:
		return message + ". It is restarted once it is ready"
	case a.excluded:
		return message + ". It is stopped, paused or excluded from rollouts"
	}
	return fmt.Sprintf("%s. To restart it, annotate this claim with %s=auto, or set the daemon's %s to auto", message, naming.AnnotationRollout, config.VariableRollout)
}

func (c *Controller) restart(ctx context.Context, a *assessment, m *memory) (time.Duration, error) {
	if !c.lane.Has(a.Server) && len(c.lane) > 0 {
		c.queued.Insert(a.Server)
		return 0, nil
	}
	// If the reply is lost, the restart may be under way all the same.
	c.lane.Insert(a.Server)
	updated, err := c.Restarter.Replace(ctx, a.PV, a.Objects, a.running, a.wanted)
	preparing := errors.Is(err, restart.ErrPreparing)
	if !preparing || m.preparingSince.IsZero() {
		m.preparingSince = time.Now()
	}
	switch left := startPatience - time.Since(m.preparingSince); {
	case preparing && left > 0:
		c.tell(a, c.Events.Inform, events.ServerRestarting, err.Error())
		return left, nil
	case preparing, errors.Is(err, restart.ErrRefused):
		include(c.lane, a.Server, a.holdsLane())
		c.tell(a, c.Events.Warn, events.RestartRefused, err.Error())
		return refusalRetry * time.Duration(1+len(c.outdated)/50), nil
	case err != nil:
		return 0, err
	}
	*m = memory{deployment: updated.UID, generation: updated.Generation, startedAt: time.Now(), told: map[string]string{}}
	c.Events.Inform(a.Subject(), events.ServerRestarting, "restarting the server with the present image and settings; clients wait for it")
	return 0, nil
}

// watch reports a new server that does not come up. It keeps the lane, so the rollout stops.
func (c *Controller) watch(ctx context.Context, a *assessment, m *memory, state volume.State) (time.Duration, error) {
	if !state.Fault() {
		m.faultySince = time.Time{}
	} else if m.faultySince.IsZero() {
		m.faultySince = time.Now()
	}
	if time.Since(m.startedAt) < startPatience && (!state.Fault() || time.Since(m.faultySince) < faultPatience) {
		return faultPatience / 2, nil
	}
	if failed := volume.RevisionOf(a.Deployment); a.Backend.Annotations[naming.AnnotationFailedRevision] != failed {
		change := patch.Of(a.Backend).Annotate(naming.AnnotationFailedRevision, failed)
		if _, err := patch.Send(ctx, c.Client.CoreV1().PersistentVolumeClaims(a.Server.Namespace), change); err != nil {
			return 0, errors.Wrapf(err, "mark the failed restart on PVC %s", a.Server)
		}
	}
	c.tell(a, c.Events.Warn, events.RolloutStopped, fmt.Sprintf(
		"the new server does not serve, so no other is restarted: %s. Mend that, or go back: kubectl rollout undo -n %s deployment/%s --to-revision=%s. "+
			"To go on without this volume: kubectl annotate -n %[2]s pvc %[3]s %[5]s=manual",
		state.Message, a.Server.Namespace, a.Server.Name, cmp.Or(a.Deployment.Annotations[naming.AnnotationUndoTo], "0"), naming.AnnotationRollout))
	return 0, nil
}

// finish records the settings that now serve, and frees the lane last.
func (c *Controller) finish(ctx context.Context, a *assessment, m *memory) error {
	// Only now: 0.11's pod is not fenced, and one left on a dead node would stay among the endpoints beside its replacement.
	if !a.Service.Spec.PublishNotReadyAddresses && !volume.RunsLegacyServer(a.Deployment) {
		change := patch.Of(a.Service)
		change.Spec.PublishNotReadyAddresses = true
		if _, err := patch.Send(ctx, c.Client.CoreV1().Services(a.Server.Namespace), change); err != nil {
			return errors.Wrapf(err, "update Service %s", a.Server)
		}
	}
	settings := a.running.Annotations()[naming.AnnotationSettings]
	onBackend := patch.Of(a.Backend).Annotate(naming.AnnotationSettings, settings)
	// After `kubectl rollout undo` the server that serves is not the one that failed, and the mark must stay.
	if !a.undone() {
		onBackend.Unannotate(naming.AnnotationFailedRevision)
	}
	if _, err := patch.Send(ctx, c.Client.CoreV1().PersistentVolumeClaims(a.Server.Namespace), onBackend); err != nil {
		return errors.Wrapf(err, "record the settings on PVC %s", a.Server)
	}
	if _, err := patch.Send(ctx, c.Client.CoreV1().PersistentVolumes(), patch.Of(a.PV).Annotate(naming.AnnotationSettings, settings)); err != nil {
		return errors.Wrapf(err, "record the settings on PV %s", a.PV.Name)
	}
	updated, err := patch.Send(ctx, c.Client.AppsV1().Deployments(a.Server.Namespace), patch.Of(a.Deployment).Unannotate(naming.AnnotationRestarting))
	if err != nil {
		return errors.Wrapf(err, "mark Deployment %s as restarted", a.Server)
	}
	m.deployment, m.generation = updated.UID, updated.Generation
	c.Events.Inform(a.Subject(), events.ServerRestarted, "the server is serving again")
	return nil
}

// tell sends an event unless it is the last one sent for that reason.
func (c *Controller) tell(a *assessment, send events.Send, reason, message string) {
	told := c.memories[a.Server].told
	if message == "" {
		delete(told, reason)
	} else if told[reason] != message {
		send(a.Subject(), reason, message)
		told[reason] = message
	}
}

// publish updates the gauges, and gives a free lane to the next server.
func (c *Controller) publish() {
	c.Metrics.Outdated.Set(float64(len(c.outdated)))
	c.Metrics.RolloutStopped.Set(float64(min(len(c.stopped), 1)))
	if len(c.lane) == 0 {
		if next, found := c.queued.PopAny(); found {
			c.queue.Add(next)
		}
	}
}

func include(set sets.Set[types.NamespacedName], server types.NamespacedName, member bool) {
	if member {
		set.Insert(server)
	} else {
		set.Delete(server)
	}
}
