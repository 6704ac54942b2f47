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
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// Kubernetes schedules a pod's replacement as soon as the pod has ended, which is before its node unmounts the disk. An attachment
// holds the next mount back. For a disk that has none, a watcher does: a pod on the old node that ends when the unmount has.
// The old server goes on serving until it is told that the watcher runs.

// deviceInterval is how soon a server is asked again that did not answer.
const deviceInterval = time.Minute

// Device is the last question for a server's block device. Number is "" for a filesystem that has none.
type Device struct {
	Container, Number string
	Answered          bool
	At                time.Time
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
func (s *Server) servesUnattached() bool {
	if !s.handedOver() || !s.Serves() || s.runsFormerServer() || s.Disk() == nil || s.backendFences() {
		return false
	}
	node := s.Health[s.Pod().Spec.NodeName].Node
	return node != nil && containerOf(s.Pod()) != "" && nodes.MountsUnattached(node, s.Disk()) && s.canLeave(node.Name)
}

// markUnattached tells a running server that it will have to wait for a watcher.
func (s *Server) markUnattached() step.Verdict {
	pod := s.Pod()
	if !s.servesUnattached() || deviceOf(pod) != "" {
		return step.Nothing
	}
	last, container := s.memory.Device, containerOf(pod)
	switch {
	case last.Container == container && last.Number != "":
		return step.Do(step.Update("note the disk's device on "+step.Describe(pod), pod, patch.Of(pod).Annotate(naming.AnnotationUnattached, last.Number+" "+container)))
	case last.Container == container && (last.Answered || !s.Elapsed(last.At, deviceInterval)):
		return step.Nothing
	}
	return s.Ask("ask for the disk's device", func(ctx context.Context, a *step.Actor) func(time.Time) {
		status, err := a.Identity.API(pod).Status(ctx)
		return func(now time.Time) { s.memory.Device = Device{container, status.Device, err == nil, now} }
	})
}

// watchUnmount keeps a watcher beside a stopping server.
func (s *Server) watchUnmount() step.Verdict {
	watcher := s.Watcher
	i := slices.IndexFunc(s.Pods, func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil && !volume.Ended(pod) && pod.Annotations[naming.AnnotationUnattached] != "" && pod.UID != s.memory.Abandoned
	})
	if i < 0 {
		return s.endWatch()
	}
	stopping := s.Pods[i]
	switch {
	case s.Need.Phase == volume.Deleting || (!s.Published() && s.Deployment == nil) || (watcher == nil && deviceOf(stopping) == ""):
		return s.letStop(stopping)
	case watcher == nil && !s.isDown(stopping.Spec.NodeName):
		return step.Do(step.Write("create the pod that watches for the disk's unmount", func(ctx context.Context, a *step.Actor) error {
			watcher := objects.UnmountWatcher(s.Server, stopping, deviceOf(stopping))
			_, err := a.Send(ctx, a.Call(http.MethodPost, watcher).Body(watcher))
			return err
		}))
	case watcher == nil || watcher.Status.Phase == corev1.PodPending || watcher.Status.Phase == "":
		return step.Nothing
	// It is an earlier server's.
	case watcher.Annotations[naming.AnnotationWatched] != string(stopping.UID):
		return s.removeWatcher()
	}
	return s.letStop(stopping)
}

func (s *Server) letStop(pod *corev1.Pod) step.Verdict {
	if last := s.memory.Watched; last.Pod == pod.UID && (!last.Early || !s.Elapsed(last.At, recheckInterval)) {
		return step.Nothing
	}
	return s.Ask("let the server stop", func(ctx context.Context, a *step.Actor) func(time.Time) {
		err := a.Identity.API(pod).Watched(ctx)
		return func(now time.Time) { s.memory.Watched = Hurry{pod.UID, err != nil, now} }
	})
}

// endWatch removes a watcher that has done its work, or has none left to do.
func (s *Server) endWatch() step.Verdict {
	watcher := s.Watcher
	if watcher == nil {
		return step.Nothing
	}
	node, next := watcher.Spec.NodeName, s.Pod()
	switch {
	case watcher.Status.Phase == corev1.PodFailed:
		// Its node is lost, and the gate goes on holding the next server back.
		if lastNodeOf(s.Backend) == node {
			return s.removeWatcher()
		}
		return s.removeWatcher().Then(step.Event(s.Subject, true, naming.EventMoveHeld,
			"the next server was started without evidence that node %s had unmounted the disk, because pod %s, which watches for the unmount, failed: %s", node, watcher.Name, causeOfEnd(watcher)))
	case watcher.Status.Phase == corev1.PodSucceeded, s.isVouchedDown(node), next != nil && next.Spec.NodeName != "", !s.Published() && s.Deployment == nil:
		return s.removeWatcher()
	case s.isDown(node):
		return step.Do(confirmDown(node)).And(s.removeWatcher())
	// Kubernetes would soon remove the watcher.
	case s.Health[node].Node == nil:
		return s.holdBack(node)
	}
	if s.LookAgain(nodeCheckInterval); s.Lasted("unmounting", step.FaultPatience) {
		return step.Blocked("the next server waits until node %s has unmounted the disk, because this backend does not stop two nodes from mounting it. If you know that it has, this lets the next start %s later: kubectl delete pod -n %s %s --force. If the node is off: %s",
			node, cleanUpTime, watcher.Namespace, watcher.Name, outOfServiceCommand(node))
	}
	return step.Nothing
}

// isDown reports whether a node has let go of its disks, by the evidence that would move a server.
func (s *Server) isDown(node string) bool {
	health := s.Health[node]
	return health.WhyOff() != "" || (s.Need.Live.Failover == settings.Fast && health.Silent() && !s.MostNodesOverdue)
}

func confirmDown(node string) step.Action {
	return confirmNode(node, "is down", func(live nodes.Health) bool { return live.WhyOff() != "" || live.Silent() })
}

func (s *Server) removeWatcher() step.Verdict {
	watcher := s.Watcher
	// An eviction leaves it running, and gives a deadline far ahead.
	if gone := watcher.DeletionTimestamp; gone != nil && !gone.After(s.Now) && !s.Elapsed(gone.Time, step.SettleTime) {
		return step.Nothing
	}
	return step.Do(step.Write("delete the pod that watched for the disk's unmount", func(ctx context.Context, a *step.Actor) error {
		return a.Delete(ctx, watcher, metav1.DeleteOptions{Preconditions: step.Exactly(watcher).Preconditions, GracePeriodSeconds: new(int64(0))})
	}))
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
