package api

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// request is what a daemon asked of the API server.
type request struct {
	method, path string
	body         []byte
	dryRun       bool
}

// writes leaves out dry runs and events, which change nothing.
func (r request) writes() bool {
	return r.method != http.MethodGet && !r.dryRun && !strings.Contains(r.path, "/events")
}

func (r request) concerns(c *claim) bool {
	return strings.Contains(r.path, string(c.UID)) || bytes.Contains(r.body, []byte(c.UID))
}

// throughProxy returns the variables that send a daemon's requests past admit, with the daemon's own rights.
// What it does not admit is never answered, as if the daemon had been stopped just before.
func (tn *tenant) throughProxy(admit func(request) bool) []string {
	tn.t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", tn.account)
	require.NoError(tn.t, err)
	target, err := url.Parse(config.Host)
	require.NoError(tn.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(config)
	require.NoError(tn.t, err)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if admit(request{r.Method, r.URL.Path, body, r.URL.Query().Has("dryRun")}) {
			proxy.ServeHTTP(w, r)
		} else {
			<-r.Context().Done()
		}
	}))
	tn.t.Cleanup(server.Close)
	return []string{"OPENEBS_IO_KUBE_CONFIG=", "OPENEBS_IO_K8S_MASTER=" + server.URL}
}
