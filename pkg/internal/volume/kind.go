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

// KeepsItsKind reports whether someone has chosen nfs for a volume. Only a plain yes takes that back.
func KeepsItsKind(backend *corev1.PersistentVolumeClaim) bool {
	text, chosen := backend.Annotations[naming.AnnotationAutoConvert]
	return chosen && !strings.EqualFold(strings.TrimSpace(text), "true")
}

// PodsObjection says why a pod would lose its mount in a conversion, or returns "". Its node may be nil.
func (o ServerObjects) PodsObjection(to Kind, pod string, node *corev1.Node) string {
	switch {
	case to == NFS:
		return "pod " + pod + " uses it; stop that pod, and convert it again"
	case !HasPlugin(node):
		return "pod " + pod + " uses it on a node that lacks this release's node plugin; install that or stop the pod, and convert it again"
	case RunsFormerServer(o.Deployment):
		return "pod " + pod + " uses it, and its server is still " + naming.Former + "'s; convert it again once that has been replaced"
	}
	return ""
}
