package resize

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/restart"
)

const (
	// kubeletPatience is how long the kubelet gets to grow a mounted filesystem.
	kubeletPatience = 45 * time.Second
	// offlinePatience outlasts the CSI resizer's longest back-off.
	offlinePatience = 6 * time.Minute
)

// helpBackend does what a backend that has been asked needs of the server, and returns what keeps it from finishing.
func (j *job) helpBackend(ctx context.Context) (string, error) {
	failure := j.backendFailure()
	_, pending := condition(j.Backend, corev1.PersistentVolumeClaimFileSystemResizePending)
	if volume.ParkedFor(j.Deployment) == volume.Resize {
		return "", j.wakeIfDone(ctx, pending)
	}
	if pending {
		if err := j.nudgeKubelet(ctx); err != nil {
			return "", err
		}
	}
	offlineOnly := strings.Contains(failure, "offline expansion") || strings.Contains(failure, "code = FailedPrecondition")
	// A large filesystem takes its time.
	underWay := failure == "" && j.Backend.Status.AllocatedResourceStatuses[corev1.ResourceStorage] == corev1.PersistentVolumeClaimNodeResizeInProgress
	needsRestart := offlineOnly || (pending && !underWay && time.Since(j.pendingSince) >= kubeletPatience)
	if needsRestart && j.State().Reason == volume.Serving && j.Deployment.Annotations[naming.AnnotationRestartedFor] != j.size {
		return j.park(ctx)
	}
	switch {
	case failure != "" && (!offlineOnly || !pending):
		return "the backend cannot grow the disk: " + failure, nil
	case len(j.Backend.Status.Conditions) == 0 && time.Since(j.since) >= resizerPatience:
		return fmt.Sprintf("the backend has not begun to grow PVC %s; check that its driver has a resizer, and that this runs", j.Server), nil
	}
	return "", nil
}

func (j *job) backendFailure() string {
	for _, kind := range []corev1.PersistentVolumeClaimConditionType{corev1.PersistentVolumeClaimControllerResizeError, corev1.PersistentVolumeClaimNodeResizeError} {
		if found, failed := condition(j.Backend, kind); failed {
			return found.Message
		}
	}
	// An event's time is cut to the second.
	return j.WarningSince(j.since.Truncate(time.Second), "VolumeResizeFailed", "FileSystemResizeFailed")
}

// nudgeKubelet changes the pod, or the kubelet would not look at its disk for a minute or more.
func (j *job) nudgeKubelet(ctx context.Context) error {
	if j.pendingSince.IsZero() {
		j.pendingSince = time.Now()
	}
	pod := j.Pod()
	if pod == nil || pod.Annotations[naming.AnnotationGrowingTo] == j.size {
		return nil
	}
	_, err := patch.Send(ctx, j.Client.CoreV1().Pods(pod.Namespace), patch.Of(pod).Annotate(naming.AnnotationGrowingTo, j.size))
	return errors.Wrapf(err, "annotate pod %s/%s", pod.Namespace, pod.Name)
}

// park happens once for each size, so that a backend that never finishes causes one stall and not a series.
func (j *job) park(ctx context.Context) (string, error) {
	err := j.Restarter.Park(ctx, j.Objects, volume.Resize, patch.OfVersion(j.Deployment).Annotate(naming.AnnotationRestartedFor, j.size))
	if errors.Is(err, restart.ErrRefused) {
		return "the backend needs the server restarted: " + err.Error(), nil
	}
	if err == nil {
		j.Events.Inform(j.Claim, events.Resizing, "the backend cannot finish while the disk is in use, so the server is restarted; clients wait for it")
	}
	return "", err
}

// wakeIfDone starts the server once only the filesystem is left to grow, which the kubelet does as it mounts.
func (j *job) wakeIfDone(ctx context.Context, pending bool) error {
	if j.parkedSince.IsZero() {
		j.parkedSince = time.Now()
	}
	stopped := !slices.ContainsFunc(j.Pods, func(pod *corev1.Pod) bool { return !volume.Ended(pod) })
	if (pending && stopped) || time.Since(j.parkedSince) >= offlinePatience {
		return restart.Wake(ctx, j.Client, j.Deployment)
	}
	return nil
}
