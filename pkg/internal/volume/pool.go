package volume

import (
	"cmp"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
)

// Member names a directory of a pool: a volume, or a snapshot.
type Member struct {
	Pool     types.NamespacedName
	Identity string
}

func (m Member) String() string { return m.Pool.String() + "/" + m.Identity }

// PoolIdentity returns "" for a server that is no pool.
func PoolIdentity(server types.NamespacedName) string {
	return serverapi.PoolIdentity(naming.Volume(server))
}

// IsPool goes by a server's name.
func IsPool(server types.NamespacedName) bool { return PoolIdentity(server) != "" }

// MemberOf returns the directory that a PV, which may be nil, stands for, and whether it is a pooled volume.
func MemberOf(pv *corev1.PersistentVolume) (Member, bool) {
	if pv == nil || pv.Annotations[naming.AnnotationLayout] != string(serverapi.LayoutPool) || !IsOurs(pv) {
		return Member{}, false
	}
	member := Member{ServerOf(pv, ""), pv.Annotations[naming.AnnotationIdentity]}
	return member, IsPool(member.Pool) && member.Pool.Namespace != "" && member.Identity != ""
}

// IsPooled reports whether a PV, which may be nil, is a directory of a pool.
func IsPooled(pv *corev1.PersistentVolume) bool {
	_, pooled := MemberOf(pv)
	return pooled
}

// HasLostItsRecord is true of a csi volume's PV that names no disk or directory, as after kubectl replace. It may be a pool's.
func HasLostItsRecord(pv *corev1.PersistentVolume) bool {
	layout := serverapi.Layout(pv.Annotations[naming.AnnotationLayout])
	return IsCSI(pv) && pv.Spec.CSI.Driver == naming.Driver && HostOf(pv) == "" && !IsPooled(pv) && layout != serverapi.LayoutData && layout != serverapi.LayoutRoot
}

// PoolRecord returns the record of a pool that takes the claims of a class.
func PoolRecord(pool types.NamespacedName, class string, of settings.Settings) Record {
	return Record{Volume: naming.Volume(pool), Server: pool, Layout: serverapi.LayoutPool, Identity: PoolIdentity(pool), Settings: of, Terms: Terms{Class: class, CSI: true}}
}

// Pool is what exists of a server that holds many volumes. It counts as published from its hand-over on, also while it has no PV.
type Pool struct {
	ServerObjects
	// Members are the PVs of its volumes: the bound ones first, and then the oldest.
	Members []*corev1.PersistentVolume
}

// GatherPool reads every PV of a pool.
func GatherPool(from Source, server types.NamespacedName) Pool {
	p := Pool{Members: from.VolumesIn(server)}
	slices.SortFunc(p.Members, func(a, b *corev1.PersistentVolume) int {
		if bound := a.Status.Phase == corev1.VolumeBound; bound != (b.Status.Phase == corev1.VolumeBound) {
			return map[bool]int{true: -1, false: 1}[bound]
		}
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	var promise Promise
	if len(p.Members) > 0 {
		promise = PromiseOf(p.Members[0])
	}
	if p.ServerObjects = gatherServer(from, server, promise); p.Backend != nil && p.Phase() == InUse {
		p.Promise.Kind, p.Promise.Address = CSI, cmp.Or(p.Backend.Annotations[naming.AnnotationAddress], promise.Address)
	}
	return p
}

// Phase takes a pool that has no backend claim and no PV for one that is yet to be made.
func (p Pool) Phase() Phase {
	switch {
	case len(p.Members) > 0:
	case p.Backend != nil && IsProvisional(p.Backend) && HasDeletionOrder(p.Backend):
		return Deleting
	case p.Backend == nil || p.IsUnused():
		return Preparing
	}
	return InUse
}

// State is that of every volume in the pool, but for damage to its own directory.
func (p Pool) State() State {
	if !p.Published() {
		return p.serverState()
	}
	return Objects{ServerObjects: p.ServerObjects}.State()
}

// Record takes the backend claim's, and else the copy on a PV.
func (p Pool) Record() (record Record, err error) {
	err = errors.Errorf("pool %s has no record", p.Server)
	if p.Backend != nil && p.DisplacedDisk() == "" {
		if record, err = ReadRecord(p.Backend); CheckFormat(p.Backend) != nil {
			return record, Objects{ServerObjects: p.ServerObjects}.CheckFormats()
		}
		record.Backend = MetadataOf(p.Backend)
	}
	if err != nil && len(p.Members) > 0 {
		record, err = ReadVolumeRecord(p.Members[0])
		record.Terms.Class, err = p.Members[0].Spec.StorageClassName, cmp.Or(CheckFormat(p.Members[0]), err)
	}
	whole := PoolRecord(p.Server, record.Terms.Class, record.Settings)
	whole.Address, whole.Backend = cmp.Or(p.Promise.Address, record.Address), record.Backend
	return whole, err
}

// GatherPooled returns what exists of one volume of a pool, and of its server, and reads no other. pv is nil if it has none.
func GatherPooled(from Source, member Member, pv *corev1.PersistentVolume) Objects {
	o := Objects{ServerObjects: gatherServer(from, member.Pool, PromiseOf(pv)), Identity: member.Identity, PV: pv}
	if pv == nil {
		o.Volume = naming.VolumeOfClaim(types.UID(member.Identity))
		return o
	}
	o.Volume = pv.Name
	o.Guests = guestsOf(from, o.Volume)
	o.Claim, o.Others = o.findClaims(from)
	return o
}

// GatherFor returns what exists of a PV's volume. server is where that is, unless it is in a pool.
func GatherFor(from Source, pv *corev1.PersistentVolume, server types.NamespacedName) Objects {
	if member, pooled := MemberOf(pv); pooled {
		return GatherPooled(from, member, pv)
	}
	return Gather(from, server)
}

// Pooled reports whether the volume is a directory of a pool. Its backend claim then says nothing of it.
func (o Objects) Pooled() bool { return o.Identity != "" }

// Member is for a pooled volume.
func (o Objects) Member() Member { return Member{o.Server, o.Identity} }
