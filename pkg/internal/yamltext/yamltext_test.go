package yamltext

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const limit = 4 << 10

func TestScalarsStayAsTyped(t *testing.T) {
	value, err := Parse("---\nbase: &b {a: 0644, b: no, c: 1.10}\nuse: {<<: *b, b: ' on ', d: ~}\n---\n", limit)
	require.NoError(t, err)
	entries, err := value.Fields[1].Value.Strings()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "0644", "b": "on", "c": "1.10", "d": ""}, entries)
	assert.Equal(t, 3, value.Fields[1].Line)
}

func TestAKeyMayRepeatWithTheSameValue(t *testing.T) {
	value, err := Parse(strings.Repeat("a: 1\n", limit/5), limit)
	require.NoError(t, err)
	assert.Len(t, value.Fields, 1)
}

func TestParseRefuses(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x]\n")
	for i := range 12 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for text, says := range map[string]string{
		bomb.String():                "aliases expand to more than 4 KiB",
		"&a [*a]":                    "alias contains itself",
		strings.Repeat("x", limit+1): "shorten it to 4 KiB",
		"a: 1\n---\nb: 2":            "line 3: a second document",
		"a: 1\na: 2":                 `line 2: "a" is given twice, as "1" and as "2"`,
		"[a]: 1":                     "a key is a list",
		"a: 1\n\tb: 2":               "line 2 is indented with a tab",
		"```yaml\na: 1\n```":         "line 1 is a Markdown fence",
		"a:\u00a01\nb: 2":            "line 1 has a no-break space",
	} {
		_, err := Parse(text, limit)
		assert.ErrorContains(t, err, says)
	}
}
