// Package objects turns a volume's record into its objects. Its functions are pure.
package objects

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// BackendClaim returns the claim for a volume's disk, marked provisional. node, if set, tells the backend where to put it.
func BackendClaim(r volume.Record, size resource.Quantity, node string) *corev1.PersistentVolumeClaim {
	annotations := merged(r.Annotations(), map[string]string{naming.AnnotationProvisional: r.DiskRevision()})
	if node != "" {
		annotations[naming.AnnotationSelectedNode] = node
	}
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: r.Server.Namespace,
			Name:      r.Server.Name,
			Labels: merged(r.Settings.ClaimLabels, claimLabels(r), map[string]string{
				naming.LabelVolume:  naming.Volume(r.Server),
				naming.LabelCASType: naming.CASType,
			}),
			Annotations: annotations,
		},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &r.Settings.BackendClass,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		},
	}
}

// BackendClaimFor returns a backend claim for a disk that holds the volume's data. It can bind to no other, and is not provisional.
func BackendClaimFor(r volume.Record, disk *corev1.PersistentVolume) *corev1.PersistentVolumeClaim {
	claim := BackendClaim(r, *disk.Spec.Capacity.Storage(), "")
	delete(claim.Annotations, naming.AnnotationProvisional)
	claim.Spec.VolumeName, claim.Spec.StorageClassName = disk.Name, &disk.Spec.StorageClassName
	claim.Spec.AccessModes, claim.Spec.VolumeAttributesClassName = disk.Spec.AccessModes, disk.Spec.VolumeAttributesClassName
	return claim
}

// Service returns the volume's address.
func Service(r volume.Record) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.Server.Namespace, Name: r.Server.Name, Labels: serverLabels(r)},
		Spec: corev1.ServiceSpec{
			Selector: serverSelector(r),
			Ports:    []corev1.ServicePort{{Name: naming.NFSPort, Port: serverapi.NFSPort, TargetPort: intstr.FromInt32(serverapi.NFSPort)}},
			// A node that is cut off from the API server has its pods marked not ready while they still serve.
			PublishNotReadyAddresses: true,
		},
	}
}

// Terms are what a PV takes from the claim, the class and the disk.
type Terms struct {
	Capacity      resource.Quantity
	AccessModes   []corev1.PersistentVolumeAccessMode
	ReclaimPolicy corev1.PersistentVolumeReclaimPolicy
	MountOptions  []string
	UseClusterIP  bool
}

// PersistentVolume returns the NFS volume that users mount. It has no node affinity: only the server is tied to the disk.
func PersistentVolume(r volume.Record, terms Terms) *corev1.PersistentVolume {
	server := r.Address
	if !terms.UseClusterIP {
		server = r.Server.Name + "." + r.Server.Namespace + ".svc.cluster.local"
	}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name:        naming.Volume(r.Server),
			Labels:      map[string]string{naming.LabelCASType: naming.CASType},
			Annotations: r.Annotations(),
		},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: terms.Capacity},
			AccessModes:                   terms.AccessModes,
			PersistentVolumeReclaimPolicy: terms.ReclaimPolicy,
			MountOptions:                  terms.MountOptions,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				NFS: &corev1.NFSVolumeSource{Server: server, Path: exportConfig(r).Path()},
			},
		},
	}
}

func claimLabels(r volume.Record) map[string]string {
	return map[string]string{
		naming.LabelClaimName:      naming.LabelValue(r.Claim.Name),
		naming.LabelClaimNamespace: r.Claim.Namespace,
		naming.LabelClaimUID:       string(r.Claim.UID),
	}
}

func serverSelector(r volume.Record) map[string]string {
	return map[string]string{naming.LabelServer: r.Server.Name}
}

func serverLabels(r volume.Record) map[string]string {
	return merged(claimLabels(r), serverSelector(r))
}

// merged returns a new map, in which later entries win.
func merged(layers ...map[string]string) map[string]string {
	result := map[string]string{}
	for _, layer := range layers {
		maps.Copy(result, layer)
	}
	return result
}
