package inventory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Pool is what is shown of a server that holds many volumes.
type Pool struct {
	Name    string        `json:"name"`
	Class   string        `json:"class"`
	Created time.Time     `json:"created"`
	State   volume.Reason `json:"state"`
	Fault   bool          `json:"fault"`
	Message string        `json:"message,omitempty"`
	// Volumes names its PVs.
	Volumes  []string  `json:"volumes"`
	Contents *Contents `json:"contents,omitempty"`
	Server   *Server   `json:"server,omitempty"`
	Backend  *Backend  `json:"backend,omitempty"`
	Disk     *Disk     `json:"disk,omitempty"`
}

// Contents is the pool's own count.
type Contents struct {
	RoomBytes     int64  `json:"roomBytes"`
	PromisedBytes int64  `json:"promisedBytes"`
	UsedBytes     uint64 `json:"usedBytes"`
	Volumes       int    `json:"volumes"`
	Snapshots     int    `json:"snapshots"`
	Clients       int    `json:"clients"`
}

// Pools reads the cluster's pools, oldest first, and asks those that serve what they hold.
func (r *Reader) Pools(ctx context.Context) ([]Pool, error) {
	s, err := r.wholeStorage(ctx)
	if err != nil {
		return nil, err
	}
	names := sets.New(slices.Collect(maps.Keys(s.pooled))...)
	for name, claim := range s.Claims {
		if volume.IsPool(name) && s.IsBackend(claim) {
			names.Insert(name)
		}
	}
	servers := map[types.NamespacedName]question{}
	for name := range names {
		if s.running[name.Namespace] == nil {
			if err := r.addServers(ctx, s, name.Namespace, ""); err != nil {
				return nil, err
			}
		}
		servers[name] = question{volume.GatherPool(s, name).ServerObjects, naming.Volume(name)}
	}
	answers, pools := r.askAll(ctx, servers), []Pool{}
	for name := range names {
		pools = append(pools, poolOf(volume.GatherPool(s, name), answers[name]))
	}
	slices.SortFunc(pools, func(a, b Pool) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	return pools, nil
}

func poolOf(p volume.Pool, said *answer) Pool {
	record, _ := p.Record() // Without a record the class is left out.
	state := p.State()
	pool := Pool{
		Name: naming.Volume(p.Server), Class: record.Terms.Class, State: state.Reason, Fault: state.Fault(), Message: state.Message, Volumes: []string{},
		Server: serverOf(&volume.Objects{ServerObjects: p.ServerObjects}), Backend: backendOf(p.Backend), Disk: diskOf(p.Disk()),
	}
	if p.Phase() == volume.Deleting {
		pool.State, pool.Fault, pool.Message = volume.Reason(volume.Deleting), false, "it holds nothing"
	}
	if p.Backend != nil {
		pool.Created = p.Backend.CreationTimestamp.UTC()
	} else {
		pool.Created = p.Members[0].CreationTimestamp.UTC()
	}
	for _, pv := range p.Members {
		pool.Volumes = append(pool.Volumes, pv.Name)
	}
	if said != nil && said.status != nil {
		c := &Contents{RoomBytes: said.contents.Room, PromisedBytes: said.contents.Promised, Clients: said.status.Clients}
		c.Volumes, c.Snapshots, c.UsedBytes = said.contents.Totals()
		pool.Contents = c
	}
	return pool
}
