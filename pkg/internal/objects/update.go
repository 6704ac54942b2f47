package objects

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Update returns a Deployment brought from one record to another. Whatever differs from
// what the old record would give was edited by hand, and stays. The Deployment must have a server container.
func Update(live *appsv1.Deployment, from, to volume.Record, image settings.Image) *appsv1.Deployment {
	base, want := Deployment(from, image).Spec.Template, Deployment(to, image).Spec.Template
	if volume.RunsLegacyServer(live) {
		base = legacyTemplate(base, from)
	}
	next := live.DeepCopy()
	next.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	template := &next.Spec.Template
	template.Labels = mergeMap(base.Labels, template.Labels, want.Labels)
	maps.Copy(template.Labels, live.Spec.Selector.MatchLabels)
	template.Annotations = mergeMap(base.Annotations, template.Annotations, want.Annotations)
	template.Annotations[naming.AnnotationRevision] = to.Revision(image)
	updatePod(&template.Spec, base.Spec, want.Spec)
	updateContainer(volume.ServerContainer(next), base.Spec.Containers[0], want.Spec.Containers[0])
	return next
}

// legacyTemplate returns what 0.11 would have made of a record, as far as Update compares it.
func legacyTemplate(ours corev1.PodTemplateSpec, r volume.Record) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		TerminationGracePeriodSeconds: new(int64(corev1.DefaultTerminationGracePeriodSeconds)),
		Affinity:                      &corev1.Affinity{NodeAffinity: LegacyNodeAffinity(r.Settings.NodeRules)},
		Containers: []corev1.Container{{
			Env:       ours.Spec.Containers[0].Env,
			Resources: corev1.ResourceRequirements{Requests: r.Settings.Requests, Limits: r.Settings.Limits},
		}},
	}}
}

// LegacyNodeAffinity returns what 0.11 makes of the daemon's node rules.
func LegacyNodeAffinity(rules []corev1.NodeSelectorRequirement) *corev1.NodeAffinity {
	if len(rules) == 0 {
		return nil
	}
	return &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: rules}},
	}}
}

func updatePod(pod *corev1.PodSpec, base, want corev1.PodSpec) {
	pod.Hostname, pod.AutomountServiceAccountToken, pod.EnableServiceLinks = want.Hostname, want.AutomountServiceAccountToken, want.EnableServiceLinks
	pod.PriorityClassName = mergeValue(base.PriorityClassName, pod.PriorityClassName, want.PriorityClassName)
	pod.TerminationGracePeriodSeconds = mergeValue(base.TerminationGracePeriodSeconds, pod.TerminationGracePeriodSeconds, want.TerminationGracePeriodSeconds)
	pod.NodeSelector = mergeMap(base.NodeSelector, pod.NodeSelector, want.NodeSelector)
	pod.Tolerations = mergeList(base.Tolerations, pod.Tolerations, want.Tolerations)
	pod.ImagePullSecrets = mergeList(nil, pod.ImagePullSecrets, want.ImagePullSecrets)
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == naming.GrantVolume })
	pod.Volumes = withMissing(pod.Volumes, want.Volumes, func(v corev1.Volume) string { return v.Name })

	if pod.Affinity == nil {
		pod.Affinity = &corev1.Affinity{}
	}
	rules := pod.Affinity
	rules.NodeAffinity = mergeValue(base.Affinity.NodeAffinity, rules.NodeAffinity, want.Affinity.NodeAffinity)
	rules.PodAffinity = mergeValue(base.Affinity.PodAffinity, rules.PodAffinity, want.Affinity.PodAffinity)
	rules.PodAntiAffinity = mergeValue(base.Affinity.PodAntiAffinity, rules.PodAntiAffinity, want.Affinity.PodAntiAffinity)
	// The fence is not for editing.
	if rules.PodAntiAffinity == nil {
		rules.PodAntiAffinity = &corev1.PodAntiAffinity{}
	}
	apart := &rules.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	*apart = mergeList(nil, *apart, want.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
}

func updateContainer(c *corev1.Container, base, want corev1.Container) {
	c.Image, c.TerminationMessagePolicy = want.Image, want.TerminationMessagePolicy
	c.StartupProbe, c.ReadinessProbe, c.LivenessProbe = want.StartupProbe, want.ReadinessProbe, want.LivenessProbe
	c.Ports = withMissing(c.Ports, want.Ports, func(p corev1.ContainerPort) int32 { return p.ContainerPort })
	c.VolumeMounts = withMissing(c.VolumeMounts, want.VolumeMounts, func(m corev1.VolumeMount) string { return m.MountPath })
	c.Resources.Requests = mergeMap(base.Resources.Requests, c.Resources.Requests, want.Resources.Requests)
	c.Resources.Limits = mergeMap(base.Resources.Limits, c.Resources.Limits, want.Resources.Limits)
	for i, variable := range c.Env {
		// Both lists have the same names in the same order.
		if known := slices.Index(base.Env, variable); known >= 0 {
			c.Env[i] = want.Env[known]
		}
	}
	c.Env = withMissing(c.Env, want.Env, func(v corev1.EnvVar) string { return v.Name })
}

func mergeValue[T any](base, live, want T) T {
	if equality.Semantic.DeepEqual(base, live) {
		return want
	}
	return live
}

func mergeMap[M ~map[K]V, K comparable, V any](base, live, want M) M {
	entry := func(m M, key K) *V {
		if value, present := m[key]; present {
			return &value
		}
		return nil
	}
	result := M{}
	for _, m := range []M{live, want} {
		for key := range m {
			if value := mergeValue(entry(base, key), entry(live, key), entry(want, key)); value != nil {
				result[key] = *value
			}
		}
	}
	return result
}

// mergeList returns want, followed by what was added by hand.
func mergeList[T any](base, live, want []T) []T {
	result := slices.Clone(want)
	for _, item := range live {
		if !slices.ContainsFunc(slices.Concat(base, want), func(other T) bool { return equality.Semantic.DeepEqual(item, other) }) {
			result = append(result, item)
		}
	}
	return result
}

func withMissing[T any, K comparable](live, want []T, key func(T) K) []T {
	for _, item := range want {
		if !slices.ContainsFunc(live, func(other T) bool { return key(other) == key(item) }) {
			live = append(live, item)
		}
	}
	return live
}
