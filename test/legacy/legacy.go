// Package legacy makes volumes as OpenEBS dynamic-nfs-provisioner 0.11 does. No nfsrwx may be running, or it would take the claim.
package legacy

import (
	"context"
	"maps"
	"slices"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
)

// Image is 0.11's server.
const Image = "openebs/nfs-server-alpine:0.11.0"

// Volume describes one volume.
type Volume struct {
	// Claim is the user's, which exists already.
	Claim           *corev1.PersistentVolumeClaim
	ServerNamespace string
	// Environment replaces or adds to the server's variables.
	Environment map[string]string
	// ByName puts the Service's DNS name in the PV.
	ByName bool
}

func (v Volume) name() string { return "pvc-" + string(v.Claim.UID) }

// Create makes the server and the PV. It waits for nothing.
func (v Volume) Create(ctx context.Context, client kubernetes.Interface) error {
	service, err := v.CreateServer(ctx, client)
	if err != nil {
		return err
	}
	address := service.Spec.ClusterIP
	if v.ByName {
		address = service.Name + "." + service.Namespace + ".svc.cluster.local"
	}
	_, err = client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name:        v.name(),
			Labels:      map[string]string{"openebs.io/cas-type": "nfs-kernel"},
			Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": "openebs.io/nfsrwx"},
		},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes:                   v.Claim.Spec.AccessModes,
			Capacity:                      v.Claim.Spec.Resources.Requests,
			ClaimRef:                      &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: v.Claim.Namespace, Name: v.Claim.Name, UID: v.Claim.UID},
			PersistentVolumeSource:        corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: address, Path: "/"}},
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			StorageClassName:              *v.Claim.Spec.StorageClassName,
		},
	}, metav1.CreateOptions{})
	return errors.Wrapf(err, "create PV %s", v.name())
}

// CreateServer makes what 0.11 makes before the PV: the backend claim, of the default class, the Deployment and the Service.
func (v Volume) CreateServer(ctx context.Context, client kubernetes.Interface) (*corev1.Service, error) {
	name := "nfs-" + v.name()
	_, err := client.CoreV1().PersistentVolumeClaims(v.ServerNamespace).Create(ctx, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: v.labels(map[string]string{"persistent-volume": v.name(), "openebs.io/cas-type": "nfs-kernel"})},
		Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, Resources: v.Claim.Spec.Resources},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, errors.Wrapf(err, "create PVC %s", name)
	}
	if _, err := client.AppsV1().Deployments(v.ServerNamespace).Create(ctx, v.deployment(name), metav1.CreateOptions{}); err != nil {
		return nil, errors.Wrapf(err, "create Deployment %s", name)
	}
	service, err := client.CoreV1().Services(v.ServerNamespace).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"openebs.io/nfs-server": name},
			Ports:    []corev1.ServicePort{{Name: "nfs", Port: 2049, TargetPort: intstr.FromInt32(2049)}, {Name: "rpcbind", Port: 111, TargetPort: intstr.FromInt32(111)}},
		},
	}, metav1.CreateOptions{})
	return service, errors.Wrapf(err, "create Service %s", name)
}

func (v Volume) labels(labels map[string]string) map[string]string {
	labels["nfs.openebs.io/nfs-pvc-name"] = v.Claim.Name
	labels["nfs.openebs.io/nfs-pvc-namespace"] = v.Claim.Namespace
	labels["nfs.openebs.io/nfs-pvc-uid"] = string(v.Claim.UID)
	return labels
}

func (v Volume) deployment(name string) *appsv1.Deployment {
	variables := map[string]string{
		"SHARED_DIRECTORY": "/nfsshare", "CUSTOM_EXPORTS_CONFIG": "", "NFS_LEASE_TIME": "90", "NFS_GRACE_TIME": "90",
		"FILEPERMISSIONS_UID": "", "FILEPERMISSIONS_GID": "", "FILEPERMISSIONS_MODE": "",
	}
	maps.Copy(variables, v.Environment)
	var env []corev1.EnvVar
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, corev1.EnvVar{Name: variable, Value: variables[variable]})
	}
	labels := v.labels(map[string]string{"openebs.io/nfs-server": name})
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					Containers: []corev1.Container{{
						Name: "nfs-server", Image: Image, ImagePullPolicy: corev1.PullIfNotPresent, Env: env,
						Ports:           []corev1.ContainerPort{{Name: "nfs", ContainerPort: 2049}, {Name: "rpcbind", ContainerPort: 111}},
						SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
						VolumeMounts:    []corev1.VolumeMount{{Name: "exports-dir", MountPath: "/nfsshare"}},
					}},
					Volumes: []corev1.Volume{{Name: "exports-dir", VolumeSource: corev1.VolumeSource{
						PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
					}}},
				},
			},
		},
	}
}
