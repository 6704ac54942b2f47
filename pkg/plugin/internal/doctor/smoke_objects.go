package doctor

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
)

const (
	labelInstance = "app.kubernetes.io/instance"
	nobody        = 65534
	// NFS sends a file to the server when it is closed, and asks the server again when it is opened.
	smokeScript = `echo "$0" >"/data/$0"; test "$(cat "/data/$0")" = "$0"`
)

func smokeClaim(namespace, name, class string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{labelInstance: name}},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany},
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}
}

// smokePod meets the restricted profile. It runs as the owner that the class gives its volumes, unless that is root.
func smokePod(claim *corev1.PersistentVolumeClaim, name, node, image string, settings settings.Settings) *corev1.Pod {
	user, group := int64(nobody), int64(nobody)
	if settings.UID != nil && *settings.UID != 0 {
		user = int64(*settings.UID)
	}
	for _, id := range []*uint32{settings.GID, settings.FSGroup} {
		if id != nil {
			group = int64(*id)
		}
	}
	small := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("32Mi")}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name,
			// A mesh's sidecar would never end.
			Labels:      map[string]string{labelInstance: claim.Name, "sidecar.istio.io/inject": "false"},
			Annotations: map[string]string{"linkerd.io/inject": "disabled"},
		},
		Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false), TerminationGracePeriodSeconds: new(int64(1)),
			// Unlike nodeName, this goes through the scheduler, for which a class may wait.
			Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
					{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}},
				}}},
			}}},
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: &user, RunAsGroup: &group,
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{{
				Name: "smoke", Image: image, ImagePullPolicy: corev1.PullIfNotPresent,
				Command:                  []string{"sh", "-ec", smokeScript + closureScript, name},
				Resources:                corev1.ResourceRequirements{Requests: small, Limits: small},
				VolumeMounts:             []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
				SecurityContext: &corev1.SecurityContext{
					AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
					Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
			}},
			Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
			}}},
		},
	}
}
