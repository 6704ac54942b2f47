package volume

import (
	"cmp"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// DefaultClass chooses as Kubernetes does: the newest, then the first by name.
func DefaultClass(classes []*storagev1.StorageClass) *storagev1.StorageClass {
	classes = slices.DeleteFunc(slices.Clone(classes), func(class *storagev1.StorageClass) bool {
		return class.Annotations[naming.AnnotationDefaultClass] != "true" && class.Annotations[naming.AnnotationBetaDefaultClass] != "true"
	})
	if len(classes) == 0 {
		return nil
	}
	return slices.MinFunc(classes, func(a, b *storagev1.StorageClass) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
}
