package server

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/version"
)

func TestTheExitCodeAndTheTerminationMessage(t *testing.T) {
	for name, test := range map[string]struct {
		arguments       []string
		layout          string
		served          error
		code            int
		output, message string
	}{
		"a clean stop":            {},
		"a stop during the start": {served: errors.Wrap(context.Canceled, "wait")},
		"a failure":               {served: errors.New("no nfsd"), code: 1, message: "no nfsd"},
		"a bad environment":       {layout: "striped", code: 1, message: "NFSRWX_LAYOUT"},
		"an argument":             {arguments: []string{"start"}, code: 1, message: `unexpected argument "start"`},
		"the version":             {arguments: []string{"--version"}, served: errors.New("served"), output: version.Version + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			var output strings.Builder
			environment := map[string]string{
				"NFSRWX_LAYOUT": cmp.Or(test.layout, "data"), "NFSRWX_IDENTITY": "9e46b68d-be19-4752-935b-4daf57c0b28e", "NFSRWX_NAME": "pvc-1",
			}
			c := command{
				getenv:         func(name string) string { return environment[name] },
				output:         &output,
				terminationLog: filepath.Join(t.TempDir(), "termination-log"),
				serve:          func(context.Context, serverapi.Config) error { return test.served },
			}
			assert.Equal(t, test.code, c.run(t.Context(), test.arguments))
			assert.Equal(t, test.output, output.String())
			message, _ := os.ReadFile(c.terminationLog)
			assert.Equal(t, test.message == "", len(message) == 0)
			assert.Contains(t, string(message), test.message)
		})
	}
}

func TestProbesFollowTheExport(t *testing.T) {
	s, err := listenForProbes(t.Context(), "127.0.0.1:0")
	require.NoError(t, err)
	defer s.close()
	codes := func() (codes []int) {
		for _, path := range []string{serverapi.ReadyPath, serverapi.LivePath} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.listener.Addr().String()+path, nil)
			require.NoError(t, err)
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			codes = append(codes, response.StatusCode)
		}
		return codes
	}
	assert.Equal(t, []int{503, 200}, codes(), "starting")
	time.AfterFunc(startPatience/10, func() { s.probeWith(func(context.Context) error { return nil }) })
	assert.Equal(t, []int{200, 200}, codes(), "serving, from while the first probe waits")
	s.probeWith(func(context.Context) error { return errors.New("stale") })
	assert.Equal(t, []int{503, 503}, codes(), "broken")
	s.probeWith(nil)
	assert.Equal(t, []int{503, 200}, codes(), "stopping")

	_, err = listenForProbes(t.Context(), s.listener.Addr().String())
	require.ErrorContains(t, err, "nothing else in the pod may use")
}

func TestOnlyAStoppingServerIsHurried(t *testing.T) {
	s := &status{}
	for _, want := range []error{serverapi.ErrNotStopping, nil} {
		assert.Equal(t, []error{want, want}, []error{s.Hurry(t.Context()), s.Watched(t.Context())})
		assert.Equal(t, []bool{want == nil, want == nil}, []bool{s.hurried.Load(), s.watched.Load()})
		s.stopping.Store(true)
	}
}
