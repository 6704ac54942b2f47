package servers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// This file delays a delete that the evidence allows. It never gives a reason for one.

const (
	// youngAge passes over the volumes of tests and pipelines, which would otherwise fill a backend.
	youngAge = time.Hour
	// namedKept is as many as fit in an event beside the backend's words.
	namedKept = 3
)

// awaitExpiry reports whether a volume that is released for deletion can still be had back.
func (p *pass) awaitExpiry() (bool, []action) {
	until, stored := volume.KeptUntil(p.PV)
	if !stored {
		period := p.keepPeriod()
		if period == 0 {
			return false, nil
		}
		change := patch.OfVersion(p.PV).Annotate(naming.AnnotationKeptUntil, p.now.Add(period).UTC().Format(time.RFC3339))
		return true, []action{update("keep "+describe(p.PV)+" for "+period.String(), p.PV, change)}
	}
	if p.elapsed(until, 0) {
		return false, nil
	}
	p.inform(p.PV, naming.EventKept, "this volume's claim was deleted, and its data is kept until %s. To bring it back, run `kubectl nfsrwx undelete pv/%s`. To end that now: kubectl nfsrwx delete pv/%[2]s",
		until.Format(time.RFC3339), p.PV.Name)
	return true, nil
}

func (p *pass) keepPeriod() time.Duration {
	if own := p.live.KeepDeleted; own != nil {
		return *own
	}
	if noted, err := time.ParseDuration(p.PV.Annotations[naming.AnnotationKeepDeleted]); err == nil {
		return max(noted, 0)
	}
	// A conversion or a repair makes the PV again, and an imported disk is older than both.
	born := p.PV.CreationTimestamp
	if disk := p.Disk(); disk != nil && disk.CreationTimestamp.Before(&born) {
		born = disk.CreationTimestamp
	}
	if p.now.Sub(born.Time) < youngAge {
		return 0
	}
	return p.environment.KeepDeleted
}

// periodToNote returns what a bound PV must remember, as its class may be deleted along with its claim.
func (p *pass) periodToNote() string {
	switch noted := p.PV.Annotations[naming.AnnotationKeepDeleted]; {
	case p.live.KeepDeleted != nil:
		return p.live.KeepDeleted.String()
	case !p.followsClass && noted != "":
		return noted
	case volume.IsTemporary(p.Claim):
		return "0s"
	}
	return ""
}

// adviseKeptDisks returns what to add to a cause that may be a lack of room. Backends word that in their own ways.
func (p *pass) adviseKeptDisks(state volume.State) string {
	ofQuota := strings.Contains(state.Message, "exceeded quota")
	if state.Reason != volume.BackendFailed && !ofQuota && !strings.Contains(state.Message, "enough free storage") {
		return ""
	}
	var names []string
	var total resource.Quantity
	for _, pv := range p.kept {
		if record, _ := volume.ReadVolumeRecord(pv); ofQuota || record.Settings.BackendClass == p.record.Settings.BackendClass {
			disk := volume.Objects{PV: pv}.RecordedDisk().Name
			names = append(names, "pv/"+cmp.Or(disk, pv.Name))
			total.Add(pv.Spec.Capacity[corev1.ResourceStorage])
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	if len(names) > namedKept {
		names = append(names[:namedKept], fmt.Sprint("and ", len(names)-namedKept, " more"))
	}
	return fmt.Sprintf(". If room is lacking: deleted volumes still take %s, as %s. An administrator sees them with kubectl nfsrwx orphans, and frees one with kubectl nfsrwx delete", &total, strings.Join(names, ", "))
}
