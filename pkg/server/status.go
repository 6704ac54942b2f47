package server

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/crowd"
)

// probeTimeout only bounds a caller that never hangs up; the kubelet's own timeout is shorter.
const probeTimeout = time.Minute

// startPatience is how long a question about readiness waits for the start, within the kubelet's timeout.
// So the pod is Ready when the export works, and not at the kubelet's next probe.
const startPatience = 3 * time.Second

type (
	checkFunc  func(context.Context) error
	reportFunc func() (serverapi.Status, error)
	flushFunc  func() error
)

// status answers the kubelet's probes, and is the server's end of serverapi.API.
type status struct {
	listener net.Listener
	// started is closed once there has been a check.
	started     chan struct{}
	markStarted func()
	// check is nil while the server starts or stops.
	check  atomic.Pointer[checkFunc]
	report atomic.Pointer[reportFunc]
	flush  atomic.Pointer[flushFunc]
	// pool is nil unless the server is a pool's, and serves.
	pool atomic.Pointer[servedPool]
	// The daemon sets hurried and watched, once the server is stopping.
	stopping, hurried, watched atomic.Bool
}

func listenForProbes(ctx context.Context, address string) (*status, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, errors.Wrap(err, "open the status port, which nothing else in the pod may use")
	}
	s := &status{listener: listener, started: make(chan struct{})}
	s.markStarted = sync.OnceFunc(func() { close(s.started) })
	routes := http.NewServeMux()
	routes.Handle("GET "+serverapi.ReadyPath, s.afterStart(s.handler(http.StatusServiceUnavailable)))
	// A restart would not hurry a slow start, such as a new owner for a large tree.
	routes.Handle("GET "+serverapi.LivePath, s.handler(http.StatusOK))
	go func() {
		daemon := func() keys.Public { return keys.Public(readNotice(serverapi.DaemonKeyFile)) }
		if err := serverapi.Serve(crowd.Limit(listener), routes, s, daemon); err != nil {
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

func (s *status) flushWith(flush flushFunc) { s.flush.Store(&flush) }

var errStarting = errors.New("the server is starting")

func (s *status) Status(context.Context) (serverapi.Status, error) {
	if report := s.report.Load(); report != nil {
		return (*report)()
	}
	return serverapi.Status{}, errStarting
}

func (s *status) Flush(context.Context) error {
	if flush := s.flush.Load(); flush != nil {
		return (*flush)()
	}
	return errStarting
}

type servedPool struct {
	identity string
	serverapi.Pool
}

func (s *status) Pool(identity string) (serverapi.Pool, error) {
	if served := s.pool.Load(); served != nil && served.identity == identity {
		return served.Pool, nil
	}
	return nil, errors.Errorf("this server does not serve pool %.36q now", identity)
}

func (s *status) Hurry(context.Context) error { return s.whileStopping(&s.hurried) }

func (s *status) Watched(context.Context) error { return s.whileStopping(&s.watched) }

func (s *status) whileStopping(flag *atomic.Bool) error {
	if !s.stopping.Load() {
		return serverapi.ErrNotStopping
	}
	flag.Store(true)
	return nil
}

func (s *status) close() {
	if err := s.listener.Close(); err != nil {
		klog.ErrorS(err, "Cannot close the status port")
	}
}
