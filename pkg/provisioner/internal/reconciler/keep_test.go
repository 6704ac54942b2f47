package reconciler

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

func TestDecisionsToKeepADeletedVolume(t *testing.T) {
	const deletes, notes = "look for pods that use the volume", "confirm that PVC team/data exists; note on the PV that it is bound"
	keeps := func(period string) string { return "keep PV pvc-c for " + period }
	aged := func(age time.Duration) edit {
		return func(o *facts) {
			o.PV.CreationTimestamp.Time, o.Disks[0].CreationTimestamp.Time = start.Add(-age), start.Add(-age)
		}
	}
	until := func(left time.Duration) edit {
		return onPV(naming.AnnotationKeptUntil, start.Add(left).Format(time.RFC3339))
	}
	base := func() facts {
		o := inUse()
		o.environment.KeepDeleted = 24 * time.Hour
		all(aged(youngAge), hasClient)(&o)
		return o
	}
	decideEach(t, base, map[string]row{
		"by default for a day":             {given: when(released), does: keeps("24h0m0s")},
		"but not a young one":              {given: when(released, aged(youngAge-time.Second)), does: deletes},
		"a new PV does not make it young":  {given: when(released, func(o *facts) { o.PV.CreationTimestamp.Time = start }), does: keeps("24h0m0s")},
		"the class's value holds for all":  {given: when(released, aged(0), classSays("keepDeleted", "2h"), onPV(naming.AnnotationKeepDeleted, "0s")), does: keeps("2h0m0s")},
		"0 deletes at once":                {given: when(released, classSays("keepDeleted", "0")), does: deletes},
		"the PV notes its class's value":   {given: when(classSays("keepDeleted", "2h")), does: notes},
		"which outlasts the class":         {given: when(released, onPV(naming.AnnotationKeepDeleted, "2h"), func(o *facts) { o.ofVolume.Class = nil }), does: keeps("2h0m0s")},
		"it is kept until the last second": {given: when(released, until(time.Hour)), after: time.Hour - time.Second, says: says("Kept: kubectl nfsrwx undelete pv/pvc-c"), next: time.Second},
		"and then deleted as any other":    {given: when(released, until(time.Hour)), after: time.Hour, does: deletes},
		"a time is no reason to delete":    {given: when(released, underRetain, until(-time.Hour)), after: time.Minute},
		"a claim that is back ends it":     {given: when(until(time.Hour)), does: notes},
		"a guest keeps it": {
			given: when(released, until(0), func(o *facts) { o.Guests = []*corev1.PersistentVolumeClaim{newClaim("guest")} }), says: says("VolumeInUse: its guest, claim team/data"),
		},
	})
}

func TestDecisionsToParkAVolumeWithNoClaim(t *testing.T) {
	kept := all(released, onPV(naming.AnnotationKeptUntil, start.Add(time.Hour).Format(time.RFC3339)))
	unused := func(o *facts) { o.server.Clients.At = start.Add(unclaimedPatience) }
	const parks = "park the server for idle; event Parked"
	decideEach(t, inUse, map[string]row{
		"its server is asked":    {given: when(released, underRetain), does: "ask the server for its clients"},
		"a retained one stops":   {given: when(released, underRetain, unused), after: unclaimedPatience, does: parks},
		"so does a kept one":     {given: when(kept, unused), after: unclaimedPatience, does: parks, says: says("Kept: ")},
		"but not under a client": {given: when(released, underRetain, hasClient), after: time.Hour},
		"and it stays so":        {given: when(kept, parked(volume.Idle)), after: time.Minute, says: says("Kept: ")},
	})
}
