package volume

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// RevisionOf returns the digest of what a Deployment's pods are made from.
func RevisionOf(deployment *appsv1.Deployment) string {
	return deployment.Spec.Template.Annotations[naming.AnnotationRevision]
}

// RunsLegacyServer reports whether a Deployment still has the pod template of OpenEBS 0.11.
func RunsLegacyServer(deployment *appsv1.Deployment) bool {
	return RevisionOf(deployment) == ""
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

// LegacyLimits returns the variables through which a server of 0.11 limits access, which it reads unless it has an exports line.
func LegacyLimits(container *corev1.Container) []string {
	env := Environment(container)
	return slices.DeleteFunc([]string{"PERMITTED", "READ_ONLY", "SHARED_DIRECTORY_2"}, func(name string) bool {
		_, set := env[name]
		return !set || env["CUSTOM_EXPORTS_CONFIG"] != ""
	})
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
