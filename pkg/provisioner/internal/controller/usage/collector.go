package usage

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// sample is one volume at one moment.
type sample struct {
	labels   []string
	state    volume.Reason
	restarts int32
	// status is nil unless the server has answered.
	status *serverapi.Status
}

func describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("nfsrwx_volume_"+name, help, []string{"claim_namespace", "claim", "volume"}, nil)
}

var (
	serving    = describe("serving", "1 while the volume's server is ready.")
	parked     = describe("parked", "1 while the server is stopped because the volume is idle.")
	restarts   = describe("restarts_total", "Restarts and moves of the server that this daemon has seen.")
	usedBytes  = describe("used_bytes", "Space in use.")
	freeBytes  = describe("free_bytes", "Space that users can still fill.")
	usedInodes = describe("used_inodes", "Inodes in use.")
	freeInodes = describe("free_inodes", "Inodes that are free.")
	clients    = describe("clients", "Addresses that are connected. The pods of a node share one.")
	inGrace    = describe("in_grace", "1 while the server waits for clients to reclaim their locks.")
	readBytes  = describe("read_bytes_total", "Bytes that the server pod has sent, with NFS's overhead.")
	wroteBytes = describe("written_bytes_total", "Bytes that the server pod has received, with NFS's overhead.")
)

func (c *Controller) store(server types.NamespacedName, s *sample) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if s == nil {
		delete(c.samples, server)
		return
	}
	if c.samples == nil {
		c.samples = map[types.NamespacedName]sample{}
	}
	c.samples[server] = *s
}

func (c *Controller) count() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return len(c.samples)
}

// Clients returns how many a server had when it last answered.
func (c *Controller) Clients(server types.NamespacedName) int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if status := c.samples[server].status; status != nil {
		return status.Clients
	}
	return 0
}

// Describe sends nothing, which tells the registry that the series come and go.
func (*Controller) Describe(chan<- *prometheus.Desc) {}

// Collect sends every volume's series.
func (c *Controller) Collect(out chan<- prometheus.Metric) {
	c.mutex.Lock()
	samples := slices.Collect(maps.Values(c.samples))
	c.mutex.Unlock()
	for _, s := range samples {
		send := func(series *prometheus.Desc, kind prometheus.ValueType, value uint64) {
			out <- prometheus.MustNewConstMetric(series, kind, float64(value), s.labels...)
		}
		send(serving, prometheus.GaugeValue, oneIf(s.state == volume.Serving))
		send(parked, prometheus.GaugeValue, oneIf(s.state == volume.Parked))
		send(restarts, prometheus.CounterValue, uint64(s.restarts))
		if s.status == nil {
			continue
		}
		send(usedBytes, prometheus.GaugeValue, s.status.BytesUsed)
		send(freeBytes, prometheus.GaugeValue, s.status.BytesFree)
		send(usedInodes, prometheus.GaugeValue, s.status.InodesUsed)
		send(freeInodes, prometheus.GaugeValue, s.status.InodesFree)
		send(clients, prometheus.GaugeValue, uint64(s.status.Clients))
		send(inGrace, prometheus.GaugeValue, oneIf(s.status.InGrace))
		send(readBytes, prometheus.CounterValue, s.status.BytesRead)
		send(wroteBytes, prometheus.CounterValue, s.status.BytesWritten)
	}
}

func oneIf(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}
