package volume

import (
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
)

// RevisionOf returns the digest of what a Deployment's pods are made from.
func RevisionOf(deployment *appsv1.Deployment) string {
	return deployment.Spec.Template.Annotations[naming.AnnotationRevision]
}

// RunsFormerServer reports whether a Deployment, which may be nil, still has the pod template of the former provisioner.
func RunsFormerServer(deployment *appsv1.Deployment) bool {
	return deployment != nil && RevisionOf(deployment) == ""
}

// AppliedSettings returns those that a Deployment's template was made with. They count only as the base from which edits by hand are told.
func AppliedSettings(deployment *appsv1.Deployment, recorded settings.Settings) settings.Settings {
	var applied settings.Settings
	if json.Unmarshal([]byte(deployment.Annotations[naming.AnnotationSettings]), &applied) != nil {
		return recorded
	}
	applied.Failover = recorded.Failover
	return applied
}

// KindServedBy returns the kind of volume whose nodes a Deployment's server admits. After a conversion it is the old one until the restart.
func KindServedBy(deployment *appsv1.Deployment) Kind {
	return Terms{CSI: deployment.Spec.Template.Annotations[naming.AnnotationKind] == string(CSI)}.Kind()
}

// ServerContainer returns the container inside a Deployment, or nil.
func ServerContainer(deployment *appsv1.Deployment) *corev1.Container {
	containers := deployment.Spec.Template.Spec.Containers
	if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == naming.ServerContainer }); i >= 0 {
		return &containers[i]
	}
	return nil
}

// Environment returns a container's variables that have literal values.
func Environment(container *corev1.Container) map[string]string {
	env := map[string]string{}
	for _, variable := range container.Env {
		env[variable.Name] = variable.Value
	}
	return env
}

// IsRestarting reports whether a Deployment's last restart has yet to be seen serving.
func IsRestarting(deployment *appsv1.Deployment) bool {
	return deployment.Annotations[naming.AnnotationRestarting] != ""
}

// Purpose is why the daemon has stopped a server.
type Purpose string

// The values of naming.AnnotationParked.
const (
	Idle   Purpose = "idle"
	Resize Purpose = "resize"
	// NodeDeleted holds a server back while its predecessor may still run.
	NodeDeleted Purpose = "node-deleted"
)

// ParkedFor returns "" for a server that runs, is missing, or was stopped by hand.
func ParkedFor(deployment *appsv1.Deployment) Purpose {
	if deployment == nil || deployment.Spec.Replicas == nil || *deployment.Spec.Replicas > 0 {
		return ""
	}
	return Purpose(deployment.Annotations[naming.AnnotationParked])
}

// IsGated reports whether a server's pod needs the daemon's word to be scheduled.
func IsGated(pod corev1.PodSpec) bool {
	return slices.Contains(pod.SchedulingGates, corev1.PodSchedulingGate{Name: naming.Gate})
}
