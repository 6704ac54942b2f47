package volume

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

func TestADiskIsSharedOnlyIfItsPVCameFromAnotherClusterUnchanged(t *testing.T) {
	disk := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{naming.AnnotationDiskOf: "servers/nfs-a"}}}
	disk.Spec.ClaimRef, disk.Spec.CSI = &corev1.ObjectReference{Namespace: "servers", Name: "nfs-a"}, &corev1.CSIPersistentVolumeSource{VolumeHandle: "one"}
	assert.False(t, MayBeShared(disk, "production"), "retained by the first release")
	owner := OwnerOf(disk, "production")

	disk.Labels = map[string]string{naming.LabelRestore: "nightly"}
	assert.True(t, MayBeShared(disk, "production"), "restored from the first release's backup")
	disk.Annotations[naming.AnnotationOwner] = owner
	assert.False(t, MayBeShared(disk, "production"), "restored in its own cluster")
	assert.True(t, MayBeShared(disk, "test"), "restored in another")
	disk.Spec.CSI.VolumeAttributes = map[string]string{"zone": "b"}
	assert.True(t, MayBeShared(disk, "test"), "with other attributes")
	disk.Spec.CSI.VolumeHandle = "two"
	assert.False(t, MayBeShared(disk, "test"), "restored there from a snapshot")
}
