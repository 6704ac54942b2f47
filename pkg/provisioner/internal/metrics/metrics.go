// Package metrics holds what the daemon exports to Prometheus.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// Metrics are the daemon's series.
type Metrics struct {
	Created                  prometheus.Counter
	ProvisionSeconds         prometheus.Histogram
	Deleted                  prometheus.Counter
	Failovers                prometheus.Counter
	Leader, Orphans          prometheus.Gauge
	Outdated, RolloutStopped prometheus.Gauge

	createFailed, deleteFailed prometheus.Counter
	failures                   *prometheus.CounterVec
	registry                   *prometheus.Registry
}

// New registers the series.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	// The counters keep OpenEBS 0.11's names and label, for its users' dashboards.
	counter := func(process, suffix, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{
			Name:        "nfs_volume_provisioner_persistentvolume_" + process + suffix,
			Help:        help,
			ConstLabels: prometheus.Labels{"process": process},
		})
	}
	return &Metrics{
		Created:        counter("create", "_total", "Volumes provisioned."),
		createFailed:   counter("create", "_failed_total", "Failures to provision that were reported on a claim."),
		Deleted:        counter("delete", "_total", "Volumes deleted."),
		deleteFailed:   counter("delete", "_failed_total", "Failures to delete that were reported."),
		Leader:         factory.NewGauge(prometheus.GaugeOpts{Name: "nfsrwx_leader", Help: "1 on the replica that does the work."}),
		Orphans:        factory.NewGauge(prometheus.GaugeOpts{Name: "nfsrwx_orphaned_disks", Help: "Disks that are kept although their PV is gone."}),
		Outdated:       factory.NewGauge(prometheus.GaugeOpts{Name: "nfsrwx_outdated_servers", Help: "Servers that need a restart to get the present image and settings."}),
		RolloutStopped: factory.NewGauge(prometheus.GaugeOpts{Name: "nfsrwx_rollout_stopped", Help: "1 while a server that failed to come up holds the others back."}),
		Failovers:      factory.NewCounter(prometheus.CounterOpts{Name: "nfsrwx_failovers_total", Help: "Servers moved off a dead node."}),
		ProvisionSeconds: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "nfsrwx_provision_duration_seconds", Help: "Time from the daemon's first look at a claim until its server serves.",
			Buckets: prometheus.ExponentialBuckets(0.125, 2, 13),
		}),
		failures: factory.NewCounterVec(prometheus.CounterOpts{Name: "nfsrwx_provision_failures_total", Help: "Failures to provision that were reported on a claim."}, []string{"reason"}),
		registry: registry,
	}
}

// Reported counts an event that tells of a failure to provision, for some cause, or to delete.
func (m *Metrics) Reported(reason, cause string) {
	switch reason {
	case naming.EventProvisioningFailed:
		m.createFailed.Inc()
		m.failures.WithLabelValues(cause).Inc()
	case naming.EventVolumeFailedDelete:
		m.deleteFailed.Inc()
	}
}

// OneIf returns a condition as a sample.
func OneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Add registers further series.
func (m *Metrics) Add(collector prometheus.Collector) { m.registry.MustRegister(collector) }

// Handler serves the series.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
