package nodes

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
)

func TestANodeIsBarredFromItsDepartureUntilItsReturn(t *testing.T) {
	data := map[string]string{}
	departedWith := func(names ...string) string {
		var nodes []*corev1.Node
		for _, name := range names {
			nodes = append(nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
		noteDepartures(data, nodes)
		return data["departed"]
	}
	assert.Empty(t, departedWith("a", "b", "c"))
	assert.Equal(t, "c\n", departedWith("a", "b"))
	assert.Equal(t, "c\na\n", departedWith("b"))
	assert.Equal(t, "a\n", departedWith("b", "c"))
	for i := range maxDeparted {
		departedWith(fmt.Sprint("node", i))
	}
	last := strings.Fields(departedWith())
	assert.Len(t, last, maxDeparted)
	assert.Equal(t, "node0", last[0])
}

func TestAReplacedKeyIsTrustedForAWhile(t *testing.T) {
	data, start := map[string]string{}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, step := range []struct {
		key      keys.Public
		at, next time.Duration
		trusted  string
	}{
		{"a", 0, 0, "a\n"},
		{"", time.Hour, 0, "a\n"},
		{"b", time.Hour, keyOverlap, "b\na\n"},
		{"b", time.Hour + time.Minute, keyOverlap - time.Minute, "b\na\n"},
		{"c", time.Hour + time.Minute, keyOverlap, "c\nb\na\n"},
		{"c", time.Hour + time.Minute + keyOverlap, 0, "c\n"},
	} {
		assert.Equal(t, step.next, trustKey(data, step.key, start.Add(step.at)), step)
		assert.Equal(t, step.trusted, data["keys"], step)
	}
}
