package volume

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
)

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
	Blocked             Reason = "Blocked"
	Damaged             Reason = "Damaged"
	Stopped             Reason = "Stopped"
	NodeLost            Reason = "NodeLost"
	ClaimDeleting       Reason = "ClaimDeleting"
	PluginMissing       Reason = "PluginMissing"
)

// State says how a volume is, and for a fault gives the cause and the fix.
type State struct {
	Reason  Reason
	Message string
}

// ObstacleError is an error that already is a cause with its fix.
type ObstacleError State

func (o ObstacleError) Error() string { return o.Message }

// Obstacle returns an ObstacleError.
func Obstacle(reason Reason, format string, args ...any) error {
	return ObstacleError{reason, fmt.Sprintf(format, args...)}
}

// Fault reports whether someone has to act.
func (s State) Fault() bool { return s.Reason != Serving && s.Reason != Starting && s.Reason != Parked }

// Annotation returns the value of naming.AnnotationState.
func (s State) Annotation() string {
	if s.Message == "" {
		return string(s.Reason)
	}
	return string(s.Reason) + ": " + s.Message
}

// PublishedState returns what the daemon last wrote on a claim, or the zero value.
func PublishedState(claim *corev1.PersistentVolumeClaim) State {
	reason, message, _ := strings.Cut(claim.Annotations[naming.AnnotationState], ": ")
	return State{Reason(reason), message}
}

// State returns the first thing that keeps the volume from serving its claim. Events, metrics and the plugin all take it from here.
func (o Objects) State() State {
	switch {
	case o.Claim != nil && o.Claim.Status.Phase == corev1.ClaimLost:
		// After a conversion or a repair, Kubernetes notices the new PV only at its next resync.
		if o.PV != nil && o.PV.Spec.ClaimRef != nil && o.PV.Spec.ClaimRef.UID == o.Claim.UID {
			return State{Starting, "the PV has been made again, and the claim has yet to bind"}
		}
		return State{Damaged, fmt.Sprintf("PV %s is gone or belongs to another claim; see kubectl nfsrwx orphans for the disk", o.Claim.Spec.VolumeName)}
	case o.Claim != nil && o.Claim.Status.Phase != corev1.ClaimBound:
		return o.stateBeforeBinding()
	}
	if damage := o.damage(); damage != "" {
		return State{Damaged, cmp.Or(LatestMessage(o.ClaimWarnings, time.Time{}, naming.EventRepairBlocked),
			damage+". nfsrwx repairs that by itself unless repair is paused; if it does not, run kubectl nfsrwx doctor")}
	}
	if ptr.Deref(o.Deployment.Spec.Replicas, 1) == 0 && ParkedFor(o.Deployment) == "" {
		return State{Stopped, fmt.Sprintf("the server was scaled to 0. Start it: kubectl scale -n %s deployment/%s --replicas=1", o.Server.Namespace, o.Server.Name)}
	}
	return o.serverState()
}

// Serves reports whether a claim that was bound now would be served.
func (o ServerObjects) Serves() bool { return o.damage() == "" && o.serverState().Reason == Serving }

func (o Objects) stateBeforeBinding() State {
	state := o.serverState()
	complete := o.Backend != nil && o.Deployment != nil && o.Service != nil
	// While an object is missing, the daemon's event may say why.
	reported := LatestMessage(o.ClaimWarnings, time.Time{}, naming.EventProvisioningFailed, naming.EventRestoreWaiting)
	switch {
	case state.Fault(), complete && state.Reason != Serving:
		return state
	case reported != "":
		return State{Blocked, reported}
	case o.Backend == nil, state.Reason == Serving:
		return State{Starting, cmp.Or(AwaitedPopulator(o.Claim), "the claim is not bound yet")}
	}
	return state
}

func (o ServerObjects) damage() string {
	switch {
	case o.Backend == nil || o.Deployment == nil || o.Service == nil || o.Backend.DeletionTimestamp != nil:
		return fmt.Sprintf("the backend claim, Deployment or Service %s is missing", o.Server)
	case !LeadsToServer(o.Service, o.Promise.Kind) || ((o.Promise.FixedAddress != "" || o.Promise.Kind == CSI) && AddressOf(o.Service) != o.Promise.Address):
		return fmt.Sprintf("the address, selector or port of Service %s has been changed, so clients cannot reach the server", o.Server)
	}
	return ""
}

func (o ServerObjects) serverState() State {
	if o.Backend != nil && !o.Bound() {
		if warning := o.latestWarning(o.Backend.UID); warning != nil && !stillWorking(warning) {
			return State{BackendFailed, fmt.Sprintf("the backend cannot provide the disk for backend claim %s: %s", o.Server, warning.Message)}
		}
		if o.Deployment == nil {
			return State{Starting, o.waitingForDisk()}
		}
	}
	if o.Backend == nil || o.Deployment == nil || o.Service == nil {
		return State{Starting, fmt.Sprintf("the backend claim, Deployment and Service %s are being created", o.Server)}
	}
	switch ParkedFor(o.Deployment) {
	case Idle:
		return State{Parked, "the server is stopped until a pod needs the volume"}
	case Resize:
		return State{Starting, "the server is stopped so that its disk can grow"}
	case NodeDeleted:
		return State{NodeLost, AdviseDeletedNode(o.Deployment)}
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
	if ready := PodCondition(pod, corev1.PodReady); ready.Status != corev1.ConditionTrue {
		if message := LatestMessage(o.ClaimWarnings, ready.LastTransitionTime.Time, naming.EventNodeLost); message != "" {
			return State{NodeLost, message}
		}
		if IsGated(pod.Spec) {
			return State{Starting, "the next server waits for the nfsrwx daemon's word that the last one's node has let go of the disk"}
		}
		return State{Starting, fmt.Sprintf("server pod %s/%s is starting", pod.Namespace, pod.Name)}
	}
	return State{Reason: Serving}
}

// AdviseDeletedNode says why a server is held back, and how to start it.
func AdviseDeletedNode(deployment *appsv1.Deployment) string {
	return fmt.Sprintf("Node %s was deleted, but its machine may still be writing to the disk, so no other server starts. Once you know that it is off: kubectl scale -n %s deployment/%s --replicas=1",
		deployment.Annotations[naming.AnnotationDeletedNode], deployment.Namespace, deployment.Name)
}

// stillWorking reports whether a warning says only that a CSI driver has not finished, which is routine for a slow one.
func stillWorking(warning *corev1.Event) bool {
	return strings.Contains(warning.Message, "code = DeadlineExceeded") || strings.Contains(warning.Message, "code = Aborted")
}

func (o ServerObjects) waitingForDisk() string {
	if warning := o.latestWarning(o.Backend.UID); warning != nil {
		return "the backend has not finished: " + warning.Message
	}
	if provisioner := o.Backend.Annotations[naming.AnnotationClaimProvisioner]; provisioner != "" {
		return fmt.Sprintf("the backend's provisioner, %s, has not made a disk yet; check that it is running", provisioner)
	}
	return "the backend claim has no disk yet"
}

func (o ServerObjects) stateWithoutPod() State {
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

func (o ServerObjects) podFault(pod *corev1.Pod) (State, bool) {
	// A busy scheduler can try a pod again that it has just placed, and mark it for being in its own way.
	if scheduled := PodCondition(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable && pod.Spec.NodeName == "" {
		// The scheduler says the same of a healthy pod that waits for its disk, or for its predecessor.
		waiting := strings.Contains(scheduled.Message, "unbound immediate PersistentVolumeClaims") ||
			strings.Contains(scheduled.Message, fmt.Sprintf("persistentvolumeclaim %q not found", o.Server.Name)) ||
			slices.ContainsFunc(o.Pods, func(other *corev1.Pod) bool {
				return other.DeletionTimestamp != nil || (other.Spec.NodeName != "" && !Ended(other))
			})
		return State{ServerUnschedulable, "no node can run the server pod: " + scheduled.Message}, !waiting
	}
	index := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == naming.ServerContainer })
	if index >= 0 {
		container := pod.Status.ContainerStatuses[index]
		if state, faulty := o.containerFault(pod, container); faulty || container.State.Running != nil {
			return state, faulty
		}
	}
	if warning := o.latestWarning(pod.UID, "FailedMount", "FailedMapVolume", "FailedAttachVolume", "FailedCreatePodSandBox"); warning != nil &&
		!stillWorking(warning) && PodCondition(pod, corev1.PodReadyToStartContainers).Status != corev1.ConditionTrue &&
		PodCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue {
		if o.Backend != nil && o.Backend.Spec.DataSourceRef != nil && strings.Contains(warning.Message, "wrong fs type") {
			return State{ServerStuck, "the disk cannot be mounted, most likely as its backend class names another filesystem than the data source has. Create the claim again in the data source's class, or copy the files"}, true
		}
		return State{ServerStuck, fmt.Sprintf("the server pod cannot start on node %s: %s", pod.Spec.NodeName, warning.Message)}, true
	}
	return State{}, false
}

func (o ServerObjects) containerFault(pod *corev1.Pod, container corev1.ContainerStatus) (State, bool) {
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
		cause := cmp.Or(strings.TrimSpace(end.Message), fmt.Sprintf("it ended with exit code %d and gave no reason; see its log", end.ExitCode))
		switch end.Reason {
		case "OOMKilled":
			cause = "it ran out of memory; raise its limit, as serverResources in " + inClass
		case "Unknown", "ContainerStatusUnknown":
			cause = "its container was lost, as happens when a node reboots; the kubelet is starting it again"
		}
		if serverapi.BlamesNode(cause) {
			cause += ". If not, choose nodes that have it with serverNodeSelector in " + inClass + ", or " + o.adviseGanesha()
		}
		return State{ServerFailed, fmt.Sprintf("the server cannot serve on node %s: %s", pod.Spec.NodeName, cause)}, true
	}
	return State{}, false
}

func (o ServerObjects) adviseGanesha() string {
	if IsPool(o.Server) {
		return "use a class with no poolSize and with serverType ganesha, which needs no module"
	}
	if !o.Published() {
		return "create the claim again in a class with serverType ganesha, which needs no module"
	}
	return "clone the claim into a class with serverType ganesha, which needs no module. A volume that exists cannot change its engine"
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

// PulseLife is for how long after a daemon's last sign the states on claims count. It allows for a change of leader, and for clocks that differ.
const PulseLife = 3 * time.Minute
