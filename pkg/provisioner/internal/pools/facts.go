package pools

import (
	"crypto/rand"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// unwantedPatience lets a daemon that has just started place the claims that wait, and spares a pipeline a new disk for each of its runs.
const unwantedPatience = 10 * time.Second

// Pool is all that a pool's steps may read.
type Pool struct {
	*step.Round
	volume.Pool
	*Surroundings
	// memory is changed by actions alone.
	memory *Memory

	record    volume.Record
	recordErr error
	phase     volume.Phase
	state     volume.State
	// Decide adds these.
	server   *servers.Server
	ofServer step.Decision
}

// Surroundings are what the rest of the cluster, and of the daemon, means for one pool.
type Surroundings struct {
	Contents
	Classes func(name string) *storagev1.StorageClass
	Cluster types.UID
	// Claims are those through which pods can have the pool's volumes, and Claimed says that any of them exists.
	// InUse says whether a pod names one, if UseKnown.
	Claims                   []types.NamespacedName
	Claimed, InUse, UseKnown bool
	NewSecret                func() string
	Ledger                   *Ledger
}

// Contents sums up a pool's page of the ledger.
type Contents struct {
	// Last is the standing of the round before.
	Last Standing
	// Draft is nil unless a claim has asked for a pool that has yet to be handed over. NoBlock says that its backend gives no block devices.
	Draft   *Draft
	NoBlock bool
	// ListedAt is when the contents were read, and ListedBy from which server. Outdated says that they are known to have changed.
	ListedAt time.Time
	ListedBy string
	Outdated bool
	ListErr  error
	// Wished says that a volume or a snapshot needs the pool to serve.
	Directories, Reserved int
	Wished                bool
	// Room is what the pool has, and Shortage what it lacks for the smallest wish. So one that can never be met holds up no other.
	Room, Shortage int64
}

// Memory is what the daemon knows of a pool beyond its objects and the ledger.
type Memory struct {
	// Asked is the last question for the contents, which also had the server take up its disk's room.
	Asked Question
}

// Question is what was true when the server was asked, and what came of it.
type Question struct {
	Serving        string
	Capacity, Room int64
	At             time.Time
	GrowErr        error
}

func (l *Ledger) contents(pool types.NamespacedName) Contents {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	p := l.open(pool)
	maps.DeleteFunc(p.wishes, func(_ string, w wish) bool { return l.Clock.Since(w.at) > WishLife })
	c := Contents{
		Last: p.standing, Draft: p.draft, NoBlock: p.draft != nil && l.noBlock.Has(p.draft.Settings.BackendClass), ListedAt: p.listedAt, ListedBy: p.listedBy, ListErr: p.listErr,
		Outdated: p.full || p.purging > 0, Directories: len(p.volumes) + len(p.snapshots), Reserved: len(p.reserved), Wished: len(p.wishes) > 0, Room: p.room,
	}
	// What is being purged will be free.
	free := p.room - p.promised() + p.purging
	for _, w := range p.wishes {
		if lacks := w.room - max(free, 0); lacks > 0 && p.isListed() && (c.Shortage == 0 || w.room-free < c.Shortage) {
			c.Shortage = w.room - free
		}
	}
	return c
}

// Observe reads a pool's surroundings from the caches and the ledger.
func Observe(c *cache.Cache, ledger *Ledger, pool volume.Pool) *Surroundings {
	found := &Surroundings{
		Contents: ledger.contents(pool.Server), Classes: func(name string) *storagev1.StorageClass { return c.Classes.Get("", name) },
		Cluster: c.Cluster, NewSecret: rand.Text, Ledger: ledger,
	}
	for _, member := range pool.Members {
		for _, pv := range append(c.GuestsOf(member.Name), member) {
			if pv.Spec.ClaimRef != nil && pv.Status.Phase != corev1.VolumeReleased {
				found.Claims, found.Claimed = append(found.Claims, volume.HolderOf(pv)), true
			}
		}
	}
	found.InUse, found.UseKnown = c.InUse(found.Claims...)
	return found
}

// New derives what the steps need, before the first one runs. It also tells the round where events go.
func New(round *step.Round, pool volume.Pool, surroundings *Surroundings, memory *Memory) *Pool {
	p := &Pool{Round: round, Pool: pool, Surroundings: surroundings, memory: memory, phase: pool.Phase()}
	// Nothing asks for a disk that another cluster may have mounted, so no server is made for it.
	if p.mayBeShared() && len(p.Members) == 0 && p.phase == volume.InUse {
		p.phase, p.Promise = volume.Restored, volume.Promise{}
	}
	p.state = p.State()
	p.record, p.recordErr = p.Record()
	if draft := p.Draft; draft != nil && p.phase == volume.Preparing {
		block := draft.Settings.Block
		if p.recordErr == nil {
			block = p.record.Settings.Block
		}
		p.record, p.recordErr = volume.PoolRecord(p.Server, draft.Class, draft.Settings), nil
		p.record.Settings.Block = block && !p.NoBlock
	}
	if round.BlockedReason = naming.EventRepairBlocked; p.phase == volume.Preparing {
		round.BlockedReason = ""
	}
	if p.Backend != nil {
		round.Subject = p.Backend
	} else if len(p.Members) > 0 {
		round.Subject = p.Members[0]
	}
	return p
}

func (p *Pool) mayBeShared() bool { return p.Disk() != nil && volume.MayBeShared(p.Disk(), p.Cluster) }

// isEmpty goes by the ledger, and is true of a pool with no PV that has yet to be read.
func (p *Pool) isEmpty() bool { return len(p.Members)+p.Directories+p.Reserved == 0 }

// Need returns what all the pool's volumes together ask of its server, and what could not be read of its settings.
func (p *Pool) Need() (need servers.Need, ignored step.Verdict) {
	wanted := p.Reserved > 0 || p.Wished || (p.isEmpty() && p.Published())
	if p.Wished {
		p.LookAgain(WishLife)
	}
	need = servers.Need{
		Record: p.record, RecordErr: p.recordErr, Unreadable: p.Backend != nil && volume.CheckFormat(p.Backend) != nil, Phase: p.phase, State: p.state, Token: p.token(),
		Paused: slices.ContainsFunc(p.Members, volume.IsPaused), GrowTo: p.growTo(), HasClaim: p.Claimed, Claimed: wanted && p.Published(), Unused: !wanted && !p.Claimed,
		Claims: p.Claims, InUse: p.InUse, UseKnown: p.UseKnown,
	}
	need.Wanted, need.Live, ignored = p.readSettings()
	need.Record.Settings.Failover = need.Wanted.Failover
	if p.phase == volume.Preparing {
		need.ClaimWaits = p.Reserved > 0 || (p.Backend != nil && !p.Lasted("unwanted", unwantedPatience))
		if p.Draft != nil && p.Reserved > 0 {
			need.NewDisk = new(p.Draft.DiskRequest)
			need.NewDisk.Size = *resource.NewQuantity(p.record.Settings.PoolSize, resource.BinarySI)
		}
	}
	if p.Published() {
		need.PV = p.Subject
		if len(p.Members) > 0 {
			need.PV = p.Members[0]
		}
		need.HeldAddress, need.HeldSince = p.Promise.Address, need.PV.GetCreationTimestamp()
	}
	return need, ignored
}

// token is the one from which those of the pool's volumes are derived.
func (p *Pool) token() volume.RestoreToken {
	if p.Backend != nil && volume.TokenOf(p.Backend).Digest() != "" {
		return volume.TokenOf(p.Backend)
	}
	return volume.NewToken(p.Server, p.record.Volume, p.NewSecret())
}

func (p *Pool) readSettings() (wanted, live settings.Settings, ignored step.Verdict) {
	wanted = p.record.Settings
	if p.Deployment != nil && volume.IsRestarting(p.Deployment) {
		wanted = volume.AppliedSettings(p.Deployment, wanted)
	}
	var classErr, backendErr error
	if p.Published() && p.recordErr == nil {
		wanted, _, classErr = settings.Following(wanted, p.Environment.Defaults, p.Classes(p.record.Terms.Class))
	}
	if live = wanted; p.Backend != nil {
		live, backendErr = live.Overrule(p.Backend.Annotations)
	}
	for _, err := range []error{classErr, backendErr} {
		if err != nil {
			ignored = ignored.And(step.Warn(p.Subject, naming.EventSettingIgnored, "%v", err))
		}
	}
	return wanted, live, ignored
}
