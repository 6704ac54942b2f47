package console

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestAwait(t *testing.T) {
	for name, test := range map[string]struct {
		timeout time.Duration
		pending string
		err     error
		want    string
	}{
		"it ends in time":           {timeout: time.Minute, pending: "no pod"},
		"the API server restarts":   {err: apierrors.NewServiceUnavailable("starting")},
		"the check fails":           {err: errors.New("forbidden"), want: "forbidden"},
		"a timeout names the cause": {timeout: 2 * time.Second, pending: "no pod", want: "gave up after 2s: no pod"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ready := time.Now().Add(10 * time.Second)
			err := Console{Err: io.Discard}.Await(t.Context(), test.timeout, func(context.Context) (string, error) {
				if time.Now().After(ready) {
					return "", nil
				}
				return test.pending, test.err
			})
			if test.want == "" {
				assert.NoError(t, err, name)
			} else {
				assert.EqualError(t, err, test.want, name)
			}
		})
	}
}
