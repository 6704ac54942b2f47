package volume

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// Kind is a volume's kind of PV.
type Kind string

// Our node plugin mounts the first, and the kubelet the second.
const (
	CSI Kind = "csi"
	NFS Kind = "nfs"
)

// IsCSI reports whether a PV of ours, which may be nil, is a csi volume.
func IsCSI(pv *corev1.PersistentVolume) bool { return pv != nil && pv.Spec.CSI != nil }

// KindOf returns the kind of a PV of ours.
func KindOf(pv *corev1.PersistentVolume) Kind { return Terms{CSI: IsCSI(pv)}.Kind() }

// Conversion is an order to replace one very PV by one of another kind. A restore changes the UID, so no backup carries the order.
type Conversion struct {
	To Kind
	PV types.UID
}

// ConversionOf returns the order on a backend claim, and whether it has one.
func ConversionOf(backend *corev1.PersistentVolumeClaim) (Conversion, bool) {
	text, ordered := backend.Annotations[naming.AnnotationConvertTo]
	kind, uid, _ := strings.Cut(text, "/")
	return Conversion{Kind(kind), types.UID(uid)}, ordered
}

// String returns the stored form.
func (c Conversion) String() string { return string(c.To) + "/" + string(c.PV) }
