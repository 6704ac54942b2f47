package reconciler

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const (
	confirmsUnused = "confirm that PVC is unchanged; confirm that there is no PV pvc-c; confirm that PVC team/data has not had the volume; "
	ordersDiscard  = confirmsUnused + "store the order to delete on PVC"
)

func TestDecisionsToDeleteAVolume(t *testing.T) {
	const (
		confirms       = "confirm that PV pvc-c is unchanged; confirm that PVC is unchanged or gone; confirm that PVC team/data does not ask for the volume; "
		confirmsAlone  = "confirm that PV pvc-c is unchanged; confirm that PVC team/data does not ask for the volume; "
		removesServer  = "delete Deployment; delete Service; "
		finishes       = "run the PV's delete hooks"
		withdrawsOrder = "forget the removal; withdraw the order to delete"
	)
	usedBy := func(pod string) edit {
		return func(o *facts) { o.volume.User = &step.Finding[string]{About: "c", Value: pod, At: start} }
	}
	ordered := all(released, onPV(naming.AnnotationPhase, "Deleting", naming.AnnotationUID, "v", naming.AnnotationDisksToDelete, "disk-b-uid"))
	olderDisk := func(o *facts) { o.Disks = append(o.Disks, retained(newDisk("older", "gone"))) }
	const asks, orders = "ask the server for its clients", confirms + "store the order to delete on PV pvc-c"
	told := func(clients string, unknown bool) edit {
		at := start.Add(unmountAllowance)
		return func(o *facts) {
			o.server.Clients = servers.Clients{At: at, Unknown: unknown, Names: clients, NamesAt: at}
		}
	}
	const hides = "set PV pvc-c to Retain while it has no claim"
	copied := all(func(o *facts) { o.PV.UID = "copy" }, recorded)
	decideEach(t, inUse, map[string]row{
		"a healthy volume needs nothing":           {after: time.Hour},
		"a release starts with a look for pods":    {given: when(released), does: "look for pods that use the volume"},
		"a pod holds it up":                        {given: when(released, usedBy("team/app")), says: says("VolumeInUse: until pod team/app"), next: 3 * time.Second},
		"and the server is mended meanwhile":       {given: when(released, usedBy("team/app"), noDeployment), after: time.Second, does: remakes("Deployment"), says: says("VolumeInUse: team/app")},
		"then comes the allowance":                 {given: when(released, usedBy(""), noDeployment), after: 14 * time.Second, next: time.Second},
		"then the server is asked":                 {given: when(released, usedBy("")), after: 15 * time.Second, does: asks},
		"then comes the order":                     {given: when(released, usedBy(""), told("", false)), after: 15 * time.Second, does: orders},
		"also if it does not answer":               {given: when(released, usedBy(""), told("", true)), after: 15 * time.Second, does: orders},
		"or does not run":                          {given: when(released, usedBy(""), notReady), after: 15 * time.Second, does: orders},
		"a client holds it up":                     {given: when(released, usedBy(""), told("192.0.2.1", false)), after: 15 * time.Second, says: says("VolumeInUse: have unmounted: 192.0.2.1")},
		"for ever":                                 {given: when(released, usedBy(""), told("192.0.2.1", false)), after: time.Hour, does: asks, says: says("VolumeInUse: 192.0.2.1")},
		"and outlasts a short silence":             {given: when(released, usedBy(""), told("192.0.2.1", false), notReady), after: 24 * time.Second, says: says("VolumeInUse: 192.0.2.1")},
		"but not a long one":                       {given: when(released, usedBy(""), told("192.0.2.1", false), notReady), after: 30 * time.Second, does: orders},
		"which is carried out":                     {given: when(ordered), does: confirms + removesServer + "release disk disk-b; delete PVC; " + finishes},
		"then the library may remove the PV":       {given: when(ordered, func(o *facts) { o.volume.RemovedFor = "v" }), outcome: func(o step.Outcome) bool { return o.Removed == "v" }},
		"a pod that left its ReplicaSet goes too":  {given: when(ordered, func(o *facts) { o.Pods[0].OwnerReferences = nil }), does: confirms + removesServer + "stop pod server; release disk disk-b; delete PVC; " + finishes},
		"a disk that outlived its claim goes":      {given: when(ordered, noBackend), does: confirmsAlone + removesServer + "release disk disk-b; " + finishes},
		"an older disk stays on the second try":    {given: when(ordered, noBackend, noDeployment, noService, func(o *facts) { o.Disks = nil }, olderDisk), does: confirmsAlone + finishes},
		"so does one that the order does not name": {given: when(ordered, onPV(naming.AnnotationDisksToDelete, "other")), does: confirms + removesServer + finishes},
		"and one restored since, with its claim":   {given: when(ordered, func(o *facts) { o.Disks[0].UID = "restored" }), does: confirms + removesServer + finishes},
		"and one that never bound":                 {given: when(ordered, func(o *facts) { o.Disks[0].Spec.ClaimRef.UID = "" }), does: confirms + removesServer + "keep disk disk-b; delete PVC; " + finishes},
		"and one whose backend retains":            {given: when(ordered, func(o *facts) { o.Disks[0].Annotations[naming.AnnotationReclaimPolicy] = "Retain" }), does: confirms + removesServer + "keep disk disk-b; delete PVC; " + finishes},
		"and one that is another cluster's":        {given: when(ordered, func(o *facts) { o.ofServer.Cluster = "elsewhere" }), does: confirms + removesServer + "keep disk disk-b, which another cluster may use; delete PVC; " + finishes},
		"Retain keeps everything":                  {given: when(hasClient, released, underRetain), after: time.Hour},
		"and withdraws an order":                   {given: when(hasClient, ordered, underRetain), does: withdrawsOrder},
		"a later format is kept":                   {given: when(hasClient, released, onBackend(naming.AnnotationFormat, "9")), says: says("VolumeFailedDelete: the volume is not deleted")},
		"a PV that was never seen bound is kept":   {given: when(hasClient, released, onPV(naming.AnnotationBound, ""), recorded), after: time.Hour, does: hides, says: says("Orphaned: kubectl nfsrwx delete pv/pvc-c")},
		"so is a copy of one that was":             {given: when(hasClient, released, copied), after: time.Hour, does: hides, says: says("Orphaned: its claim has not come back")},
		"even with an order":                       {given: when(hasClient, ordered, copied), after: time.Hour, does: withdrawsOrder + "; " + hides, says: says("Orphaned: its claim has not come back")},
		"and one bound to another claim since":     {given: when(hasClient, released, func(o *facts) { o.PV.Spec.ClaimRef.UID = "other" }, recorded), after: time.Hour, does: hides, says: says(`Orphaned: kubectl nfsrwx delete pv/pvc-c`)},
		"a PV that we have just made is known":     {given: when(hasClient, released, onPV(naming.AnnotationBound, ""), recorded, func(o *facts) { o.volume.Saved = "v" }), does: "note on the PV that it is bound"},
		"an attachment holds the delete up":        {given: when(ordered, notReady, other("next", "pvc-c"), givenToOther), does: withdrawsOrder, says: says("RestoreWaiting: is ready")},
		"so does a neighbour that asks for the PV": {given: when(hasClient, released, other("next", "pvc-c")), after: time.Hour, says: says("VolumeInUse: claim team/next asks", "VolumeInUse: attach-to=team/next/n")},
		"a stranger's Lost claim gets no command": {
			given: when(hasClient, released, other("next", "pvc-c"), func(o *facts) { o.Others[0].Namespace, o.Others[0].Status.Phase = "stranger", corev1.ClaimLost }),
			after: time.Hour, says: says("VolumeInUse: claim stranger/next asks"),
		},
		"but not another namespace's claim": {given: when(released, other("next", "pvc-c"), func(o *facts) { o.Others[0].Namespace = "stranger" }), does: "look for pods that use the volume"},
		"no rights, no delete":              {given: when(released, func(o *facts) { o.ofServer.Unwatched = true }), after: time.Hour, says: says("NotAdopted: needs rights in namespace servers")},
	})
}

func TestDecisionsToDiscardWhatNoUserHad(t *testing.T) {
	ordered := func(disks string) edit {
		return onBackend(naming.AnnotationPhase, "Deleting", naming.AnnotationUID, "b", naming.AnnotationDisksToDelete, disks)
	}
	const (
		removes   = confirmsUnused + "delete Deployment; delete Service; %s; delete PVC; note the removal"
		retains   = "set its disk, disk-b, to Retain; record format, phase and settings on PVC"
		leftovers = "confirm that there is no PV pvc-c; confirm that PVC is gone; delete Deployment; delete Service"
	)
	gone := all(noClaim, func(o *facts) { o.volume.Request = nil })
	decideEach(t, asked, map[string]row{
		"its claim has gone":                      {given: when(starting, gone), does: ordersDiscard},
		"or is going":                             {given: when(starting, func(o *facts) { o.Claim.DeletionTimestamp = &metav1.Time{} }), does: ordersDiscard},
		"its backend claim is going":              {given: when(starting, backendGoing), does: ordersDiscard},
		"0.11 left it half made":                  {given: when(starting, func(o *facts) { o.Backend.Annotations = nil }), does: ordersDiscard},
		"the order is carried out":                {given: when(starting, gone, ordered("disk-b-uid")), does: fmt.Sprintf(removes, "release disk disk-b")},
		"a disk that came later is named first":   {given: when(starting, gone, ordered("")), does: ordersDiscard},
		"a disk made by hand is kept":             {given: when(starting, byHand, gone, ordered("by-hand-uid")), does: fmt.Sprintf(removes, "keep disk by-hand")},
		"a claim that stays is reported":          {given: when(starting, gone, ordered("disk-b-uid"), backendGoing, func(o *facts) { o.server.RemovedFor = "b" }), after: 2 * time.Minute, says: says("DeletionHeld: stays while a pod uses it")},
		"collection can be off":                   {given: when(starting, gone, func(o *facts) { o.environment.GarbageCollection = false }), after: time.Minute, does: "record the phase on PVC", says: says("Orphaned: garbage collection is off")},
		"a restored record collects nothing":      {given: when(starting, gone, func(o *facts) { o.Backend.UID = "restored" }), does: retains},
		"nor does a restored order":               {given: when(starting, gone, ordered("disk-b-uid"), func(o *facts) { o.Backend.UID = "restored" }), does: retains},
		"nor one whose disk has a source":         {given: when(starting, gone, func(o *facts) { o.Backend.Spec.DataSourceRef = &corev1.TypedObjectReference{} }), does: retains},
		"unless it names this very claim":         {given: when(starting, byHand, gone, onBackend(naming.AnnotationUID, "b")), does: ordersDiscard},
		"an old phase applied again is no mark":   {given: when(hasClient, serving, handedOver, gone, onBackend(naming.AnnotationPhase, "Preparing")), does: "record format, phase and settings on PVC"},
		"nor is an old record put in its place":   {given: when(hasClient, serving, gone, onBackend(naming.AnnotationUID, "b"), func(o *facts) { retained(o.Disks[0]) }), does: "record format, phase and settings on PVC"},
		"a server that a claim names is reported": {given: when(starting, gone, noBackend, other("data", "pvc-c")), after: time.Hour, says: says("Orphaned: neither a backend claim nor a PV")},
		"a pod with no owner goes": {
			given: when(starting, gone, noBackend, noService, func(o *facts) { o.Deployment, o.Pods[0].OwnerReferences = nil, nil }),
			after: 30 * time.Second, does: "confirm that there is no PV pvc-c; confirm that PVC is gone; stop pod server",
		},
		"a server with no volume waits": {given: when(starting, gone, noBackend), after: 29 * time.Second},
		"and then goes":                 {given: when(starting, gone, noBackend), after: 30 * time.Second, does: leftovers},
		"unless 0.11 made it":           {given: when(starting, ofOpenEBS, gone, noBackend), after: time.Hour, says: says("Orphaned: neither a backend claim nor a PV")},
	})
}

func TestDecisionsForOrphans(t *testing.T) {
	orphaned := all(noClaim, noPV, recorded)
	unguarded := func(o *facts) { o.Disks[0] = newDisk("disk-b", "b") }
	bare := all(noClaim, noPV, noBackend, noDeployment, noService)
	toDelete := all(orphaned, onBackend(naming.AnnotationPhase, "Deleting", naming.AnnotationUID, "b", naming.AnnotationAddress, "", naming.AnnotationDisksToDelete, "disk-b-uid"))
	counted := func(o step.Outcome) bool { return o.Orphans == 1 }
	decideEach(t, inUse, map[string]row{
		"attaching withdraws an order":           {given: when(toDelete, other("next", ""), givenToOther), does: "forget the removal; withdraw the order to delete"},
		"the phase is stored":                    {given: when(hasClient, noClaim, noPV), does: "record format, phase and settings on PVC"},
		"a backend claim is reported":            {given: when(hasClient, orphaned), after: time.Hour, says: says("Orphaned: may hold data"), outcome: counted},
		"and not repaired":                       {given: when(orphaned, noService, noDeployment), after: time.Hour, says: says("Orphaned: may hold data")},
		"a restored disk is guarded":             {given: when(hasClient, orphaned, unguarded), does: "set its disk, disk-b, to Retain"},
		"even if its claim is being deleted":     {given: when(orphaned, unguarded, backendGoing), does: "set its disk, disk-b, to Retain"},
		"but not if we have released it":         {given: when(orphaned, unguarded, backendGoing, func(o *facts) { o.Disks[0].Annotations[naming.AnnotationReleased] = "disk-b-uid" })},
		"or an administrator has":                {given: when(hasClient, orphaned, func(o *facts) { o.Disks[0].Spec.PersistentVolumeReclaimPolicy = "Delete" })},
		"a bare disk is reported":                {given: when(bare), after: time.Hour, says: says("Orphaned: are both gone"), outcome: counted},
		"with or without our mark":               {given: when(bare, func(o *facts) { o.Disks[0].Annotations = nil }), after: time.Hour, says: says("Orphaned: are both gone")},
		"so is one that never bound":             {given: when(bare, func(o *facts) { o.Disks[0].Spec.ClaimRef.UID = "" }), after: time.Hour, says: says("Orphaned: kubectl nfsrwx delete pv/disk-b")},
		"a disk that has given way is reported":  {given: when(func(o *facts) { o.Disks = append(o.Disks, retained(newDisk("older", "gone"))) }), after: time.Hour, says: says("Orphaned: has another disk now")},
		"so is a restore that has been given up": {given: when(hasClient, released, onPV(naming.AnnotationReclaimPolicy, "Delete", naming.AnnotationBound, volume.Elsewhere), underRetain), after: time.Hour, says: says("Orphaned: its claim has not come back")},
	})
}

func TestAnOrderNamesOnlyTheDiskThatTheClaimHad(t *testing.T) {
	olderDisk := func(o *facts) { o.Disks = append(o.Disks, retained(newDisk("older", "gone"))) }
	savedYAML := onPV(naming.AnnotationDisk, "older/older-uid")
	for name, test := range map[string]struct {
		given edit
		disks string
	}{
		"beside an older one":             {olderDisk, "disk-b-uid"},
		"with no backend claim":           {noBackend, "disk-b-uid"},
		"the PV names the older one":      {all(olderDisk, savedYAML), ""},
		"and there is no claim to say no": {all(olderDisk, savedYAML, noBackend), ""},
		"restored since":                  {func(o *facts) { o.Disks[0].UID = "restored" }, ""},
	} {
		o := inUse()
		all(released, test.given)(&o)
		assert.Equal(t, test.disks, volume.UIDsOf(observed(o).DiskOfClaim()), name)
	}
}
