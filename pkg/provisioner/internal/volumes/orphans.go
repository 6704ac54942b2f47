package volumes

import (
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// reportOrphans tells of the data that no claim has, unless someone has asked for just that.
func (v *Volume) reportOrphans() (verdict step.Verdict) {
	pv, backend := v.PV, v.Backend
	switch why := v.Orphan(); {
	case v.claimant != nil:
	case why == volume.Unwitnessed:
		verdict = v.ReportOrphan(pv, "this volume came from a backup, or lost its claim before nfsrwx first saw it, and its claim has not come back")
	case v.Claim != nil:
	case why == volume.Going:
		verdict = v.server.ReportHeldBackend()
	case why == volume.NeverUsed:
		verdict = v.ReportOrphan(backend, "this disk was made for claim %s, which was deleted before it bound, and garbage collection is off", volume.ClaimOf(backend).NamespacedName)
	case why == volume.WithoutPV:
		verdict = v.ReportOrphan(backend, "this disk was made for claim %s, whose PV %s is gone", volume.ClaimOf(backend).NamespacedName, v.Record.Volume)
	}
	if v.Pooled() {
		return verdict
	}
	return verdict.And(v.ReportKeptDisks(v.ServerObjects, v.server.Cluster))
}
