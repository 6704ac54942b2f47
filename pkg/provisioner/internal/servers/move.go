package servers

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

// Kubernetes schedules a pod's replacement as soon as the pod has ended, which is before its node unmounts the disk. An attachment
// holds the next mount back. For a disk that has none, a watcher does: a pod on the old node that ends when the unmount has.
// The old server goes on serving until it is told that the watcher runs.

// deviceInterval is how soon a server is asked again that did not answer.
const deviceInterval = time.Minute

// device is the last question for a server's block device. number is "" for a filesystem that has none.
type device struct {
	container string
	number    string
	answered  bool
	at        time.Time
}

func containerOf(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == naming.ServerContainer {
			return container.ContainerID
		}
	}
	return ""
}

// deviceOf returns the number that is noted on a pod, unless its container has restarted since. After a reboot, another disk may have that number.
func deviceOf(pod *corev1.Pod) string {
	number, container, _ := strings.Cut(pod.Annotations[naming.AnnotationUnattached], " ")
	if container != containerOf(pod) {
		return ""
	}
	return number
}

// servesUnattached reports whether Kubernetes would let another node mount the disk of a server that runs.
func (p *pass) servesUnattached() bool {
	if !p.handedOver() || !p.Serves() || p.runsLegacyServer() || p.Disk() == nil || p.backendFences() {
		return false
	}
	node := p.health[p.Pod().Spec.NodeName].Node
	return node != nil && containerOf(p.Pod()) != "" && nodes.MountsUnattached(node, p.Disk()) && p.canLeave(node.Name)
}

// markUnattached tells a running server that it will have to wait for a watcher.
func (p *pass) markUnattached() []action {
	pod := p.Pod()
	if !p.servesUnattached() || deviceOf(pod) != "" {
		return nil
	}
	last, container := p.device, containerOf(pod)
	switch {
	case last.container == container && last.number != "":
		return []action{update("note the disk's device on "+describe(pod), pod, patch.Of(pod).Annotate(naming.AnnotationUnattached, last.number+" "+container))}
	case last.container == container && (last.answered || !p.elapsed(last.at, deviceInterval)):
		return nil
	}
	return p.ask("ask for the disk's device", func(ctx context.Context) func(*memory, time.Time) {
		status, err := serverpod.Status(ctx, pod)
		return func(m *memory, now time.Time) { m.device = device{container, status.Device, err == nil, now} }
	})
}

// watchUnmount keeps a watcher beside a stopping server.
func (p *pass) watchUnmount() []action {
	watcher := p.watcher
	i := slices.IndexFunc(p.Pods, func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil && !volume.Ended(pod) && pod.Annotations[naming.AnnotationUnattached] != "" && pod.UID != p.abandoned
	})
	if i < 0 {
		return p.endWatch()
	}
	stopping := p.Pods[i]
	switch {
	case p.phase == volume.Deleting || (p.PV == nil && p.Deployment == nil) || (watcher == nil && deviceOf(stopping) == ""):
		return p.letStop(stopping)
	case watcher == nil && !p.isDown(stopping.Spec.NodeName):
		return []action{write("create the pod that watches for the disk's unmount", func(ctx context.Context, a *actor) error {
			watcher := objects.UnmountWatcher(p.Server, stopping, deviceOf(stopping))
			_, err := a.send(ctx, a.call(http.MethodPost, watcher).Body(watcher))
			return err
		})}
	case watcher == nil || watcher.Status.Phase == corev1.PodPending || watcher.Status.Phase == "":
		return nil
	// It is an earlier server's.
	case watcher.Annotations[naming.AnnotationWatched] != string(stopping.UID):
		return p.removeWatcher()
	}
	return p.letStop(stopping)
}

func (p *pass) letStop(pod *corev1.Pod) []action {
	if last := p.watched; last.pod == pod.UID && (!last.early || !p.elapsed(last.at, recheckInterval)) {
		return nil
	}
	return p.ask("let the server stop", func(ctx context.Context) func(*memory, time.Time) {
		err := serverpod.Watched(ctx, pod)
		return func(m *memory, now time.Time) { m.watched = hurry{pod.UID, err != nil, now} }
	})
}

// endWatch removes a watcher that has done its work, or has none left to do.
func (p *pass) endWatch() []action {
	watcher := p.watcher
	if watcher == nil {
		return nil
	}
	node, next := watcher.Spec.NodeName, p.Pod()
	switch {
	case watcher.Status.Phase == corev1.PodFailed:
		// Its node is lost, and the gate goes on holding the next server back.
		if lastNodeOf(p.Backend) == node {
			return p.removeWatcher()
		}
		return append(p.removeWatcher(), event(p.subject(), true, naming.EventMoveHeld,
			"the next server was started without proof that node %s had unmounted the disk, because pod %s, which watches for the unmount, failed: %s", node, watcher.Name, causeOfEnd(watcher)))
	case watcher.Status.Phase == corev1.PodSucceeded, p.isVouchedDown(node), next != nil && next.Spec.NodeName != "", p.PV == nil && p.Deployment == nil:
		return p.removeWatcher()
	case p.isDown(node):
		return append([]action{confirmDown(node)}, p.removeWatcher()...)
	// Kubernetes would soon remove the watcher.
	case p.health[node].Node == nil:
		return p.holdBack(node)
	}
	if p.lookAgain(nodeCheckInterval); p.lasted("unmounting", faultPatience) {
		p.blocked("the next server waits until node %s has unmounted the disk, because this backend does not stop two nodes from mounting it. If you know that it has, this lets the next start %s later: kubectl delete pod -n %s %s --force. If the node is off: %s",
			node, cleanUpTime, watcher.Namespace, watcher.Name, outOfServiceCommand(node))
	}
	return nil
}

// isDown reports whether a node has let go of its disks, by the evidence that would move a server.
func (p *pass) isDown(node string) bool {
	health := p.health[node]
	return health.WhyOff() != "" || (p.live.Failover == settings.Fast && health.Silent() && !p.mostNodesOverdue)
}

func confirmDown(node string) action {
	return confirmNode(node, "is down", func(live nodes.Health) bool { return live.WhyOff() != "" || live.Silent() })
}

func (p *pass) removeWatcher() []action {
	watcher := p.watcher
	// An eviction leaves it running, and gives a deadline far ahead.
	if gone := watcher.DeletionTimestamp; gone != nil && !gone.After(p.now) && !p.elapsed(gone.Time, settleTime) {
		return nil
	}
	return []action{write("delete the pod that watched for the disk's unmount", func(ctx context.Context, a *actor) error {
		return a.remove(ctx, watcher, metav1.DeleteOptions{Preconditions: exactly(watcher).Preconditions, GracePeriodSeconds: new(int64(0))})
	})}
}

func causeOfEnd(pod *corev1.Pod) string {
	cause := pod.Status.Message
	for _, container := range pod.Status.ContainerStatuses {
		if end := container.State.Terminated; end != nil {
			cause += " " + end.Message
		}
	}
	return strings.TrimSpace(cause)
}
