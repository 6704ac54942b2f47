// Package objects turns a volume's record into its objects. Its functions are pure.
package objects

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// BackendClaim returns the claim for a volume's disk.
func BackendClaim(r volume.Record, size resource.Quantity) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   r.Server.Namespace,
			Name:        r.Server.Name,
			Labels:      merged(r.Settings.ClaimLabels, r.Backend.Labels, BackendLabels(r)),
			Annotations: merged(r.Backend.Annotations, withoutEmpty(r.BackendAnnotations())),
		},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &r.Settings.BackendClass,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		},
	}
	if r.Settings.Block {
		claim.Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
	}
	return claim
}

// BackendClaimFor returns a backend claim for a disk that holds the volume's data. It can bind to no other.
func BackendClaimFor(r volume.Record, disk *corev1.PersistentVolume) *corev1.PersistentVolumeClaim {
	claim := BackendClaim(r, *disk.Spec.Capacity.Storage())
	claim.Spec.VolumeName, claim.Spec.StorageClassName = disk.Name, &disk.Spec.StorageClassName
	claim.Spec.AccessModes, claim.Spec.VolumeAttributesClassName = disk.Spec.AccessModes, disk.Spec.VolumeAttributesClassName
	return claim
}

// BackendLabels returns the labels that every backend claim has. A pool's has none by which the former provisioner would find it, and delete it.
func BackendLabels(r volume.Record) map[string]string {
	if r.Layout == serverapi.LayoutPool {
		return claimLabels(r)
	}
	return merged(claimLabels(r), map[string]string{naming.LabelVolume: r.Volume, naming.LabelCASType: naming.CASType})
}

// Service returns the volume's address.
func Service(r volume.Record) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.Server.Namespace, Name: r.Server.Name, Labels: serverLabels(r)},
		Spec: corev1.ServiceSpec{
			Selector: serverSelector(r),
			Ports:    volume.PortsOf(r.Terms.Kind()),
			// A node that is cut off from the API server has its pods marked not ready while they still serve.
			PublishNotReadyAddresses: true,
		},
	}
}

// PersistentVolume returns the volume that users mount, with no claim yet.
func PersistentVolume(r volume.Record, capacity resource.Quantity) *corev1.PersistentVolume {
	terms := r.Terms
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name:        r.Volume,
			Labels:      merged(terms.Labels, map[string]string{naming.LabelCASType: naming.CASType}),
			Annotations: merged(terms.Annotations, withoutEmpty(r.VolumeAnnotations()), map[string]string{naming.AnnotationProvisionedBy: cmp.Or(terms.Provisioner, naming.Provisioner)}),
		},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: capacity},
			StorageClassName:              terms.Class,
			AccessModes:                   terms.AccessModes,
			PersistentVolumeReclaimPolicy: terms.ReclaimPolicy,
			MountOptions:                  terms.MountOptions,
			NodeAffinity:                  terms.NodeAffinity,
			PersistentVolumeSource:        source(r),
		},
	}
}

// source cannot be edited, so a csi volume's holds nothing that a restore into another cluster would change.
func source(r volume.Record) corev1.PersistentVolumeSource {
	if r.Terms.CSI {
		return corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: naming.Driver, VolumeHandle: r.Volume}}
	}
	return corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: cmp.Or(r.Terms.Host, r.Address), Path: r.Path()}}
}

func withoutEmpty(entries map[string]string) map[string]string {
	maps.DeleteFunc(entries, func(_, value string) bool { return value == "" })
	return entries
}

func claimLabels(r volume.Record) map[string]string {
	if r.Layout == serverapi.LayoutPool {
		return map[string]string{naming.LabelPool: r.Volume}
	}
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
