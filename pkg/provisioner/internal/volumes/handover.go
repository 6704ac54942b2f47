package volumes

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// recallInterval is how often the library is reminded of a claim that it should have asked for.
const recallInterval = 10 * time.Second

// handOver has a server that serves make its disk the user's, and then the library save the PV.
func (v *Volume) handOver() step.Verdict {
	m := v.memory
	switch {
	case v.PV == nil && v.ClaimWaits() && m.Request == nil:
		return v.recall(recallInterval)
	case !v.provisioning():
		return step.Nothing
	case v.Backend == nil && m.Request.PlannedFor != "":
		return v.recall(step.SettleTime)
	// The library tries for ever to save a PV, but does not know if one that it has saved is removed again.
	case m.SaveErr != nil || !v.Elapsed(m.ReturnedAt, time.Minute) || !v.server.CanHandOver():
		return step.Nothing
	}
	record, disk := v.Record, v.Disk()
	if record.Terms, record.Address = m.Request.Record.Terms, volume.AddressOf(v.Service); v.phase != volume.Preparing {
		record.Terms.Metadata = v.Record.Terms.Metadata
	}
	pv := objects.PersistentVolume(record, v.Size())
	pv.Annotations[naming.AnnotationDisk], pv.Spec.ClaimRef = volume.IDOf(disk).String(), referenceTo(v.Claim, v.Claim.UID)
	verdict := v.server.HandOver(record)
	switch {
	case v.phase == volume.Preparing:
		return step.Do(v.Peers.try(pv, m.Request.ClassVersion)).And(verdict).Then(v.countHandOver())
	case verdict.IsSilent() && volume.IsRetainedFor(disk, v.Server):
		verdict.Ready = pv
	}
	return verdict
}

func (v *Volume) countHandOver() step.Action {
	return step.Note("count the volume", func(a *step.Actor) {
		v.memory.HandedOverByUs = true
		a.Metrics.Created.Inc()
		a.Metrics.ProvisionSeconds.Observe(a.Clock.Since(v.memory.AskedAt).Seconds())
	})
}

// recall has the library plan the claim's volume again.
func (v *Volume) recall(interval time.Duration) step.Verdict {
	if !v.Elapsed(v.memory.RecalledAt, interval) {
		return step.Nothing
	}
	return step.Do(step.Note("remind the library of the claim", func(a *step.Actor) {
		v.memory.RecalledAt = a.Clock.Now()
		a.Library(v.Claim)
	}))
}

func referenceTo(claim *corev1.PersistentVolumeClaim, uid types.UID) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: uid}
}
