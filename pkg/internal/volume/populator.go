package volume

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// AwaitedPopulator says which volume populator a claim waits for, or returns "". That fills another claim's volume, and then binds it to this one.
func AwaitedPopulator(claim *corev1.PersistentVolumeClaim) string {
	ref := claim.Spec.DataSourceRef
	// A snapshot whose group is mistyped gets a refusal with the fix.
	if ref == nil || claim.Spec.VolumeName != "" || ptr.Deref(ref.APIGroup, "") == "" || strings.EqualFold(ref.Kind, "VolumeSnapshot") {
		return ""
	}
	return fmt.Sprintf("this claim waits for the volume populator of kind %.63q in group %.253q to bring its data. If it stays Pending, check that one runs", ref.Kind, *ref.APIGroup)
}
