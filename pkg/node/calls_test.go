package node

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestWorkThatHangsHoldsOnlyItsOwnKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c calls
		code := func(key string, work func(context.Context) error) codes.Code {
			return status.Code(c.run(t.Context(), key, work))
		}
		succeed, release := func(context.Context) error { return nil }, make(chan struct{})

		assert.Equal(t, codes.DeadlineExceeded, code("dead", func(context.Context) error { <-release; return nil }))
		assert.Equal(t, codes.Aborted, code("dead", succeed))
		assert.Equal(t, codes.OK, code("other", succeed))
		close(release)
		assert.Equal(t, codes.OK, code("dead", succeed))
		assert.Equal(t, codes.Internal, code("dead", func(context.Context) error { return errors.New("plain") }))
	})
}

func TestAnIDCannotLeadOutOfTheStagingDirectory(t *testing.T) {
	for _, id := range []string{"", "..", "a/b", "../pods"} {
		assert.Equal(t, codes.InvalidArgument, status.Code(checkNames(id, "/staging")), id)
	}
	assert.NoError(t, checkNames("pvc-1", "/staging"))
}
