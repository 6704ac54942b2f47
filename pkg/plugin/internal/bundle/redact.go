package bundle

import (
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/older"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// A secret can be wherever people write free text, so a value there is kept only if it is known to be harmless.

const removed = "REMOVED"

var (
	// ownSecret matches crypto/rand.Text, from which restore tokens come. It is a second net, for logs and events.
	ownSecret = regexp.MustCompile(`\b[A-Z2-7]{26}\b`)
	// mountCommand matches a failed mount up to its options. The kubelet's event repeats the command, and a volume's state repeats the event.
	mountCommand = regexp.MustCompile(`(?s)(Mounting\s+arguments:.*?\s-o\s+)\S+`)
	// harmlessAnnotation matches ours, and those in which Kubernetes keeps its books.
	harmlessAnnotation = regexp.MustCompile(`^(nfsrwx\.io/|cas\.openebs\.io/config$|(pv|volume|storageclass|deployment|snapshot\.storage)(\.beta)?\.kubernetes\.io/)`)
	harmlessVariable   = regexp.MustCompile(`^((OPENEBS|NFSRWX|NFS|FILEPERMISSIONS)_\w+|CUSTOM_EXPORTS_CONFIG|SHARED_DIRECTORY|LEADER_ELECTION_ENABLED|GOGC)$`)
	soundsSecret       = regexp.MustCompile(`(?i)pass|secret|token|key`)
	harmlessOption     = regexp.MustCompile(`^([^=]*|(nfsvers|vers|minorversion|proto|port|timeo|retrans|nconnect|[rw]size|ac\w+|lookupcache|sec|commit|data|errors)=[\w.-]+)$`)
	// serverAnnotations can hold whatever an annotation can, and is itself inside a record or a class's settings.
	serverAnnotations     = regexp.MustCompile(`(?i)serverAnnotations`)
	jsonServerAnnotations = regexp.MustCompile(`"serverAnnotations":\{("(\\.|[^"\\])*"|[:,])*\}`)
)

// secretAnnotations look harmless, but hold a secret, copies of other annotations, or mount options.
var secretAnnotations = []string{naming.AnnotationRestoreToken, older.AnnotationToken, naming.AnnotationVolume, naming.AnnotationBackend, corev1.MountOptionAnnotation}

type object interface {
	metav1.Object
	runtime.Object
}

func redactedText(text []byte) []byte {
	return mountCommand.ReplaceAll(ownSecret.ReplaceAll(text, []byte(removed)), []byte("${1}"+removed))
}

func redacted(original object) runtime.Object {
	copied := original.DeepCopyObject()
	if meta, ok := copied.(metav1.Object); ok {
		meta.SetManagedFields(nil)
		redactAnnotations(meta.GetAnnotations())
	}
	switch o := copied.(type) {
	case *corev1.Pod:
		o.Status.InitContainerStatuses, o.Status.EphemeralContainerStatuses = nil, nil
		o.Status.ContainerStatuses = slices.DeleteFunc(o.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return !isOwn(o, s.Name) })
		redactPod(&o.Spec)
	case *appsv1.Deployment:
		redactAnnotations(o.Spec.Template.Annotations)
		redactPod(&o.Spec.Template.Spec)
	case *appsv1.DaemonSet:
		redactAnnotations(o.Spec.Template.Annotations)
		redactPod(&o.Spec.Template.Spec)
	case *corev1.PersistentVolume:
		redactOptions(o.Spec.MountOptions)
		if csi := o.Spec.CSI; csi != nil && csi.Driver != naming.Driver {
			redactValues(csi.VolumeAttributes, everyKey)
		}
		if flex := o.Spec.FlexVolume; flex != nil {
			redactValues(flex.Options, everyKey)
		}
	case *storagev1.StorageClass:
		redactOptions(o.MountOptions)
		redactValues(o.Parameters, func(key string) bool {
			return !naming.IsProvisioner(o.Provisioner) || serverAnnotations.MatchString(key)
		})
	case *snapshot.Class:
		redactValues(o.Parameters, func(string) bool { return !naming.IsProvisioner(o.Driver) })
	case *storagev1.VolumeAttachment:
		o.Spec.Source.InlineVolumeSpec = nil
		redactValues(o.Status.AttachmentMetadata, everyKey)
	case *corev1.Node:
		o.Status.Images = nil
	}
	return copied
}

func everyKey(string) bool { return true }

func redactValues(values map[string]string, isSecret func(key string) bool) {
	for key := range values {
		if isSecret(key) {
			values[key] = removed
		}
	}
}

func redactAnnotations(annotations map[string]string) {
	if settings, given := annotations[naming.AnnotationSettings]; given {
		annotations[naming.AnnotationSettings] = jsonServerAnnotations.ReplaceAllString(settings, `"removed":true`)
	}
	redactValues(annotations, func(key string) bool {
		return (!harmlessAnnotation.MatchString(key) && !volume.TellsOfAddresses(key)) || slices.Contains(secretAnnotations, key) || serverAnnotations.MatchString(annotations[key])
	})
}

func redactOptions(options []string) {
	for i := range options {
		parts := strings.Split(options[i], ",")
		for j, option := range parts {
			if name, _, _ := strings.Cut(option, "="); !harmlessOption.MatchString(option) {
				// A value can have a comma in it, so what follows goes too.
				parts = append(parts[:j], name+"="+removed)
				break
			}
		}
		options[i] = strings.Join(parts, ",")
	}
}

// redactPod also covers what a mesh or an agent has injected.
func redactPod(pod *corev1.PodSpec) {
	for i := range pod.EphemeralContainers {
		redactContainer((*corev1.Container)(&pod.EphemeralContainers[i].EphemeralContainerCommon))
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			redactContainer(&containers[i])
		}
	}
	for i := range pod.Volumes {
		if csi := pod.Volumes[i].CSI; csi != nil {
			redactValues(csi.VolumeAttributes, everyKey)
		}
	}
}

func redactContainer(c *corev1.Container) {
	if !isOwnContainer(c) {
		c.Command, c.Args, c.Lifecycle, c.StartupProbe, c.LivenessProbe, c.ReadinessProbe = nil, nil, nil, nil, nil, nil
	}
	for i, variable := range c.Env {
		if variable.Value != "" && (!harmlessVariable.MatchString(variable.Name) || soundsSecret.MatchString(variable.Name)) {
			c.Env[i].Value = removed
		}
	}
}

// outline keeps only what shows whether a tenant's pod could mount its claims.
func outline(pod *corev1.Pod) *corev1.Pod {
	kept := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp},
		Spec:       corev1.PodSpec{NodeName: pod.Spec.NodeName, HostNetwork: pod.Spec.HostNetwork, SecurityContext: pod.Spec.SecurityContext},
		Status:     corev1.PodStatus{Phase: pod.Status.Phase, Conditions: pod.Status.Conditions},
	}
	for i := range pod.Spec.Volumes {
		if entry := &pod.Spec.Volumes[i]; entry.PersistentVolumeClaim != nil {
			kept.Spec.Volumes = append(kept.Spec.Volumes, *entry)
		}
	}
	return kept
}
