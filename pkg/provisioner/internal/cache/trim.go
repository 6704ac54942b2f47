package cache

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// trim drops what we never read, which is most of an object's size. So a cached object may be patched, but never sent back whole.
func trim(object any) (any, error) {
	switch object := object.(type) {
	case *corev1.Node:
		maps.DeleteFunc(object.Annotations, func(key, _ string) bool { return !volume.TellsOfAddresses(key) })
		object.Status = corev1.NodeStatus{Addresses: object.Status.Addresses, VolumesAttached: object.Status.VolumesAttached}
	case *appsv1.Deployment:
		trimDeployment(object)
	case *corev1.Pod:
		trimPod(object)
	case *corev1.PersistentVolumeClaim:
		trimClaim(object)
		object.Spec.Resources.Requests, object.Status.Capacity = sharedSize(object.Spec.Resources.Requests), sharedSize(object.Status.Capacity)
	case *corev1.PersistentVolume:
		trimVolume(object)
		object.Spec.Capacity = sharedSize(object.Spec.Capacity)
	case *snapshot.Snapshot:
		trimSnapshot(object)
	case *snapshot.Content:
		trimContent(object)
	}
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
		meta.SetLabels(sharedStrings(meta.GetLabels()))
		meta.SetAnnotations(sharedStrings(meta.GetAnnotations()))
	}
	return object, nil
}

// trimDeployment drops the pod's spec, which a restart reads live.
// One of the former provisioner stays whole, as its settings are read from it.
func trimDeployment(deployment *appsv1.Deployment) {
	if volume.RunsFormerServer(deployment) && volume.IsServer(deployment) {
		return
	}
	if deployment.Labels[naming.LabelServer] == deployment.Name {
		deployment.Spec.Selector = nil
	}
	template := &deployment.Spec.Template
	template.Labels, template.Spec = nil, corev1.PodSpec{SchedulingGates: template.Spec.SchedulingGates}
	template.Annotations = sharedStrings(template.Annotations)
	deployment.Status.Conditions = only(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentReplicaFailure })
}

// anOwner stands for a pod's ReplicaSet, of which we read only that there is one.
var anOwner = []metav1.OwnerReference{{}}

// trimPod leaves a pod whole whose label does not say that it is a server.
func trimPod(pod *corev1.Pod) {
	server := volume.ServerOfPod(pod)
	if server == "" && pod.Labels[naming.LabelUnmountOf] == "" {
		*pod = corev1.Pod{ObjectMeta: identityOf(pod)}
	}
	if server == "" || pod.Labels[naming.LabelServer] != server {
		return
	}
	if len(pod.OwnerReferences) > 0 {
		pod.OwnerReferences = anOwner
	}
	// Its watcher is made from its spec.
	if pod.Annotations[naming.AnnotationUnattached] != "" {
		return
	}
	pod.Spec = corev1.PodSpec{NodeName: pod.Spec.NodeName, Tolerations: pod.Spec.Tolerations, HostPID: pod.Spec.HostPID, EphemeralContainers: pod.Spec.EphemeralContainers, SchedulingGates: pod.Spec.SchedulingGates}
	for i := range pod.Status.ContainerStatuses {
		container := &pod.Status.ContainerStatuses[i]
		container.AllocatedResources, container.Resources, container.VolumeMounts, container.User = nil, nil, nil, nil
	}
}

// trimClaim keeps, of another provisioner's bound claim, who it is and what it is bound to.
// Should that be a volume of ours, the claim gets its key and is kept whole from then on.
func trimClaim(claim *corev1.PersistentVolumeClaim) {
	provisioner := claim.Annotations[naming.AnnotationClaimProvisioner]
	if claim.Status.Phase != corev1.ClaimBound || provisioner == "" || naming.IsProvisioner(provisioner) || naming.IsServerName(claim.Name) || naming.HasOwnKey(claim.Annotations) {
		return
	}
	*claim = corev1.PersistentVolumeClaim{
		ObjectMeta: identityOf(claim),
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: claim.Spec.VolumeName, StorageClassName: claim.Spec.StorageClassName},
		Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
	}
}

// isTrimmed goes by the size, which every whole claim asks for.
func isTrimmed(claim *corev1.PersistentVolumeClaim) bool { return claim.Spec.Resources.Requests == nil }

// trimVolume does the same for a PV that is neither ours, nor a guest, nor a server's disk, nor free to become one.
func trimVolume(pv *corev1.PersistentVolume) {
	holder := pv.Spec.ClaimRef
	if holder == nil || naming.IsServerName(holder.Name) || volume.IsOurs(pv) || volume.HostOf(pv) != "" || naming.HasOwnKey(pv.Annotations) {
		return
	}
	*holder = corev1.ObjectReference{Namespace: shared(holder.Namespace, holder.Namespace), Name: holder.Name, UID: holder.UID}
	*pv = corev1.PersistentVolume{ObjectMeta: identityOf(pv), Spec: corev1.PersistentVolumeSpec{ClaimRef: holder, PersistentVolumeSource: corev1.PersistentVolumeSource{NFS: pv.Spec.NFS}}}
}

// only returns a new slice, as one that is filtered in place holds on to all its memory.
func only[T any](items []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func identityOf(object metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: shared(object.GetNamespace(), object.GetNamespace()), Name: object.GetName(), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
		CreationTimestamp: object.GetCreationTimestamp(), DeletionTimestamp: object.GetDeletionTimestamp(),
	}
}
