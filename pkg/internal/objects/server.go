package objects

import (
	"cmp"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Nodes mount without a mesh identity, so a sidecar with mutual TLS would refuse them.
var (
	noMeshLabels = map[string]string{
		"sidecar.istio.io/inject":   "false",
		"istio.io/dataplane-mode":   "none",
		"kuma.io/sidecar-injection": "disabled",
	}
	noMeshAnnotations = map[string]string{
		"linkerd.io/inject":                   "disabled",
		"consul.hashicorp.com/connect-inject": "false",
	}
)

// A Fargate profile takes every pod of its namespace, whatever that pod's affinity.
var offFargate = map[string]string{naming.ComputeType: "ec2"}

// Deployment returns the volume's server.
func Deployment(r volume.Record, image settings.Image) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: r.Server.Namespace,
			Name:      r.Server.Name,
			Labels:    merged(r.Settings.ClaimLabels, r.Settings.Labels, serverLabels(r)),
			// Like kubectl's last-applied, this tells edits by hand from what the template was made with.
			Annotations: map[string]string{naming.AnnotationSettings: r.SettingsJSON()},
		},
		Spec: appsv1.DeploymentSpec{
			Replicas:             new(int32(1)),
			RevisionHistoryLimit: new(int32(1)),
			Strategy:             appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
			Selector:             &metav1.LabelSelector{MatchLabels: serverSelector(r)},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{
					Labels:      merged(r.Settings.ClaimLabels, noMeshLabels, r.Settings.Labels, serverLabels(r)),
					Annotations: merged(noMeshAnnotations, offFargate, r.Settings.Annotations, ownAnnotations(r, image)),
				},
				Spec: podSpec(r, image),
			},
		},
	}
}

func ownAnnotations(r volume.Record, image settings.Image) map[string]string {
	annotations := map[string]string{naming.AnnotationRevision: r.Revision(image)}
	if r.Terms.CSI {
		annotations[naming.AnnotationKind] = string(volume.CSI)
	}
	return annotations
}

// NeedsNodeList reports whether a volume's server mounts the nodes' ConfigMap.
func NeedsNodeList(r volume.Record) bool { return r.Terms.CSI || r.Settings.Allowed().Nodes }

// podSpec has no emptyDir, which would make a plain `kubectl drain` refuse the node.
func podSpec(r volume.Record, image settings.Image) corev1.PodSpec {
	pod := corev1.PodSpec{
		// NFS 4.1 clients recognise their server by its host name.
		Hostname:                      r.Server.Name,
		AutomountServiceAccountToken:  new(false),
		EnableServiceLinks:            new(false),
		TerminationGracePeriodSeconds: new(int64(serverapi.MaxLinger.Seconds()) + corev1.DefaultTerminationGracePeriodSeconds),
		PriorityClassName:             r.Settings.PriorityClass,
		NodeSelector:                  r.Settings.NodeSelector,
		Affinity:                      affinity(r),
		TopologySpreadConstraints:     spread(),
		Tolerations:                   StayOnLostNode(r.Settings.Tolerations),
		Containers:                    []corev1.Container{container(r, image)},
		Volumes: []corev1.Volume{
			{Name: naming.DiskVolume, VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: r.Server.Name},
			}},
			// The grant is on the live pod, never the template, so withdrawing it restarts nothing.
			{Name: naming.GrantVolume, VolumeSource: corev1.VolumeSource{
				DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{
					annotationFile(serverapi.GrantFile, naming.AnnotationInitialise),
					annotationFile(serverapi.DeadClientFile, naming.AnnotationDeadClient),
					annotationFile(serverapi.UnattachedFile, naming.AnnotationUnattached),
					annotationFile(serverapi.OwnNodeFile, naming.AnnotationOwnNode),
					annotationFile(serverapi.DaemonKeyFile, naming.AnnotationDaemonKey),
				}},
			}},
		},
	}
	if server := &pod.Containers[0]; r.Settings.Block {
		server.VolumeMounts, server.VolumeDevices = server.VolumeMounts[1:], []corev1.VolumeDevice{{Name: naming.DiskVolume, DevicePath: serverapi.DevicePath}}
	}
	if NeedsNodeList(r) {
		// It is not optional: without it the server would refuse mounted clients, instead of making them wait.
		nodes := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: naming.Nodes}}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: naming.Nodes, VolumeSource: corev1.VolumeSource{ConfigMap: nodes}})
		server := &pod.Containers[0]
		server.VolumeMounts = append(server.VolumeMounts, corev1.VolumeMount{Name: naming.Nodes, MountPath: serverapi.NodesDirectory, ReadOnly: true})
	}
	if image.PullSecret != "" {
		pod.ImagePullSecrets = []corev1.LocalObjectReference{{Name: image.PullSecret}}
	}
	if group := r.Settings.FSGroup; group != nil {
		pod.SecurityContext = &corev1.PodSecurityContext{
			FSGroup:             new(int64(*group)),
			FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
		}
	}
	return pod
}

func annotationFile(name, annotation string) corev1.DownwardAPIVolumeFile {
	return corev1.DownwardAPIVolumeFile{Path: name, FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + annotation + "']"}}
}

// NodeAddress returns the variable that gives a container its node's address.
func NodeAddress() corev1.EnvVar {
	return corev1.EnvVar{Name: serverapi.NodeAddressVariable, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.hostIP"}}}
}

func container(r volume.Record, image settings.Image) corev1.Container {
	var env []corev1.EnvVar
	for _, variable := range exportConfig(r).Environment() {
		env = append(env, corev1.EnvVar{Name: variable.Name, Value: variable.Value})
	}
	env = append(env, NodeAddress())
	return corev1.Container{
		Name:  naming.ServerContainer,
		Image: image.Name,
		// A restart must not depend on a registry.
		ImagePullPolicy: corev1.PullIfNotPresent,
		Env:             env,
		Ports: []corev1.ContainerPort{
			{Name: naming.NFSPort, ContainerPort: serverapi.NFSPort},
			{Name: naming.StatusPort, ContainerPort: serverapi.StatusPort},
		},
		Resources:       resources(r.Settings, settings.DefaultRequests),
		SecurityContext: privileges(r.Settings.ServerType),
		VolumeMounts: []corev1.VolumeMount{
			{Name: naming.DiskVolume, MountPath: serverapi.DiskPath},
			{Name: naming.GrantVolume, MountPath: serverapi.GrantDirectory, ReadOnly: true},
		},
		// New permissions on a large tree can take an hour, and a restart would begin again.
		StartupProbe:   probe(serverapi.ReadyPath, 1, 6*3600),
		ReadinessProbe: probe(serverapi.ReadyPath, 5, 3),
		// A busy disk or node is slow, not dead.
		LivenessProbe:            probe(serverapi.LivePath, 10, 12),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}

// Given a type and no level, the kubelet mounts the disk with a random level. After its own restart it picks another, and unmounts the disk.
const privilegedType, fixedLevel = "spc_t", "s0"

func privileges(engine settings.ServerType) *corev1.SecurityContext {
	if engine != settings.Ganesha {
		// A privileged container has this type anyway. Unless it is named, CRI-O relabels every file at each start.
		return &corev1.SecurityContext{Privileged: new(true), SELinuxOptions: &corev1.SELinuxOptions{Type: privilegedType, Level: fixedLevel}}
	}
	return &corev1.SecurityContext{
		RunAsUser:                new(int64(0)),
		AllowPrivilegeEscalation: new(false),
		// To open files by handle, to act as the client's user, and to let a client's root do what root does.
		// The last lets it mark itself as an I/O flusher, or it could wait for memory that only its own writes free.
		Capabilities: &corev1.Capabilities{
			Drop: []corev1.Capability{"ALL"},
			Add:  []corev1.Capability{"DAC_READ_SEARCH", "SETUID", "SETGID", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SYS_RESOURCE"},
		},
		// Some runtimes' default profile refuses name_to_handle_at.
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined},
	}
}

func probe(path string, period, failures int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(naming.StatusPort)}},
		PeriodSeconds:    period,
		TimeoutSeconds:   30,
		FailureThreshold: failures,
	}
}

func resources(s settings.Settings, defaults map[settings.ServerType]corev1.ResourceList) corev1.ResourceRequirements {
	requests := maps.Clone(defaults[cmp.Or(s.ServerType, settings.Kernel)])
	for name, request := range requests {
		if limit, limited := s.Limits[name]; limited && limit.Cmp(request) < 0 {
			requests[name] = limit
		}
	}
	maps.Copy(requests, s.Requests)
	return corev1.ResourceRequirements{Requests: requests, Limits: s.Limits}
}

func exportConfig(r volume.Record) serverapi.Config {
	s := r.Settings
	return serverapi.Config{
		Ganesha:     s.ServerType == settings.Ganesha,
		Layout:      r.Layout,
		Identity:    r.Identity,
		Name:        r.Volume,
		Lease:       time.Duration(s.LeaseSeconds) * time.Second,
		Grace:       time.Duration(s.GraceSeconds) * time.Second,
		Threads:     s.Threads,
		Async:       s.Durability == settings.Async,
		Permissions: serverapi.Permissions{UID: s.UID, GID: s.GID, Mode: s.Mode},
		ExportsLine: s.ExportsLine,
		Allowed:     s.Allowed(),
		RootSquash:  s.RootSquash,
		Proofs:      r.Terms.CSI,
		Origin:      r.Origin,
		PoolSize:    s.PoolSize,
	}
}
