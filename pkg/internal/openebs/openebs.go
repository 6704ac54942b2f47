// Package openebs knows the objects that OpenEBS dynamic-nfs-provisioner 0.11 makes. Its functions are pure.
package openebs

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Template returns what 0.11 would have made of a record, as far as objects.Update compares it.
func Template(ours corev1.PodTemplateSpec, r volume.Record) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		TerminationGracePeriodSeconds: new(int64(corev1.DefaultTerminationGracePeriodSeconds)),
		Affinity:                      &corev1.Affinity{NodeAffinity: NodeAffinity(r.Settings.NodeRules)},
		Containers: []corev1.Container{{
			Env:       ours.Spec.Containers[0].Env,
			Resources: corev1.ResourceRequirements{Requests: r.Settings.Requests, Limits: r.Settings.Limits},
		}},
	}}
}

// NodeAffinity returns what 0.11 makes of the daemon's node rules.
func NodeAffinity(rules []corev1.NodeSelectorRequirement) *corev1.NodeAffinity {
	if len(rules) == 0 {
		return nil
	}
	return &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: rules}},
	}}
}

// Limits returns the variables through which a server of 0.11 limits access, which it reads unless it has an exports line.
func Limits(container *corev1.Container) []string {
	env := volume.Environment(container)
	return slices.DeleteFunc([]string{"PERMITTED", "READ_ONLY", "SHARED_DIRECTORY_2"}, func(name string) bool {
		_, set := env[name]
		return !set || env["CUSTOM_EXPORTS_CONFIG"] != ""
	})
}
