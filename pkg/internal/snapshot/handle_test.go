package snapshot

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Backups hold this form, so never edit it.
const stored = `{"format":2,"namespace":"openebs","name":"snapcontent-1","uid":"2","driver":"ebs.csi.aws.com","id":"snap-3","layout":"data","identity":"4","backendClass":"gp3","asked":"1Gi","size":"10Gi"}`

func TestAStoredHandleIsRead(t *testing.T) {
	for _, text := range []string{stored, " " + stored + "\r\n"} {
		handle, err := ParseHandle(text)
		require.NoError(t, err)
		assert.JSONEq(t, stored, handle.String())
		assert.Equal(t, "openebs/snapcontent-1", handle.Original().String())
	}
	for text, says := range map[string]string{
		"snap-3": "is not the handle", stored[:60]: "is not the handle", "{}": "is not the handle", strings.Replace(stored, ":2,", ":99,", 1): "run the release that took it",
	} {
		_, err := ParseHandle(text)
		assert.ErrorContains(t, err, says, text)
	}
}
