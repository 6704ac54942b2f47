package reconciler

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

// memory is all that is remembered of a server and its volume.
type memory struct {
	steps  step.Memory
	server servers.Memory
	volume volumes.Memory
}

// facts are all that a round may read.
type facts struct {
	volume.Objects
	*memory
	ofServer    *servers.Surroundings
	ofVolume    *volumes.Surroundings
	environment *settings.Environment
	upgrading   bool
}

func (r *Reconciler) observe(server types.NamespacedName, m *memory, upgrading bool) facts {
	f := facts{Objects: r.Cache.Objects(server), memory: m, environment: &r.Environment, upgrading: upgrading}
	f.ofVolume, f.ofServer = volumes.Observe(r.Cache, &f.Objects, &m.volume, r.peers), servers.Observe(&r.Tools, f.ServerObjects)
	f.ofVolume.Clients, f.ofVolume.Former = m.server.Clients, r.Former
	f.ofServer.LastClient, f.ofServer.Turn, f.ofServer.Former = r.LastClient(server), r.turns.Of(server), r.Former
	return f
}

// decision is what follows from one round's facts.
type decision struct {
	step.Decision
	round  *step.Round
	volume *volumes.Volume
}

// decide is pure. The volume says what it needs, the server's steps decide, and then the volume's.
func decide(f facts, now time.Time) decision {
	v, s := f.at(now)
	d := v.Decide(s, s.Decide())
	slices.SortStableFunc(d.Work, func(a, b step.Work) int { return cmp.Compare(metrics.OneIf(a.Last), metrics.OneIf(b.Last)) })
	return decision{d, v.Round, v}
}

func (f facts) at(now time.Time) (*volumes.Volume, *servers.Server) {
	round := &step.Round{Memory: &f.steps, Now: now, Environment: f.environment, Upgrading: f.upgrading}
	v := volumes.New(round, f.Objects, f.ofVolume, &f.volume)
	return v, servers.New(round, f.ServerObjects, f.ofServer, &f.server, v.Need())
}
