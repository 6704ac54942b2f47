package step

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
)

// ReportKeptDisks tells of the disks that a server, if it is still there, has no use for.
func (r *Round) ReportKeptDisks(o volume.ServerObjects, cluster types.UID) (verdict Verdict) {
	for _, disk := range o.KeptDisks() {
		switch {
		case volume.MayBeShared(disk, cluster):
			verdict = verdict.And(r.reportOrphan(disk, "this PV came from a backup, and may name a disk that another cluster still uses, so nfsrwx keeps it. To remove only the PV, run `kubectl delete pv %s`. "+
				"Only if no cluster needs the data: kubectl nfsrwx delete pv/%[1]s --unused-elsewhere", disk.Name))
		case o.Backend == nil:
			verdict = verdict.And(r.ReportOrphan(disk, "this disk's backend claim %s and its volume %s are both gone", o.Server, naming.Volume(o.Server)))
		default:
			verdict = verdict.And(r.ReportOrphan(disk, "backend claim %s used to have this disk, and has another disk now", o.Server))
		}
	}
	return verdict
}

// ReportOrphan tells of data that no claim has, with the commands that use it and that delete it.
func (r *Round) ReportOrphan(subject cache.Object, format string, args ...any) Verdict {
	source := "pv/" + subject.GetName()
	if subject.GetNamespace() != "" {
		source = volume.NameOf(subject).String()
	}
	return r.reportOrphan(subject, "%s. nfsrwx keeps the disk because it may hold data. To use it again, run `kubectl nfsrwx import %s`. To delete it with its data: kubectl nfsrwx delete %[2]s",
		fmt.Sprintf(format, args...), source)
}

func (r *Round) reportOrphan(subject cache.Object, format string, args ...any) Verdict {
	if !r.Lasted("orphan "+string(subject.GetUID()), ReportDelay) {
		return Nothing
	}
	return Warn(subject, naming.EventOrphaned, format, args...).And(Verdict{Outcome: Outcome{Orphans: 1}})
}
