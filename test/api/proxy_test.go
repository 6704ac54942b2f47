package api

import (
	"bytes"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	return r.method != http.MethodGet && !r.dryRun && !strings.Contains(r.path, "/events") && !strings.HasSuffix(r.path, "/nfsrwx-pulse")
}

func (r request) concerns(c *claim) bool {
	return strings.Contains(r.path, string(c.UID)) || bytes.Contains(r.body, []byte(c.UID))
}

// indexOfClaim finds the claim whose volume a request is about, or returns -1.
func (tn *tenant) indexOfClaim(r request, claims []*claim) int {
	if _, name, isDisk := strings.Cut(r.path, "/persistentvolumes/disk-"); isDisk {
		if disk, err := tn.volumes().Get(tn.ctx, "disk-"+name, metav1.GetOptions{}); err == nil {
			r.path = disk.Spec.ClaimRef.Name
		}
	}
	return slices.IndexFunc(claims, r.concerns)
}

// exchange is a request whose outcome the test decides.
type exchange struct {
	request
	raw    *http.Request
	reply  http.ResponseWriter
	server http.Handler
}

func (e exchange) pass() { e.server.ServeHTTP(e.reply, e.raw) }

// hang never answers, as if the daemon had been stopped.
func (e exchange) hang() { <-e.raw.Context().Done() }

// refuse answers as an API server whose storage has failed.
func (e exchange) refuse() { http.Error(e.reply, "etcd is away", http.StatusInternalServerError) }

// cut closes the connection with no answer.
func (exchange) cut() { panic(http.ErrAbortHandler) }

// passThrough is pass with a reply that stands still whenever gate is locked, as a watch that has fallen behind does.
func (e exchange) passThrough(gate *sync.RWMutex) {
	e.server.ServeHTTP(gatedReply{e.reply, gate}, e.raw)
}

type gatedReply struct {
	http.ResponseWriter
	gate *sync.RWMutex
}

func (r gatedReply) Write(data []byte) (int, error) {
	r.gate.RLock()
	defer r.gate.RUnlock()
	return r.ResponseWriter.Write(data)
}

// Unwrap lets the proxy flush.
func (r gatedReply) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// applyUnanswered has the API server make a write, and keeps the reply back. If it is rejected, the daemon is told.
func (e exchange) applyUnanswered() (applied bool) {
	kept := httptest.NewRecorder()
	e.server.ServeHTTP(kept, e.raw)
	if kept.Code < http.StatusMultipleChoices {
		return true
	}
	maps.Copy(e.reply.Header(), kept.Header())
	e.reply.WriteHeader(kept.Code)
	_, _ = kept.Body.WriteTo(e.reply) // The daemon may have gone.
	return false
}

// throughProxy returns the variables that send a daemon's requests past admit. What it does not admit is never answered.
func (tn *tenant) throughProxy(admit func(request) bool) []string {
	tn.t.Helper()
	return tn.intercepted(func(e exchange) {
		if admit(e.request) {
			e.pass()
		} else {
			e.hang()
		}
	})
}

// intercepted returns the variables that send a daemon's requests to handle, with the daemon's own rights.
func (tn *tenant) intercepted(handle func(exchange)) []string {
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
		handle(exchange{request{r.Method, r.URL.Path, body, r.URL.Query().Has("dryRun")}, r, w, proxy})
	}))
	tn.t.Cleanup(server.Close)
	return []string{"OPENEBS_IO_KUBE_CONFIG=", "OPENEBS_IO_K8S_MASTER=" + server.URL}
}
