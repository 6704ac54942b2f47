package serverapi

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyARecentAndPlainNoticeCounts(t *testing.T) {
	counts := func(age time.Duration, host string) bool {
		_, ok := ParseDeadClient(DeadClient{time.Now().Add(-age), host}.String())
		return ok
	}
	assert.True(t, counts(time.Minute, "node-1.example.com"))
	assert.False(t, counts(time.Hour, "node-1"))
	for _, host := range []string{"", "*", "a' OR '1"} {
		assert.False(t, counts(0, host), host)
	}
}
