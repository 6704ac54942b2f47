package volume

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// ClaimsOf returns the names of the claims that a pod mounts.
func ClaimsOf(pod *corev1.Pod) []string {
	var claims []string
	for i := range pod.Spec.Volumes {
		if v := &pod.Spec.Volumes[i]; v.PersistentVolumeClaim != nil {
			claims = append(claims, v.PersistentVolumeClaim.ClaimName)
		} else if v.Ephemeral != nil {
			claims = append(claims, ephemeral.VolumeClaimName(pod, v))
		}
	}
	return claims
}

// User is a pod that names a claim.
type User struct {
	types.NamespacedName
	UID   types.UID
	Node  string
	Phase corev1.PodPhase
	// Started says that the pod has its sandbox, which comes after its volumes.
	Started, Ended bool
	// Deadline is when a pod that is being deleted should have ended.
	Scheduled, Deadline time.Time
}

// Users are pods, by the claims that they name.
type Users map[types.NamespacedName][]User

// UsersAmong keeps the pods' order.
func UsersAmong(pods []corev1.Pod) Users {
	users := Users{}
	for i := range pods {
		pod := &pods[i]
		user := User{
			NamespacedName: NameOf(pod), UID: pod.UID, Node: pod.Spec.NodeName, Phase: pod.Status.Phase, Started: HasSandbox(pod), Ended: Ended(pod),
			Scheduled: cmp.Or(PodCondition(pod, corev1.PodScheduled).LastTransitionTime.Time, pod.CreationTimestamp.Time), Deadline: ptr.Deref(pod.DeletionTimestamp, metav1.Time{}).Time,
		}
		for _, claim := range slices.Compact(slices.Sorted(slices.Values(ClaimsOf(pod)))) {
			name := types.NamespacedName{Namespace: pod.Namespace, Name: claim}
			users[name] = append(users[name], user)
		}
	}
	return users
}

// HasSandbox reports whether a pod's volumes have been mounted.
func HasSandbox(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning || PodCondition(pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue
}

// Sandbox is what of a pod can rule a volume out.
type Sandbox struct {
	Node string
	// Fargate's scheduler gives no node to a pod that has our volume.
	Fargate, OwnUsers bool
}

// SandboxOf returns that of a pod.
func SandboxOf(pod *corev1.Pod) Sandbox {
	return Sandbox{Node: pod.Spec.NodeName, Fargate: pod.Spec.SchedulerName == naming.FargateScheduler, OwnUsers: !ptr.Deref(pod.Spec.HostUsers, true)}
}

// Refusal says why a pod will never have a volume, with the fix, or returns "". node and pv are nil if they are not known.
func (s Sandbox) Refusal(pod string, node *corev1.Node, pv *corev1.PersistentVolume) string {
	switch {
	case s.Fargate:
		return fmt.Sprintf("pod %s is for Fargate, which cannot mount this volume. Change its namespace or its labels so that no Fargate profile selects it, and create it again", pod)
	// Some virtual nodes mount a plain nfs volume by their own means.
	case node != nil && IsVirtual(node) && IsCSI(pv):
		return fmt.Sprintf("pod %s is on %s, a virtual node, where the node plugin cannot run and so cannot mount this volume. Remove the toleration or the selector that put it there, and create it again", pod, node.Name)
	case s.OwnUsers:
		return fmt.Sprintf("pod %s has hostUsers: false, so its volumes must be ID-mapped, which Linux cannot do for NFS. Remove that field, and create the pod again", pod)
	}
	return ""
}
