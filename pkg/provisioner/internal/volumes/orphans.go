package volumes

import (
	"fmt"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// reportOrphans tells of the data that no claim has, unless someone has asked for just that.
func (v *Volume) reportOrphans() (verdict step.Verdict) {
	pv, backend := v.PV, v.Backend
	switch why := v.Orphan(); {
	case v.claimant != nil:
	case why == volume.Unwitnessed:
		verdict = v.orphan(pv, "this volume came from a backup, or lost its claim before nfsrwx first saw it, and its claim has not come back")
	case v.Claim != nil:
	case why == volume.Going:
		verdict = v.server.ReportHeldBackend()
	case why == volume.NeverUsed:
		verdict = v.orphan(backend, "this disk was made for claim %s, which was deleted before it bound, and garbage collection is off", volume.ClaimOf(backend).NamespacedName)
	case why == volume.WithoutPV:
		verdict = v.orphan(backend, "this disk was made for claim %s, whose PV %s is gone", volume.ClaimOf(backend).NamespacedName, v.Record.Volume)
	}
	for _, disk := range v.KeptDisks() {
		switch {
		case volume.MayBeShared(disk, v.server.Cluster):
			verdict = verdict.And(v.reportOrphan(disk, "this PV came from a backup, and may name a disk that another cluster still uses, so nfsrwx keeps it. To remove only the PV, run `kubectl delete pv %s`. "+
				"Only if no cluster needs the data: kubectl nfsrwx delete pv/%[1]s --unused-elsewhere", disk.Name))
		case backend == nil:
			verdict = verdict.And(v.orphan(disk, "this disk's backend claim %s and its volume %s are both gone", v.Server, v.Record.Volume))
		default:
			verdict = verdict.And(v.orphan(disk, "backend claim %s used to have this disk, and has another disk now", v.Server))
		}
	}
	return verdict
}

// orphan reports one with the commands that use it and that delete it.
func (v *Volume) orphan(subject cache.Object, format string, args ...any) step.Verdict {
	source := "pv/" + subject.GetName()
	if subject.GetNamespace() != "" {
		source = volume.NameOf(subject).String()
	}
	return v.reportOrphan(subject, "%s. nfsrwx keeps the disk because it may hold data. To use it again, run `kubectl nfsrwx import %s`. To delete it with its data: kubectl nfsrwx delete %[2]s",
		fmt.Sprintf(format, args...), source)
}

func (v *Volume) reportOrphan(subject cache.Object, format string, args ...any) step.Verdict {
	if !v.Lasted("orphan "+string(subject.GetUID()), step.ReportDelay) {
		return step.Nothing
	}
	return step.Warn(subject, naming.EventOrphaned, format, args...).And(step.Verdict{Outcome: step.Outcome{Orphans: 1}})
}
