package volumes

import (
	"crypto/rand"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// Volume is all that a volume's steps may read.
type Volume struct {
	*step.Round
	volume.Objects
	*Surroundings
	// memory is changed by actions alone.
	memory *Memory

	// Record is complete only if RecordErr is nil.
	Record    volume.Record
	RecordErr error
	phase     volume.Phase
	state     volume.State
	chosen
	// claimant is a claim that lacks the volume and is to get it, and askers are the others that hold a delete up.
	claimant *corev1.PersistentVolumeClaim
	askers   []*corev1.PersistentVolumeClaim
	release  releaseStage

	// Decide adds these. A pooled volume has no server of its own, and learns of its pool's from Surroundings.Pool.
	server   *servers.Server
	ofServer step.Decision
}

// Surroundings are what the rest of the cluster, and of the daemon, means for one volume.
type Surroundings struct {
	// Class is the PV's, and Classes those of the claims that lack the volume.
	Class   *storagev1.StorageClass
	Classes map[string]*storagev1.StorageClass
	// HandMade are the PVs of others that mount its server, and Kept those of deleted volumes, while a new one lacks its disk.
	HandMade, Kept []*corev1.PersistentVolume
	// GivenElsewhere holds the claims that an administrator has marked another disk for.
	GivenElsewhere []types.UID
	// InUse says whether a pod names the claim or a guest's, if UseKnown.
	InUse, UseKnown bool
	// Clients is what its server has last said of them.
	Clients servers.Clients
	// LastPeer is the last new volume of the same backend class that got past the stage at which this one is.
	LastPeer Advance
	// NewSecret returns one for a restore token.
	NewSecret func() string
	Former    servers.Former
	Peers     *Peers
	// Pool is the zero value for a volume that has a server of its own.
	Pool Pool
}

// Observe reads a volume's surroundings from the caches, and gives a new volume its claim. The caller adds Clients and Former.
func Observe(c *cache.Cache, o *volume.Objects, memory *Memory, peers *Peers) *Surroundings {
	found := &Surroundings{NewSecret: rand.Text, Peers: peers}
	if request := memory.Request; request != nil {
		if claim := c.Claim(request.Record.Claim.NamespacedName); o.Claim == nil && o.PV == nil && claim != nil && claim.UID == request.Record.Claim.UID && claim.Spec.VolumeName == "" {
			o.Claim = claim
		}
		if found.LastPeer = peers.last(request, stageOf(o.ServerObjects)); !o.Bound() {
			found.Kept = c.Kept()
		}
	}
	if o.PV != nil {
		found.Class = c.Classes.Get("", o.PV.Spec.StorageClassName)
		if found.InUse, found.UseKnown = c.InUse(o.Claims()...); o.Service != nil && !volume.IsCSI(o.PV) {
			found.HandMade = c.HandMadeFor(o.Service)
		}
	}
	if o.PV == nil || o.Claim == nil {
		found.observeClaims(c, o)
	}
	return found
}

func (s *Surroundings) observeClaims(c *cache.Cache, o *volume.Objects) {
	s.Classes = map[string]*storagev1.StorageClass{}
	for _, claim := range append([]*corev1.PersistentVolumeClaim{o.Claim}, o.Others...) {
		if claim == nil {
			continue
		}
		class := storagehelpers.GetPersistentVolumeClaimClass(claim)
		s.Classes[class] = c.Classes.Get("", class)
		if slices.ContainsFunc(c.ServersNaming(volume.NameOf(claim)), func(other types.NamespacedName) bool {
			backend := c.Claim(other)
			return other != o.Server && backend != nil && volume.IsGivenTo(backend, claim)
		}) {
			s.GivenElsewhere = append(s.GivenElsewhere, claim.UID)
		}
	}
}

// New derives what the steps need, before the first one runs. It also tells the round where events go.
func New(round *step.Round, o volume.Objects, surroundings *Surroundings, memory *Memory) *Volume {
	v := &Volume{Round: round, Objects: o, Surroundings: surroundings, memory: memory, phase: o.Phase(), state: o.State()}
	v.claimant, v.askers = v.findWishes()
	round.Subject, round.BlockedReason = v.audience()
	if o.Pooled() {
		v.state = v.stateInPool()
		v.Record, v.RecordErr = v.readPooledRecord()
		v.chosen = v.readPolicy()
	} else {
		v.Record, v.RecordErr = v.readRecord()
		v.chosen = v.readSettings()
		v.Record.Settings.Failover = v.wanted.Failover
	}
	// An order to delete that is to be withdrawn no longer counts.
	if v.release = v.findRelease(); v.release == wanted && v.PV != nil && v.phase == volume.Deleting {
		v.phase = volume.InUse
	}
	return v
}

// audience returns where the volume's events go, and the reason of those that say why a step cannot go on.
func (v *Volume) audience() (cache.Object, string) {
	switch {
	case v.PV == nil && v.ClaimWaits():
		return v.Claim, ""
	case v.Claim != nil:
		return v.Claim, naming.EventRepairBlocked
	case v.claimant != nil:
		return v.claimant, naming.EventRestoreWaiting
	case v.PV != nil:
		return v.PV, naming.EventRepairBlocked
	case v.Backend != nil:
		return v.Backend, naming.EventRepairBlocked
	}
	return nil, naming.EventRepairBlocked
}

// provisioning reports whether the library has asked for this volume, and nothing in the claim or its class is in the way.
func (v *Volume) provisioning() bool {
	request := v.memory.Request
	return request != nil && request.Obstacle.Reason == "" && v.PV == nil && v.ClaimWaits() && v.RecordErr == nil
}

// handedOver reports whether the volume has its PV and its record.
func (v *Volume) handedOver() bool { return v.PV != nil && v.RecordErr == nil }

func (v *Volume) paused() bool { return v.PV != nil && volume.IsPaused(v.PV) }

func (v *Volume) isUnwatched() bool { return v.Pool.Unwatched || (!v.Pooled() && v.server.Unwatched) }
