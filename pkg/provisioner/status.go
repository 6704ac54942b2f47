package provisioner

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
)

const (
	livePath  = "/healthz"
	readyPath = "/readyz"
)

// statusServer serves metrics and health. A replica is ready once it works, or has seen another lead.
type statusServer struct {
	server *http.Server
	ready  atomic.Bool
}

func serveStatus(ctx context.Context, f flags, series *metrics.Metrics) (*statusServer, error) {
	metricsPath := "/" + strings.TrimPrefix(strings.TrimSpace(f.metricsPath), "/")
	if metricsPath == livePath || metricsPath == readyPath {
		return nil, errors.Errorf("--metrics-path is %q, which the probes use; choose another, such as /metrics", f.metricsPath)
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", strings.TrimSpace(f.listenAddress))
	if err != nil {
		return nil, errors.Wrapf(err, "--listen-address is %q; give a free address, such as :9500", f.listenAddress)
	}
	s, serveMetrics := &statusServer{}, series.Handler()
	s.server = &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case path == metricsPath:
			serveMetrics.ServeHTTP(w, r)
		case path == livePath, path == readyPath && s.ready.Load():
			_, _ = io.WriteString(w, "ok\n")
		case path == readyPath:
			http.Error(w, "starting", http.StatusServiceUnavailable)
		default:
			http.NotFound(w, r)
		}
	})}
	klog.FromContext(ctx).Info("Serving metrics and health", "address", listener.Addr().String())
	go func() {
		if err := s.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			klog.FromContext(ctx).Error(err, "The metrics and health server has stopped")
		}
	}()
	return s, nil
}

func (s *statusServer) setReady() { s.ready.Store(true) }

func (s *statusServer) close() { _ = s.server.Close() }
