package volume

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// Admits reports whether a node takes new pods with these tolerations.
func Admits(node *corev1.Node, tolerations []corev1.Toleration) bool {
	_, repelled := schedulinghelpers.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, tolerations,
		func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, true)
	return !repelled && !node.Spec.Unschedulable
}

// Reaches reports whether a node can mount a disk.
func Reaches(node *corev1.Node, disk *corev1.PersistentVolume) bool {
	return storagehelpers.CheckNodeAffinity(disk, node.Labels) == nil
}

// Tainted reports whether a node has a taint, with whatever effect.
func Tainted(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}

// IsVirtual reports whether a node is Fargate's or a virtual kubelet's, which run neither a DaemonSet's pod nor a privileged one.
func IsVirtual(node *corev1.Node) bool {
	return node.Labels[naming.ComputeType] == naming.Fargate || node.Labels[naming.LabelNodeType] == naming.VirtualKubelet
}

// LacksModule reports whether kernel servers are kept off a node for now.
func LacksModule(node *corev1.Node) bool {
	_, labelled := node.Labels[naming.LabelLacksModule]
	return labelled
}

// HasPlugin reports whether a node, which may be nil, can follow a volume through its conversion.
func HasPlugin(node *corev1.Node) bool { return node != nil && node.Labels[naming.LabelPlugin] != "" }
