package volume

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/mountoptions"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
)

// The JSON form of these types is stored, so a field may be added but never renamed.

// Metadata holds the labels and annotations that others have put on an object.
type Metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Terms are all that a PV has beyond its record and its size.
type Terms struct {
	Metadata
	Class         string                               `json:"class,omitempty"`
	AccessModes   []corev1.PersistentVolumeAccessMode  `json:"accessModes,omitempty"`
	ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"reclaimPolicy,omitempty"`
	MountOptions  []string                             `json:"mountOptions,omitempty"`
	NodeAffinity  *corev1.VolumeNodeAffinity           `json:"nodeAffinity,omitempty"`
	// Host is the Service's name, if the PV has that in place of its address.
	Host string `json:"host,omitempty"`
	// CSI says that our node plugin mounts the volume, and not the kubelet.
	CSI bool `json:"csi,omitempty"`
	// Provisioner is the class's name for us, unless that is naming.Provisioner.
	Provisioner string `json:"provisioner,omitempty"`
}

// MetadataOf returns what others have put on an object.
func MetadataOf(object metav1.Object) Metadata {
	ofOthers := func(entries map[string]string) map[string]string {
		var kept map[string]string
		for key, value := range entries {
			if naming.SetByOthers(key) {
				if kept == nil {
					kept = map[string]string{}
				}
				kept[key] = value
			}
		}
		return kept
	}
	return Metadata{Labels: ofOthers(object.GetLabels()), Annotations: ofOthers(object.GetAnnotations())}
}

// TermsOf returns the terms that a PV has, or will have once its restore is over.
func TermsOf(pv *corev1.PersistentVolume) Terms {
	terms := Terms{
		Metadata: MetadataOf(pv), Class: pv.Spec.StorageClassName, AccessModes: pv.Spec.AccessModes, MountOptions: pv.Spec.MountOptions, NodeAffinity: pv.Spec.NodeAffinity,
		ReclaimPolicy: cmp.Or(corev1.PersistentVolumeReclaimPolicy(pv.Annotations[naming.AnnotationReclaimPolicy]), pv.Spec.PersistentVolumeReclaimPolicy),
	}
	terms.CSI, terms.Provisioner = IsCSI(pv), unlessDefault(pv.Annotations[naming.AnnotationProvisionedBy])
	if pv.Spec.NFS != nil && ifAddress(pv.Spec.NFS.Server) == "" {
		terms.Host = pv.Spec.NFS.Server
	}
	return terms
}

// Kind returns the kind of PV.
func (t Terms) Kind() Kind {
	if t.CSI {
		return CSI
	}
	return NFS
}

// OfKind returns the terms with another kind of PV.
func (t Terms) OfKind(kind Kind, server types.NamespacedName, useClusterIP bool) Terms {
	t.CSI, t.Host = kind == CSI, ""
	if !t.CSI && !useClusterIP {
		t.Host = server.Name + "." + server.Namespace + ".svc.cluster.local"
	}
	t.MountOptions = t.EnforcedOptions()
	return t
}

func unlessDefault(provisioner string) string {
	if provisioner == naming.Provisioner {
		return ""
	}
	return provisioner
}

// NewTerms returns the terms that a claim gets under a class.
func NewTerms(r Record, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, env *settings.Environment) Terms {
	kind := NFS
	if env.NodePlugin || class.Provisioner == naming.Driver {
		kind = CSI
	}
	return Terms{
		Class: class.Name, AccessModes: claim.Spec.AccessModes, ReclaimPolicy: *class.ReclaimPolicy, Provisioner: unlessDefault(class.Provisioner),
		MountOptions: settings.MountOptions(class.MountOptions, r.Settings),
	}.OfKind(kind, r.Server, env.UseClusterIP)
}

// EnforcedOptions returns the mount options with those that every PV gets, however old it is.
func (t Terms) EnforcedOptions() []string {
	options := mountoptions.Split(t.MountOptions)
	// Otherwise a node goes on saying that a file is missing, for up to a minute after another has made it.
	if !mountoptions.Has(options, "lookupcache") {
		options = append(options, "lookupcache=positive")
	}
	// The kubelet ignores the access modes, and a PV's readOnly. Our node plugin does not.
	if !t.CSI && OnlyReads(t.AccessModes) {
		return append(slices.DeleteFunc(options, func(option string) bool { return option == "rw" || option == "ro" }), "ro")
	}
	return options
}

// OnlyReads reports whether access modes allow nothing else.
func OnlyReads(modes []corev1.PersistentVolumeAccessMode) bool {
	return len(modes) > 0 && !slices.ContainsFunc(modes, func(mode corev1.PersistentVolumeAccessMode) bool { return mode != corev1.ReadOnlyMany })
}
