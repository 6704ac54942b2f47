package nodes

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	coordinationv1 "k8s.io/api/coordination/v1"
)

func TestAHeartbeatsLimitFollowsTheKubeletsTiming(t *testing.T) {
	for seconds, want := range map[int32]time.Duration{8: 5 * time.Second, 40: 13 * time.Second, 120: 39 * time.Second} {
		assert.Equal(t, want, limitOf(&coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{LeaseDurationSeconds: &seconds}}), seconds)
	}
	assert.Equal(t, 13*time.Second, limitOf(&coordinationv1.Lease{}))
}
