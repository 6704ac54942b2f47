package provision

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

func TestOnlyANewStepAfterBindingPutsOffTheReportOfADelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &Provisioner{}
		p.Environment.AttemptTimeout = time.Minute
		r := newReporter(p, types.NamespacedName{})
		bound := &corev1.PersistentVolumeClaim{
			Spec:   corev1.PersistentVolumeClaimSpec{VolumeName: "disk"},
			Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
		}
		for _, step := range []struct {
			message string
			backend *corev1.PersistentVolumeClaim
			left    string
		}{{"no disk", nil, "50s"}, {"no pod", bound, "1m0s"}, {"no pod", bound, "50s"}, {"starting", bound, "1m0s"}, {"no pod", bound, "50s"}} {
			<-time.After(10 * time.Second)
			assert.Equal(t, step.left, r.observe(nil, volume.State{Reason: volume.Starting, Message: step.message}, step.backend).String(), step.message)
		}
	})
}
