package api

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// describe returns what decides whether a volume binds and serves, a line for each object, with its warnings.
func (tn *tenant) describe(first *claim) string {
	var lines []string
	add := func(object metav1.Object, state string) {
		lines = append(lines, fmt.Sprintf("%s: %s; UID %s, made %s, deleted %v, %d labels, key %q, warnings %q", object.GetName(), state, object.GetUID(),
			object.GetCreationTimestamp().Format("15:04:05"), object.GetDeletionTimestamp(), len(object.GetLabels()), object.GetAnnotations()[keyAnnotation], tn.warningsOf(object)))
	}
	for _, c := range []*claim{find(tn, tn.claims(), first.Name), tn.backendOf(first)} {
		if c != nil {
			add(c, fmt.Sprintf("claim, %s, asks for %q, phase %q", c.Status.Phase, c.Spec.VolumeName, c.Annotations["nfsrwx.io/phase"]))
		}
	}
	volumes := tn.disksOf(first)
	if pv := find(tn, tn.volumes(), volumeName(first)); pv != nil {
		volumes = append(volumes, *pv)
	}
	for _, pv := range volumes {
		var holder corev1.ObjectReference
		if pv.Spec.ClaimRef != nil {
			holder = *pv.Spec.ClaimRef
		}
		add(&pv, fmt.Sprintf("PV, %s, %s, held by UID %q, address %q, bound %q, disk %q", pv.Status.Phase, pv.Spec.PersistentVolumeReclaimPolicy, holder.UID,
			pv.Annotations["nfsrwx.io/address"], pv.Annotations["nfsrwx.io/bound"], pv.Annotations["nfsrwx.io/disk"]))
	}
	if service := tn.serviceOf(first); service != nil {
		add(service, fmt.Sprintf("Service, %s, at %q, selects %v", service.Spec.Type, service.Spec.ClusterIP, service.Spec.Selector))
	}
	if deployment := tn.deploymentOf(first); deployment != nil {
		add(deployment, "Deployment")
	}
	for _, pod := range tn.podsOf(first) {
		add(&pod, fmt.Sprintf("pod, %s, on node %q", pod.Status.Phase, pod.Spec.NodeName))
	}
	return strings.Join(lines, "\n")
}
