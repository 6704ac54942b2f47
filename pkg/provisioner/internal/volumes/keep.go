package volumes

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
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// This file delays a delete that the evidence allows. It never gives a reason for one.

const (
	// youngAge passes over the volumes of tests and pipelines, which would otherwise fill a backend.
	youngAge = time.Hour
	// namedKept is as many as fit in an event beside the backend's words.
	namedKept = 3
)

// isKept reports whether a volume that is released for deletion can still be had back.
func (v *Volume) isKept() bool {
	if until, stored := volume.KeptUntil(v.PV); stored {
		return !v.Elapsed(until, 0)
	}
	return v.keepPeriod() != 0
}

func (v *Volume) keep() step.Verdict {
	if until, stored := volume.KeptUntil(v.PV); stored {
		return step.Inform(v.PV, naming.EventKept, "this volume's claim was deleted, and its data is kept until %s. To bring it back, run `kubectl nfsrwx undelete pv/%s`. To end that now: kubectl nfsrwx delete pv/%[2]s",
			until.Format(time.RFC3339), v.PV.Name)
	}
	period := v.keepPeriod()
	change := patch.OfVersion(v.PV).Annotate(naming.AnnotationKeptUntil, v.Now.Add(period).UTC().Format(time.RFC3339))
	return step.Do(step.Update("keep "+step.Describe(v.PV)+" for "+period.String(), v.PV, change))
}

func (v *Volume) keepPeriod() time.Duration {
	if own := v.live.KeepDeleted; own != nil {
		return *own
	}
	if noted, err := time.ParseDuration(v.PV.Annotations[naming.AnnotationKeepDeleted]); err == nil {
		return max(noted, 0)
	}
	// A conversion or a repair makes the PV again, and an imported disk is older than both.
	born := v.PV.CreationTimestamp
	if disk := v.Disk(); disk != nil && !v.Pooled() && disk.CreationTimestamp.Before(&born) {
		born = disk.CreationTimestamp
	}
	// A directory has no object that would show its age.
	if v.Pooled() && v.PV.Annotations[naming.AnnotationBorn] != "" {
		born.Time, _ = time.Parse(time.RFC3339, v.PV.Annotations[naming.AnnotationBorn]) // In doubt it is old.
	}
	if v.Now.Sub(born.Time) < youngAge {
		return 0
	}
	return v.Environment.KeepDeleted
}

// periodToNote returns what a bound PV must remember, as its class may be deleted along with its claim.
func (v *Volume) periodToNote() string {
	switch noted := v.PV.Annotations[naming.AnnotationKeepDeleted]; {
	case v.live.KeepDeleted != nil:
		return v.live.KeepDeleted.String()
	case !v.followsClass && noted != "":
		return noted
	case volume.IsTemporary(v.Claim):
		return "0s"
	}
	return ""
}

// adviseKeptDisks returns what to add to a cause that may be a lack of room. Backends word that in their own ways.
func (v *Volume) adviseKeptDisks(state volume.State) string {
	ofQuota := strings.Contains(state.Message, "exceeded quota")
	if state.Reason != volume.BackendFailed && !ofQuota && !strings.Contains(state.Message, "enough free storage") {
		return ""
	}
	var names []string
	var total resource.Quantity
	for _, pv := range v.Kept {
		if record, _ := volume.ReadVolumeRecord(pv); ofQuota || record.Settings.BackendClass == v.Record.Settings.BackendClass {
			names = append(names, "pv/"+cmp.Or(volume.PromiseOf(pv).Disk.Name, pv.Name))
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
