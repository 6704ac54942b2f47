package objects

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
)

// watcherLabel has a dot, so no server's Service selects it.
func watcherLabel(server types.NamespacedName) string {
	return naming.LabelValue("unmount." + server.Name)
}

// UnmountWatcher returns the pod that runs until a stopping server's node has unmounted the disk. The next server's anti-affinity waits for it.
func UnmountWatcher(server types.NamespacedName, stopping *corev1.Pod, device string) *corev1.Pod {
	theirs := stopping.Spec
	container := theirs.Containers[max(0, slices.IndexFunc(theirs.Containers, func(c corev1.Container) bool { return c.Name == naming.ServerContainer }))]
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: server.Namespace, Name: naming.UnmountWatcher(server),
			Annotations: merged(noMeshAnnotations, offFargate, map[string]string{naming.AnnotationWatched: string(stopping.UID)}),
			Labels:      merged(noMeshLabels, map[string]string{naming.LabelUnmountOf: server.Name, naming.LabelServer: watcherLabel(server)}),
		},
		Spec: corev1.PodSpec{
			NodeName: theirs.NodeName, PriorityClassName: theirs.PriorityClassName, ImagePullSecrets: theirs.ImagePullSecrets,
			// It must run on a node that is being emptied, and outlast an eviction.
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, TerminationGracePeriodSeconds: new(int64(24 * 60 * 60)),
			RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			Containers: []corev1.Container{{
				Name: "unmount", Image: container.Image, ImagePullPolicy: corev1.PullIfNotPresent,
				Args: []string{"-" + serverapi.UnmountFlag + "=" + device},
				// It must fit on a node that is full, and a quota may demand the limits.
				Resources:                corev1.ResourceRequirements{Requests: settings.Requests("0", "0"), Limits: container.Resources.Limits},
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
				SecurityContext: &corev1.SecurityContext{
					RunAsUser: new(int64(0)), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
					Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"MKNOD"}},
					// The default profile refuses quotactl.
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined},
				},
			}},
		},
	}
}
