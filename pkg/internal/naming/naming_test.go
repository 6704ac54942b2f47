package naming

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestLabelValue(t *testing.T) {
	longest := strings.Repeat("a", 63)
	assert.Equal(t, longest, LabelValue(longest))
	assert.Empty(t, validation.IsValidLabelValue(LabelValue(strings.Repeat("a.", 126)+"a")))
	assert.NotEqual(t, LabelValue(longest+"b"), LabelValue(longest+"c"))
}
