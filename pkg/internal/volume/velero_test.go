package volume

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

func TestWhichRestoredClaimsWaitForTheirDisk(t *testing.T) {
	snapshot := corev1.PersistentVolumeClaimSpec{DataSourceRef: &corev1.TypedObjectReference{Name: "source"}}
	mover := corev1.PersistentVolumeClaimSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{naming.LabelDataMover: "source"}}}
	for name, row := range map[string]struct {
		spec              corev1.PersistentVolumeClaimSpec
		filledFrom, owner string
		notByVelero       bool
		forDisk, forMover bool
	}{
		"one with no data":                   {forDisk: true},
		"one with Velero's snapshot":         {spec: snapshot, filledFrom: "earlier"},
		"a saved copy of that":               {spec: snapshot, filledFrom: "source", forDisk: true},
		"one with the source that it had":    {spec: snapshot, notByVelero: true, forDisk: true},
		"the data mover's target":            {spec: mover, forMover: true},
		"a saved copy of the mover's target": {spec: mover, filledFrom: "source", forDisk: true},
		"the claim that the mover fills":     {owner: naming.DataDownload},
	} {
		claim := &corev1.PersistentVolumeClaim{Spec: row.spec, ObjectMeta: metav1.ObjectMeta{
			Labels:          map[string]string{naming.LabelRestore: "restore", naming.LabelSnapshot: "snapshot"},
			Annotations:     map[string]string{naming.AnnotationFilledFrom: row.filledFrom},
			OwnerReferences: []metav1.OwnerReference{{Kind: row.owner}},
		}}
		if row.notByVelero {
			delete(claim.Labels, naming.LabelSnapshot)
		}
		assert.Equal(t, []bool{row.forDisk, row.forMover}, []bool{AwaitsRestore(claim), AwaitsDataMover(claim)}, name)
	}
}
