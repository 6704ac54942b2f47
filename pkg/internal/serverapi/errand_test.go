package serverapi

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASurveyIsReadOnlyIfItIsWhole(t *testing.T) {
	for _, clients := range [][]netip.Addr{nil, {netip.MustParseAddr("192.0.2.11"), netip.MustParseAddr("fd00::1")}} {
		text := FormatSurvey(clients)
		read, err := ParseSurvey(text)
		require.NoError(t, err)
		assert.Equal(t, clients, read)
		for cut := 1; cut <= len(text); cut++ {
			for _, part := range []string{text[cut:], text[:len(text)-cut]} {
				_, err := ParseSurvey(part)
				require.Error(t, err, part)
			}
		}
	}
}
