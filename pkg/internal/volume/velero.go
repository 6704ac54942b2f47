package volume

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// VeleroSource names the snapshot or the data mover's volume that Velero gave a claim when it restored it, or returns "".
func VeleroSource(claim *corev1.PersistentVolumeClaim) string {
	if claim.Labels[naming.LabelRestore] == "" {
		return ""
	}
	if ref := claim.Spec.DataSourceRef; ref != nil && claim.Labels[naming.LabelSnapshot] != "" {
		return ref.Name
	}
	if claim.Spec.Selector != nil {
		return claim.Spec.Selector.MatchLabels[naming.LabelDataMover]
	}
	return ""
}

// AwaitsDataMover reports whether Velero fills another claim's volume, which it will then bind to this one.
func AwaitsDataMover(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.Selector != nil && hasFreshSource(claim)
}

// isFilledByVelero reports whether a restored claim brings its data along, and so needs no old disk. A tenant who imitates that gains a new volume.
func isFilledByVelero(claim *corev1.PersistentVolumeClaim) bool {
	return hasFreshSource(claim) || slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == naming.DataDownload })
}

// hasFreshSource is false for a claim that was saved after its restore, and has been written to since.
func hasFreshSource(claim *corev1.PersistentVolumeClaim) bool {
	source := VeleroSource(claim)
	return source != "" && source != claim.Annotations[naming.AnnotationFilledFrom]
}
