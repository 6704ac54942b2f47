package volume

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
)

// Objects are what exists of one volume's server. Any may be nil.
type Objects struct {
	Server     types.NamespacedName
	Backend    *corev1.PersistentVolumeClaim
	Deployment *appsv1.Deployment
	Service    *corev1.Service
	Pods       []*corev1.Pod
	// Warnings are the Warning events of the backend claim and the pods.
	Warnings []*corev1.Event
}

// Reason names a state.
type Reason string

// Serving, Starting and Parked are healthy. Every other reason is a fault.
const (
	Serving  Reason = "Serving"
	Starting Reason = "Starting"
	Parked   Reason = "Parked"

	BackendFailed       Reason = "BackendFailed"
	ServerRefused       Reason = "ServerRefused"
	ServerUnschedulable Reason = "ServerUnschedulable"
	ServerImageFailed   Reason = "ServerImageFailed"
	ServerFailed        Reason = "ServerFailed"
	ServerStuck         Reason = "ServerStuck"
	CreateFailed        Reason = "CreateFailed"
	NoBackendClass      Reason = "NoBackendClass"
	NoSource            Reason = "NoSource"
	NoMatchingNode      Reason = "NoMatchingNode"
	Refused             Reason = "Refused"
)

// State says how a volume is, and for a fault gives the cause and the fix.
type State struct {
	Reason  Reason
	Message string
}

// Fault reports whether someone has to act.
func (s State) Fault() bool { return s.Reason != Serving && s.Reason != Starting && s.Reason != Parked }

// Bound reports whether the backend claim has its disk.
func (o Objects) Bound() bool {
	return o.Backend != nil && o.Backend.Status.Phase == corev1.ClaimBound
}

// Pod returns the newest pod of the Deployment's present revision that is neither ending nor ended, or nil.
func (o Objects) Pod() *corev1.Pod {
	var newest *corev1.Pod
	for _, pod := range o.Pods {
		current := o.Deployment == nil || pod.Annotations[naming.AnnotationRevision] == RevisionOf(o.Deployment)
		if current && pod.DeletionTimestamp == nil && !Ended(pod) && (newest == nil || newest.CreationTimestamp.Before(&pod.CreationTimestamp)) {
			newest = pod
		}
	}
	return newest
}

// Ended reports whether a pod's containers have stopped for good.
func Ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// State returns the first thing that keeps the volume from serving.
func (o Objects) State() State {
	if o.Backend != nil && !o.Bound() {
		if warning := o.latestWarning(o.Backend.UID); warning != nil && !stillWorking(warning) {
			return State{BackendFailed, fmt.Sprintf("the backend cannot provide the disk for PVC %s: %s", o.Server, warning.Message)}
		}
		if o.Deployment == nil {
			return State{Starting, o.waitingForDisk()}
		}
	}
	if o.Backend == nil || o.Deployment == nil || o.Service == nil {
		return State{Starting, fmt.Sprintf("the objects named %s are being made", o.Server)}
	}
	switch ParkedFor(o.Deployment) {
	case Idle:
		return State{Parked, "the server is stopped until a pod needs the volume"}
	case Resize:
		return State{Starting, "the server is stopped so that its disk can grow"}
	}
	pod := o.Pod()
	if pod == nil {
		return o.stateWithoutPod()
	}
	if state, faulty := o.podFault(pod); faulty {
		return state
	}
	if !o.Bound() {
		return State{Starting, o.waitingForDisk()}
	}
	if PodCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue {
		return State{Starting, fmt.Sprintf("server pod %s/%s is starting", pod.Namespace, pod.Name)}
	}
	return State{Reason: Serving}
}

// stillWorking reports whether a warning says only that a CSI driver has not finished, which is routine for a slow one.
func stillWorking(warning *corev1.Event) bool {
	return strings.Contains(warning.Message, "code = DeadlineExceeded") || strings.Contains(warning.Message, "code = Aborted")
}

func (o Objects) waitingForDisk() string {
	if warning := o.latestWarning(o.Backend.UID); warning != nil {
		return "the backend has not finished: " + warning.Message
	}
	if provisioner := o.Backend.Annotations[naming.AnnotationClaimProvisioner]; provisioner != "" {
		return fmt.Sprintf("the backend's provisioner, %s, has not made a disk yet; check that it is running", provisioner)
	}
	return "the backend claim has no disk yet"
}

func (o Objects) stateWithoutPod() State {
	for _, condition := range o.Deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return State{ServerRefused, "the server pod was refused: " + Advise(condition.Message, o.Server.Namespace)}
		}
	}
	for _, pod := range o.Pods {
		if pod.Status.Phase == corev1.PodFailed && pod.Status.Message != "" {
			return State{ServerStuck, fmt.Sprintf("node %s rejected the server pod: %s", pod.Spec.NodeName, pod.Status.Message)}
		}
	}
	return State{Starting, fmt.Sprintf("Deployment %s has no pod yet", o.Server)}
}

var podSecurityProfile = regexp.MustCompile(`^.*violates PodSecurity "[^"]*"`)

// Advise adds the fix to a refusal by the API server, where one is known.
func Advise(refusal, namespace string) string {
	switch {
	case strings.Contains(refusal, "violates PodSecurity"):
		// The list of violations is long, and the cure is the same for all.
		if profile := podSecurityProfile.FindString(refusal); profile != "" {
			refusal = profile
		}
		return fmt.Sprintf("%s. Allow privileged pods: kubectl label --overwrite namespace %s pod-security.kubernetes.io/enforce=privileged", refusal, namespace)
	case strings.Contains(refusal, "must specify"):
		return refusal + ". Set them in the class's serverResources"
	case strings.Contains(refusal, "exceeded quota"):
		return fmt.Sprintf("%s. Raise the ResourceQuota of namespace %s", refusal, namespace)
	case strings.Contains(refusal, "no PriorityClass"):
		return refusal + ". Create it (prerequisites.yaml has the default one), or set the class's serverPriorityClassName"
	}
	return refusal
}

func (o Objects) podFault(pod *corev1.Pod) (State, bool) {
	// A busy scheduler can try a pod again that it has just placed, and mark it for being in its own way.
	if scheduled := PodCondition(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable && pod.Spec.NodeName == "" {
		// The scheduler says the same of a healthy pod that waits for its disk, or for its predecessor.
		waiting := strings.Contains(scheduled.Message, "unbound immediate PersistentVolumeClaims") ||
			strings.Contains(scheduled.Message, fmt.Sprintf("persistentvolumeclaim %q not found", o.Server.Name)) ||
			slices.ContainsFunc(o.Pods, func(other *corev1.Pod) bool { return other.DeletionTimestamp != nil })
		return State{ServerUnschedulable, "no node can run the server pod: " + scheduled.Message}, !waiting
	}
	index := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == naming.ServerContainer })
	if index >= 0 {
		container := pod.Status.ContainerStatuses[index]
		if state, faulty := containerFault(pod, container); faulty || container.State.Running != nil {
			return state, faulty
		}
	}
	if warning := o.latestWarning(pod.UID, "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"); warning != nil &&
		!stillWorking(warning) && PodCondition(pod, corev1.PodReadyToStartContainers).Status != corev1.ConditionTrue &&
		PodCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue {
		return State{ServerStuck, fmt.Sprintf("the server pod cannot start on node %s: %s", pod.Spec.NodeName, warning.Message)}, true
	}
	return State{}, false
}

func containerFault(pod *corev1.Pod, container corev1.ContainerStatus) (State, bool) {
	if container.Ready {
		return State{}, false
	}
	if waiting := container.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed":
			return State{ServerImageFailed, fmt.Sprintf("node %s cannot pull the server image %s: %s. Check the daemon's %s and %s",
				pod.Spec.NodeName, container.Image, cmp.Or(waiting.Message, waiting.Reason), settings.VariableServerImage, settings.VariablePullSecret)}, true
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return State{ServerFailed, fmt.Sprintf("the server cannot start on node %s: %s", pod.Spec.NodeName, waiting.Message)}, true
		}
	}
	// A server that fails at once is often seen running again, so its last end counts until it is ready.
	if end := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated); end != nil && end.ExitCode != 0 {
		cause := cmp.Or(strings.TrimSpace(end.Message), fmt.Sprintf("%s, exit code %d", end.Reason, end.ExitCode))
		if end.Reason == "OOMKilled" {
			cause = "it ran out of memory; raise its limit in the class's serverResources"
		}
		return State{ServerFailed, fmt.Sprintf("the server cannot serve on node %s: %s", pod.Spec.NodeName, cause)}, true
	}
	return State{}, false
}

// PodCondition returns a condition, which is empty if the pod lacks it.
func PodCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// latestWarning returns an object's newest warning with one of the reasons, or with any if none is given.
func (o Objects) latestWarning(uid types.UID, reasons ...string) *corev1.Event {
	var latest *corev1.Event
	for _, event := range o.Warnings {
		if event.InvolvedObject.UID == uid && (len(reasons) == 0 || slices.Contains(reasons, event.Reason)) &&
			(latest == nil || cmp.Or(LastSeen(event).Compare(LastSeen(latest)), strings.Compare(event.Name, latest.Name)) > 0) {
			latest = event
		}
	}
	return latest
}

// WarningSince returns the newest warning, on the backend claim or a pod, that has one of the reasons and is no older than since, or "".
func (o Objects) WarningSince(since time.Time, reasons ...string) string {
	var message string
	for _, event := range o.Warnings {
		if seen := LastSeen(event); slices.Contains(reasons, event.Reason) && !seen.Before(since) {
			message, since = event.Message, seen
		}
	}
	return message
}

// LastSeen returns when an event last happened.
func LastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}
