package standin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
)

// MissingTag ends the name of an image that cannot be pulled.
const MissingTag = ":missing"

// Fault keeps a container from becoming ready.
type Fault struct {
	Waiting *corev1.ContainerStateWaiting
	LastEnd *corev1.ContainerStateTerminated
}

// Kubelet runs every node. It starts pods at once, but like the real server
// a pod with a blank disk becomes ready only when it is permitted to initialise it.
type Kubelet struct {
	client kubernetes.Interface
	pods   *Loop

	mutex  sync.Mutex
	faults map[string]Fault
	// lacking holds, by node, the message with which a privileged server ends there.
	lacking map[string]string
	// backingOff holds pods that have failed. They stay so, as under the kubelet's long back-off.
	backingOff  map[types.UID]Fault
	lingering   map[string]bool
	cutOff      map[string]bool
	initialised map[string]bool
	surveys     map[string]corev1.ContainerState
	stopTime    time.Duration
	address     string
	// ages holds how much earlier than its pod a container seems to have started.
	ages  map[types.UID]time.Duration
	named bool
	pools *pools
}

// StartKubelet plays the kubelet until ctx ends.
func StartKubelet(ctx context.Context, client kubernetes.Interface) (*Kubelet, error) {
	k := &Kubelet{
		client: client, faults: map[string]Fault{}, lacking: map[string]string{}, backingOff: map[types.UID]Fault{}, ages: map[types.UID]time.Duration{},
		lingering: map[string]bool{}, cutOff: map[string]bool{}, initialised: map[string]bool{}, surveys: map[string]corev1.ContainerState{},
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	var err error
	k.pods, err = StartLoop(ctx, factory.Core().V1().Pods().TypedInformer(), k.sync)
	factory.StartWithContext(ctx)
	return k, errors.Wrap(err, "watch pods")
}

// AddNode registers a node that is ready.
func (k *Kubelet) AddNode(ctx context.Context, name string, labels map[string]string) error {
	room := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("1000"), corev1.ResourceMemory: resource.MustParse("1Ti"), corev1.ResourcePods: resource.MustParse("5000"),
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"},
			Annotations: map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"},
		},
		Status: corev1.NodeStatus{
			Capacity: room, Allocatable: room,
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
	maps.Copy(node.Labels, labels)
	if _, err := k.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
		return errors.Wrapf(err, "create node %s", name)
	}
	_, err := k.client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{})
	return errors.Wrapf(err, "untaint node %s", name)
}

// Fail gives a fault to the servers of one tenant's claims, or to the pool of that name. An empty Fault only keeps them starting.
func (k *Kubelet) Fail(tenant string, fault Fault) {
	k.change(func() { k.faults[tenant] = fault })
}

// Mend ends a tenant's fault.
func (k *Kubelet) Mend(tenant string) {
	k.change(func() { delete(k.faults, tenant) })
}

// Lack makes the kernel engine's servers on a node end with a message, until that is "".
func (k *Kubelet) Lack(node, message string) {
	k.change(func() { k.lacking[node] = message })
}

// Linger keeps a tenant's servers from finishing their termination, or lets them.
func (k *Kubelet) Linger(tenant string, linger bool) {
	k.change(func() { k.lingering[tenant] = linger })
}

// StopSlowly makes every pod take about this long to terminate, so that a replacement could overlap it.
func (k *Kubelet) StopSlowly(stopTime time.Duration) {
	k.change(func() { k.stopTime = stopTime })
}

// GiveAddress gives one address to every pod that has none.
func (k *Kubelet) GiveAddress(loopbackAddress string) {
	k.change(func() { k.address = loopbackAddress })
}

// Backdate makes a pod's container seem to have run for longer.
func (k *Kubelet) Backdate(pod types.UID, age time.Duration) {
	k.change(func() { k.ages[pod] = age })
}

// NameContainers gives containers an ID. Only then does the daemon look for a disk's attachment.
func (k *Kubelet) NameContainers() {
	k.change(func() { k.named = true })
}

func (k *Kubelet) change(apply func()) {
	k.mutex.Lock()
	apply()
	k.mutex.Unlock()
	k.pods.syncAll()
}

const tenantLabel = "nfs.openebs.io/nfs-pvc-namespace"

func (k *Kubelet) sync(ctx context.Context, pod *corev1.Pod) error {
	if pod.Spec.NodeName == "" || k.isCutOff(pod.Spec.NodeName) {
		return nil
	}
	pods := k.client.CoreV1().Pods(pod.Namespace)
	if pod.DeletionTimestamp != nil {
		k.mutex.Lock()
		lingers, stopTime := k.lingering[pod.Labels[tenantLabel]], k.stopTime
		k.mutex.Unlock()
		if lingers {
			return nil
		}
		if asked := pod.DeletionTimestamp.Add(-time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second); time.Since(asked) < stopTime {
			return errors.New("the pod is still stopping")
		}
		if pod.Labels[PoolLabel] != "" {
			k.pools.stop(pod.UID)
		}
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	}
	updated := pod.DeepCopy()
	fault, faulty := k.faultOf(pod)
	if pod.Labels[PoolLabel] != "" && !faulty {
		serves, err := k.playPool(ctx, updated)
		if faulty = !serves; err != nil {
			return err
		}
	}
	k.setStatus(updated, fault, faulty)
	if equality.Semantic.DeepEqual(pod.Status, updated.Status) {
		return nil
	}
	_, err := pods.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return err
}

func (k *Kubelet) setStatus(pod *corev1.Pod, fault Fault, faulty bool) {
	container := pod.Spec.Containers[0]
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: !faulty}
	status.State.Waiting, status.LastTerminationState.Terminated = fault.Waiting, fault.LastEnd
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: pod.CreationTimestamp}
	if faulty {
		ready.Status = corev1.ConditionFalse
	}
	k.mutex.Lock()
	if fault.Waiting == nil {
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(pod.CreationTimestamp.Add(-k.ages[pod.UID]))}
	}
	if k.named {
		status.ContainerID = "played://" + string(pod.UID)
	}
	if k.address != "" && pod.Status.PodIP == "" && pod.Labels[PoolLabel] == "" {
		pod.Status.PodIP, pod.Status.PodIPs = k.address, []corev1.PodIP{{IP: k.address}}
	}
	k.mutex.Unlock()
	before := pod.Status.EphemeralContainerStatuses
	pod.Status.EphemeralContainerStatuses = nil
	for _, ephemeral := range pod.Spec.EphemeralContainers {
		state := k.stateOfErrand(pod, ephemeral, before)
		pod.Status.EphemeralContainerStatuses = append(pod.Status.EphemeralContainerStatuses, corev1.ContainerStatus{Name: ephemeral.Name, Image: ephemeral.Image, State: state})
	}
	pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, []corev1.ContainerStatus{status}
	pod.Status.Conditions = append(slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == ready.Type }), ready)
}

func (k *Kubelet) faultOf(pod *corev1.Pod) (Fault, bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if strings.HasSuffix(pod.Spec.Containers[0].Image, MissingTag) {
		return Fault{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "no such tag"}}, true
	}
	if message, security := k.lacking[pod.Spec.NodeName], pod.Spec.Containers[0].SecurityContext; message != "" && pod.Labels[tenantLabel] != "" && security.Privileged != nil {
		return Fault{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}, LastEnd: &corev1.ContainerStateTerminated{ExitCode: 1, Message: message}}, true
	}
	if fault, failed := k.backingOff[pod.UID]; failed {
		return fault, true
	}
	if fault, faulty := k.faults[cmp.Or(pod.Labels[tenantLabel], pod.Labels[PoolLabel])]; faulty {
		if fault.Waiting != nil {
			k.backingOff[pod.UID] = fault
		}
		return fault, true
	}
	env := environmentOf(pod)
	if env["NFSRWX_LAYOUT"] != "data" {
		return Fault{}, false
	}
	identity := env["NFSRWX_IDENTITY"]
	if pod.Annotations["nfsrwx.io/initialise"] == identity {
		k.initialised[identity] = true
	}
	return Fault{}, !k.initialised[identity]
}

func environmentOf(pod *corev1.Pod) map[string]string {
	env := map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	return env
}
