package cache

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

func TestOnlyTheClaimsOfOthersAreTrimmed(t *testing.T) {
	const provisioner, other = naming.AnnotationClaimProvisioner, "example.com/disk"
	for what, test := range map[string]struct {
		name        string
		annotations map[string]string
		whole       bool
	}{
		"another's":              {"data", map[string]string{provisioner: other}, false},
		"ours":                   {"data", map[string]string{provisioner: naming.Provisioner}, true},
		"restored, or by hand":   {"data", nil, true},
		"a backend claim":        {"nfs-pvc-1", map[string]string{provisioner: other}, true},
		"given a volume of ours": {"data", map[string]string{provisioner: other, naming.AnnotationRestoreToken: "k"}, true},
	} {
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Name: test.name, UID: "uid", CreationTimestamp: metav1.Now(), Annotations: test.annotations, Labels: map[string]string{"a": "b"}},
			Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: "pv"},
		}
		trimClaim(claim)
		assert.NotNil(t, claim.Labels, "%s: a claim that is not bound may yet be given a disk of ours", what)
		claim.Status.Phase = corev1.ClaimBound
		trimClaim(claim)
		assert.Equal(t, test.whole, claim.Labels != nil, what)
		// Delete tells a claim from its successor by these.
		assert.True(t, claim.UID == "uid" && !claim.CreationTimestamp.IsZero() && claim.Spec.VolumeName == "pv", what)
	}
}

func TestOnlyTheVolumesOfOthersAreTrimmed(t *testing.T) {
	for what, test := range map[string]struct {
		holder      *corev1.ObjectReference
		annotations map[string]string
		whole       bool
	}{
		"another's":                {&corev1.ObjectReference{Name: "data"}, nil, false},
		"free":                     {nil, nil, true},
		"ours":                     {&corev1.ObjectReference{Name: "data"}, map[string]string{naming.AnnotationProvisionedBy: naming.Provisioner}, true},
		"a disk":                   {&corev1.ObjectReference{Name: "nfs-pvc-1"}, nil, true},
		"a disk that was given on": {&corev1.ObjectReference{Name: "data"}, map[string]string{naming.AnnotationDiskOf: "openebs/nfs-pvc-1"}, true},
	} {
		pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Annotations: test.annotations}, Spec: corev1.PersistentVolumeSpec{ClaimRef: test.holder, StorageClassName: "disk"}}
		trimVolume(pv)
		assert.Equal(t, test.whole, pv.Spec.StorageClassName != "", what)
		assert.Equal(t, test.holder != nil, pv.Spec.ClaimRef != nil, what)
	}
}
