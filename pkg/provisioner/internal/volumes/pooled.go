package volumes

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/pools"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// This file has the facts that are particular to a volume in a pool.

// Pool is what a volume knows of its pool.
type Pool struct {
	pools.View
	Ledger    *pools.Ledger
	Unwatched bool
	Cluster   types.UID
	// Twins counts further PVs of the same directory, each of which keeps it.
	Twins int
	// NameTaken says that a directory has no PV, and that another volume's has its name.
	NameTaken bool
}

// ObservePooled is Gather and Observe for a volume in a pool.
func ObservePooled(c *cache.Cache, ledger *pools.Ledger, member volume.Member, memory *Memory, peers *Peers) (volume.Objects, *Surroundings) {
	pool := Pool{View: ledger.View(member), Ledger: ledger, Unwatched: c.Namespaces[member.Pool.Namespace] == nil, Cluster: c.Cluster}
	var pv *corev1.PersistentVolume
	manifest := memory.manifestOf(pool.Directory)
	if pvs := c.VolumesOf(member); len(pvs) > 0 {
		pv, pool.Twins = slices.MinFunc(pvs, func(a, b *corev1.PersistentVolume) int { return cmp.Compare(a.Name, b.Name) }), len(pvs)-1
	} else if manifest != nil {
		named := c.Volume(manifest.Volume)
		// No index shows a PV that has just been made.
		if its, _ := volume.MemberOf(named); named != nil && (its == member || volume.HasLostItsRecord(named)) {
			pv = named
		}
		pool.NameTaken = named != pv
	}
	o := volume.GatherPooled(c, member, pv)
	if pv == nil && manifest != nil && !pool.NameTaken {
		o.Volume = manifest.Volume
		if claim := c.Claim(manifest.claim().NamespacedName); claim != nil && claim.UID == manifest.Claim.UID && cmp.Or(claim.Spec.VolumeName, o.Volume) == o.Volume {
			o.Claim = claim
		}
	}
	found := Observe(c, &o, memory, peers)
	found.Pool = pool
	return o, found
}

// readPooledRecord takes what is the server's from the pool, and what is the volume's from its request or its PV.
func (v *Volume) readPooledRecord() (volume.Record, error) {
	pool := volume.Pool{ServerObjects: v.ServerObjects}
	if v.PV != nil {
		pool.Members = []*corev1.PersistentVolume{v.PV}
	}
	pool.Promise.Address = ""
	record, err := pool.Record()
	record.Volume, record.Identity = v.Volume, v.Identity
	switch request := v.memory.Request; {
	case v.PV != nil:
		record.Address, record.TokenDigest = cmp.Or(record.Address, v.Promise.Address), v.PV.Annotations[naming.AnnotationTokenDigest]
		if record.Terms = volume.TermsOf(v.PV); v.PV.Spec.ClaimRef != nil {
			record.Claim = volume.Claim{NamespacedName: volume.HolderOf(v.PV), UID: v.PV.Spec.ClaimRef.UID}
		}
	case request != nil:
		record.Claim, record.Terms, err = request.Record.Claim, request.Record.Terms, nil
	}
	if v.ClaimIsBound() || (v.PV == nil && v.ClaimWaits()) {
		record.TokenDigest = cmp.Or(v.tokenInPool().Digest(), record.TokenDigest)
	}
	return record, cmp.Or(v.CheckFormats(), err)
}

// tokenInPool keeps one that the bound claim has, so that earlier backups go on matching when the pool's has changed.
func (v *Volume) tokenInPool() volume.RestoreToken {
	name := volume.NameOf(v.Claim)
	switch own := volume.TokenOf(v.Claim); {
	case v.ClaimIsBound() && own.IsFor(name, v.Volume):
		return own
	case v.Backend == nil:
		return volume.RestoreToken{}
	}
	return volume.TokenOf(v.Backend).Derive(name, v.Volume)
}

// stateInPool has no reason while the pool's is not known.
func (v *Volume) stateInPool() volume.State {
	directory := v.Pool.Directory
	switch {
	case v.PV == nil || (v.Claim != nil && v.Claim.Status.Phase != corev1.ClaimBound):
		return v.state
	case v.Pool.State.Fault() && v.Pool.State.Reason != "":
	case v.Pool.Listed && directory == nil:
		return volume.State{Reason: volume.Damaged, Message: fmt.Sprintf("the disk of pool %s lacks this volume's directory, as it does if it came from a backup that is older than the volume. "+
			"nfsrwx never puts an empty one in its place. Restore a later backup of the disk, or delete this claim", v.Server)}
	case directory != nil && directory.Damage != "":
		return volume.State{Reason: volume.Damaged, Message: fmt.Sprintf("pool %s keeps this volume's directory, but cannot serve it: %s", v.Server, directory.Damage)}
	}
	return v.Pool.State
}

// isWhole reports whether the server that runs has the directory, and serves it.
func (v *Volume) isWhole() bool {
	return v.Pool.Ready && v.Pool.Directory != nil && v.Pool.Directory.Damage == ""
}

// sizeInPool is what the volume has. Its PV hears of growth after its directory.
func (v *Volume) sizeInPool() resource.Quantity {
	size := v.Size()
	if directory := v.Pool.Directory; directory != nil && directory.Size > size.Value() {
		return *resource.NewQuantity(directory.Size, resource.BinarySI)
	}
	return size
}

func (v *Volume) orders(a *step.Actor) pools.Orders {
	return pools.Orders{Ledger: v.Pool.Ledger, Identity: a.Identity, Server: v.ServerObjects}
}

// awaitPool is for a step that has an order to give. The ledger asks for a look when the pool is ready.
func (v *Volume) awaitPool() step.Verdict {
	v.LookAgain(pools.WishLife / 2)
	verdict := step.Verdict{Outcome: step.Outcome{WakesPool: true}}
	if err := v.Pool.ListErr; err != nil && v.Pool.Serving != "" && v.Lasted("no answer", step.FaultPatience) {
		return verdict.And(step.Blocked("the daemon cannot give orders to pool %s: %v. A network policy must let it reach the server's port %d", v.Server, err, serverapi.StatusPort))
	}
	return verdict
}
