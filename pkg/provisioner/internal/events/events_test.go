package events

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestMessagesAreOneHarmlessLine(t *testing.T) {
	assert.Equal(t, "a [2J b c", Plain("a\x1b[2J\r\n b\u202ec\n"))

	long := Plain("cause: " + strings.Repeat("é", 2000) + " do this")
	assert.LessOrEqual(t, len(long), maxMessage)
	assert.True(t, utf8.ValidString(long))
	assert.Regexp(t, `^cause: .* do this$`, long)
}
