package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryUserMustBeEnding(t *testing.T) {
	binds := []string{"/k/pods/a/volumes/kubernetes.io~csi/pvc-1/mount", "/k/pods/a/volume-subpaths/pvc-1/app/0", "/k/pods/b/volumes/kubernetes.io~csi/pvc-1/mount"}
	assert.True(t, allBelongTo([]string{"a", "b", "elsewhere"}, binds))
	assert.False(t, allBelongTo([]string{"a"}, binds))
	assert.False(t, allBelongTo(nil, binds))
}
