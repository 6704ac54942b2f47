package server

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/crowd"
)

// probeTimeout only bounds a caller that never hangs up; the kubelet's own timeout is shorter.
const probeTimeout = time.Minute

// maxHeaderBytes leaves room for what the API server's proxy adds. Go would buffer a mebibyte for each stranger.
const maxHeaderBytes = 16 << 10

// startPatience is how long a question about readiness waits for the start, within the kubelet's timeout.
// So the pod is Ready when the export works, and not at the kubelet's next probe.
const startPatience = 3 * time.Second

type (
	checkFunc  func(context.Context) error
	reportFunc func() (serverapi.Status, error)
	flushFunc  func() error
)

// status answers the kubelet's probes.
type status struct {
	server *http.Server
	// started is closed once there has been a check.
	started     chan struct{}
	markStarted func()
	// check is nil while the server starts or stops.
	check  atomic.Pointer[checkFunc]
	report atomic.Pointer[reportFunc]
	flush  atomic.Pointer[flushFunc]
	// The daemon sets hurried and watched, once the server is stopping.
	stopping, hurried, watched atomic.Bool
}

func listenForProbes(ctx context.Context, address, token string) (*status, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, errors.Wrap(err, "open the status port, which nothing else in the pod may use")
	}
	s := &status{started: make(chan struct{})}
	s.markStarted = sync.OnceFunc(func() { close(s.started) })
	routes := http.NewServeMux()
	routes.Handle("GET "+serverapi.ReadyPath, s.afterStart(s.handler(http.StatusServiceUnavailable)))
	// A restart would not hurry a slow start, such as a new owner for a large tree.
	routes.Handle("GET "+serverapi.LivePath, s.handler(http.StatusOK))
	routes.HandleFunc("GET "+serverapi.StatusPath, requireToken(token, s.handleStatus))
	routes.HandleFunc("POST "+serverapi.FlushPath, requireToken(token, s.handleFlush))
	routes.HandleFunc("POST "+serverapi.HurryPath, requireToken(token, s.whileStopping(&s.hurried)))
	routes.HandleFunc("POST "+serverapi.WatchedPath, requireToken(token, s.whileStopping(&s.watched)))
	s.server = &http.Server{Addr: listener.Addr().String(), Handler: routes, ReadTimeout: probeTimeout, MaxHeaderBytes: maxHeaderBytes}
	go func() {
		if err := s.server.Serve(crowd.Limit(listener)); !errors.Is(err, http.ErrServerClosed) {
			klog.ErrorS(err, "Cannot answer probes")
		}
	}()
	return s, nil
}

func (s *status) probeWith(check checkFunc) {
	if check == nil {
		s.check.Store(nil)
		return
	}
	s.check.Store(&check)
	s.markStarted()
}

func (s *status) afterStart(answer http.HandlerFunc) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		select {
		case <-s.started:
		case <-request.Context().Done():
		case <-time.After(startPatience):
		}
		answer(response, request)
	}
}

func (s *status) handler(codeBeforeServing int) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		check := s.check.Load()
		if check == nil {
			http.Error(response, "starting or stopping", codeBeforeServing)
			return
		}
		ctx, cancel := context.WithTimeout(request.Context(), probeTimeout)
		defer cancel()
		if err := (*check)(ctx); err != nil {
			klog.ErrorS(nil, "Probe failed", "path", request.URL.Path, "cause", err.Error())
			http.Error(response, err.Error(), http.StatusServiceUnavailable)
		}
	}
}

func (s *status) reportWith(report reportFunc) { s.report.Store(&report) }

func (s *status) handleStatus(response http.ResponseWriter, _ *http.Request) {
	report := s.report.Load()
	if report == nil {
		http.Error(response, "starting", http.StatusServiceUnavailable)
		return
	}
	current, err := (*report)()
	if err != nil {
		http.Error(response, err.Error(), http.StatusServiceUnavailable)
		return
	}
	response.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(response).Encode(current) // The caller has hung up.
}

func (s *status) flushWith(flush flushFunc) { s.flush.Store(&flush) }

func (s *status) handleFlush(response http.ResponseWriter, _ *http.Request) {
	if flush := s.flush.Load(); flush == nil {
		http.Error(response, "starting", http.StatusServiceUnavailable)
	} else if err := (*flush)(); err != nil {
		http.Error(response, err.Error(), http.StatusServiceUnavailable)
	}
}

func requireToken(token string, answer http.HandlerFunc) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		if token == "" || subtle.ConstantTimeCompare([]byte(request.Header.Get(serverapi.TokenHeader)), []byte(token)) != 1 {
			http.Error(response, "the header "+serverapi.TokenHeader+" must hold the pod's token", http.StatusForbidden)
			return
		}
		answer(response, request)
	}
}

func (s *status) whileStopping(flag *atomic.Bool) http.HandlerFunc {
	return func(response http.ResponseWriter, _ *http.Request) {
		if !s.stopping.Load() {
			http.Error(response, "not stopping", http.StatusConflict)
			return
		}
		flag.Store(true)
	}
}

func (s *status) close() {
	if err := s.server.Close(); err != nil {
		klog.ErrorS(err, "Cannot close the status port")
	}
}
