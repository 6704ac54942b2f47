package objects

import (
	"cmp"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/older"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// firstRequests were the first release's defaults, and so are no edits by hand.
var firstRequests = map[settings.ServerType]corev1.ResourceList{settings.Kernel: settings.Requests("10m", "32Mi"), settings.Ganesha: settings.Requests("10m", "96Mi")}

// formerOffSpot was the default of the first two formats, and so is no edit by hand either.
var formerOffSpot = []corev1.PreferredSchedulingTerm{prefer(100, notSpot...)}

// Update returns a Deployment brought from one record to another. Whatever differs from what the old record would give
// was edited by hand, and stays. If neither the record nor the image has changed, the pod template stays as it is.
// The Deployment must have a server container. former gives what the former provisioner would have made in place of our template.
func Update(live *appsv1.Deployment, from, to volume.Record, image settings.Image, former func(corev1.PodTemplateSpec, volume.Record) corev1.PodTemplateSpec) *appsv1.Deployment {
	from.Terms.CSI = volume.KindServedBy(live) == volume.CSI
	base, want := Deployment(from, image).Spec.Template, Deployment(to, image).Spec.Template
	next := live.DeepCopy()
	next.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	if volume.RevisionOf(live) == to.Revision(image) && equality.Semantic.DeepEqual(base, want) {
		return next
	}
	if volume.RunsFormerServer(live) {
		base = former(base, from)
	} else if _, present := volume.Environment(volume.ServerContainer(live))[serverapi.ThreadsVariable]; !present {
		base.Spec.TopologySpreadConstraints, base.Spec.Containers[0].Resources = nil, resources(from.Settings, firstRequests)
	}
	template := &next.Spec.Template
	// A missing affinity would count as an edit that deletes all of ours.
	template.Spec.Affinity = cmp.Or(template.Spec.Affinity, &corev1.Affinity{})
	// The terms merge as a whole, so the lack of a rule that we have added since would count as an edit of them all.
	requireOwnRules(base.Spec.Affinity, from)
	requireOwnRules(template.Spec.Affinity, from)
	replacePreferences(&template.Spec, formerOffSpot, offSpot)
	replacePreferences(&template.Spec, offSpotPacked, offSpot)
	*template = merge(mergeable(base), *template, mergeable(want))
	template.Labels = merged(template.Labels, live.Spec.Selector.MatchLabels)
	template.Annotations = merged(offFargate, template.Annotations)
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, naming.AnnotationRevision, to.Revision(image))
	updatePod(&template.Spec, base.Spec, want.Spec)
	updateContainer(volume.ServerContainer(next), base.Spec.Containers[0], want.Spec.Containers[0])
	older.DropToken(template, volume.ServerContainer(next))
	return next
}

// merge applies to want the edits that turned base into live.
func merge(base, live, want corev1.PodTemplateSpec) (result corev1.PodTemplateSpec) {
	// A pod template always encodes, and mergeable leaves out the lists on which a strategic patch can fail.
	encode := func(template corev1.PodTemplateSpec) []byte { data, _ := json.Marshal(template); return data }
	edits, _ := strategicpatch.CreateTwoWayMergePatch(encode(base), encode(live), result)
	edited, _ := strategicpatch.StrategicMergePatch(encode(want), edits, result)
	if json.Unmarshal(edited, &result) != nil {
		return live
	}
	return result
}

// mergeable returns the fields that a strategic patch merges well. It would replace tolerations as a whole,
// and confuse two ports of one number or two variables of one name.
func mergeable(template corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	pod := template.Spec
	return corev1.PodTemplateSpec{ObjectMeta: template.ObjectMeta, Spec: corev1.PodSpec{
		PriorityClassName: pod.PriorityClassName, TerminationGracePeriodSeconds: pod.TerminationGracePeriodSeconds,
		NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, TopologySpreadConstraints: pod.TopologySpreadConstraints,
		Containers: []corev1.Container{{Name: naming.ServerContainer, Resources: pod.Containers[0].Resources}},
	}}
}

func updatePod(pod *corev1.PodSpec, base, want corev1.PodSpec) {
	pod.Hostname, pod.AutomountServiceAccountToken, pod.EnableServiceLinks = want.Hostname, want.AutomountServiceAccountToken, want.EnableServiceLinks
	pod.Tolerations = mergeList(base.Tolerations, pod.Tolerations, want.Tolerations)
	pod.ImagePullSecrets = mergeList(nil, pod.ImagePullSecrets, want.ImagePullSecrets)
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == naming.GrantVolume })
	pod.Volumes = withMissing(pod.Volumes, want.Volumes, func(v corev1.Volume) string { return v.Name })
	// The fence is not for editing, and replaces the first release's.
	pod.Affinity.PodAntiAffinity = cmp.Or(pod.Affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	apart := &pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	firstFence := corev1.PodAffinityTerm{TopologyKey: corev1.LabelOSStable, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{naming.LabelServer: want.Hostname}}}
	*apart = mergeList([]corev1.PodAffinityTerm{firstFence}, *apart, want.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
}

func updateContainer(c *corev1.Container, base, want corev1.Container) {
	c.Image, c.TerminationMessagePolicy = want.Image, want.TerminationMessagePolicy
	c.StartupProbe, c.ReadinessProbe, c.LivenessProbe = want.StartupProbe, want.ReadinessProbe, want.LivenessProbe
	updatePrivileges(c.SecurityContext, want.SecurityContext)
	c.Ports = withMissing(c.Ports, want.Ports, func(p corev1.ContainerPort) int32 { return p.ContainerPort })
	c.VolumeMounts = withMissing(c.VolumeMounts, want.VolumeMounts, func(m corev1.VolumeMount) string { return m.MountPath })
	for i, variable := range c.Env {
		// Both lists have the same names in the same order.
		if known := slices.Index(base.Env, variable); known >= 0 {
			c.Env[i] = want.Env[known]
		}
	}
	c.Env = withMissing(c.Env, want.Env, func(v corev1.EnvVar) string { return v.Name })
}

// updatePrivileges only adds.
func updatePrivileges(live, want *corev1.SecurityContext) {
	if live == nil {
		return
	}
	live.SELinuxOptions = cmp.Or(live.SELinuxOptions, want.SELinuxOptions)
	if label := live.SELinuxOptions; label != nil && label.Type == privilegedType {
		label.Level = cmp.Or(label.Level, fixedLevel)
	}
	if live.Capabilities != nil && want.Capabilities != nil {
		live.Capabilities.Add = mergeList(nil, live.Capabilities.Add, want.Capabilities.Add)
	}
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
