package reconciler

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

func csiInUse() facts {
	o := inUse()
	o.PV.Spec.NFS, o.PV.Spec.CSI = nil, &corev1.CSIPersistentVolumeSource{Driver: naming.Driver, VolumeHandle: o.PV.Name}
	recorded(&o)
	record := recordOf(o)
	o.Service.Spec.Ports, o.Deployment.Spec.Template = volume.PortsOf(volume.CSI), objects.Deployment(record, image).Spec.Template
	o.ofServer.NodeList = &corev1.ConfigMap{Data: map[string]string{serverapi.KeysFile: "key"}}
	o.Pods[0].Annotations[naming.AnnotationRevision] = record.Revision(image)
	return o
}

func TestDecisionsToConvert(t *testing.T) {
	const (
		tries   = "look for what stands in the conversion's way"
		refuses = "withdraw the order to convert; event NotConverted"
		remakes = "confirm that PVC team/data is unchanged; confirm that PVC is unchanged; create PV pvc-c; event Converted"
	)
	tried := func(trial volumes.Trial) edit {
		return func(o *facts) {
			o.volume.Trial = &step.Finding[volumes.Trial]{About: fmt.Sprint(o.Backend.ResourceVersion, o.PV != nil), Value: trial, At: start}
		}
	}
	held := func(o *facts) { o.Backend.Finalizers = append(o.Backend.Finalizers, naming.FinalizerConverting) }
	asked := onBackend(naming.AnnotationConvertTo, "csi/v")
	ordered := func(o *facts) { asked(o); held(o) }
	deleted := func(o *facts) { o.Backend.DeletionTimestamp = &metav1.Time{Time: start} }
	going := func(finalizer string) edit {
		return func(o *facts) {
			o.PV.DeletionTimestamp, o.PV.Finalizers = &metav1.Time{Time: start}, []string{finalizer}
		}
	}
	decideEach(t, inUse, map[string]row{
		"first the backend claim is held":             {given: when(asked), does: "hold PVC for the conversion"},
		"so that its record outlasts a delete":        {given: when(held, noPV, deleted), does: remakes},
		"until there is a PV again":                   {given: when(held), does: "confirm that PV pvc-c is unchanged; end the hold on PVC"},
		"then the PV is deleted":                      {given: when(ordered, tried(volumes.Trial{})), does: "confirm that PVC is unchanged; delete PV pvc-c to convert it"},
		"after a trial":                               {given: when(ordered), does: tries},
		"which must be fresh":                         {given: when(ordered, tried(volumes.Trial{})), after: 3 * time.Second, does: tries},
		"a pod on a node without the plugin stops it": {given: when(ordered, tried(volumes.Trial{Users: []volume.User{{Node: "b"}}})), does: refuses},
		"so does a server that cannot restart":        {given: when(ordered, tried(volumes.Trial{NoRestart: "denied"})), does: refuses},
		"and a PV that would be rejected":             {given: when(ordered, tried(volumes.Trial{NoPV: "denied"})), does: refuses},
		"the trial is repeated once the PV has gone":  {given: when(ordered, tried(volumes.Trial{}), noPV), does: tries + "; " + remakes},
		"then it loses its finalizers":                {given: when(ordered, going(naming.LibraryFinalizer)), does: "remove the finalizers of PV pvc-c"},
		"then the record changes":                     {given: when(ordered, noPV, tried(volumes.Trial{})), does: "record the new kind; event Converted; " + remakes},
		"a stranger's finalizer stays":                {given: when(ordered, going("example.com/x")), after: conversionPatience, says: says("NotConverted: example.com/x")},
		"a backup carries no order":                   {given: when(onBackend(naming.AnnotationConvertTo, "csi/earlier")), does: refuses},
		"nor does an unknown kind count":              {given: when(onBackend(naming.AnnotationConvertTo, "smb/v")), does: refuses},
		"a failed rollout stops it":                   {given: when(ordered, func(o *facts) { o.ofServer.Turn.Halted = true }), after: conversionPatience, does: refuses},
		"a pause stops it":                            {given: when(ordered, onPV(naming.AnnotationPauseRepair, "true"), recorded), after: conversionPatience, does: refuses},
		"an edit is recorded first": {
			given: when(ordered, func(o *facts) { o.PV.Spec.MountOptions = append(o.PV.Spec.MountOptions, "noatime") }), does: "record format, phase and settings on PVC",
		},
		"and the disk is protected": {given: when(ordered, func(o *facts) { o.Disks[0].Spec.PersistentVolumeReclaimPolicy = "Delete" }), does: "set its disk, disk-b, to Retain"},
	})
}

func TestDecisionsAfterAConversion(t *testing.T) {
	ofKind := func(kind volume.Kind) edit {
		return func(o *facts) {
			record := recordOf(*o)
			record.Terms = record.Terms.OfKind(kind, server, true)
			o.PV.Spec.PersistentVolumeSource = objects.PersistentVolume(record, o.Size()).Spec.PersistentVolumeSource
			recorded(o)
		}
	}
	toCSI := all(ofKind(volume.CSI), func(o *facts) { o.Service.Spec.Ports = volume.PortsOf(volume.CSI) })
	decideEach(t, inUse, map[string]row{
		"new ports are no repair":                           {given: when(ofKind(volume.CSI)), after: time.Second, does: "mend the selector and port of Service", says: says("ServerOutdated: once it is ready")},
		"it is surveyed, even under manual and out of turn": {given: when(toCSI, func(o *facts) { o.ofServer.Turn.Free = false }), does: surveys, outcome: hasTurn(true)},
		"a node that has mounted by hand is kept":           {given: when(toCSI, found("192.0.2.1")), does: "keep the connected clients admitted; event ClientsKept"},
		"and then the server restarts":                      {given: when(toCSI, found("")), does: restarts},
		"it keeps its turn until then":                      {given: when(toCSI, notReady, func(o *facts) { o.ofServer.Turn.Own = true }), says: says("ServerOutdated: "), outcome: hasTurn(true)},
		"a parked server changes at once":                   {given: when(toCSI, classSays("idleAfter", "1h"), parked(volume.Idle)), does: restarts},
		"an undo says how to go back": {given: when(toCSI, func(o *facts) {
			o.Backend.Annotations[naming.AnnotationFailedRevision] = recordOf(*o).Revision(image)
		}, recorded), says: says("RolloutStopped: convert team/data --to nfs")},
	})
	decideEach(t, csiInUse, map[string]row{"the way back needs no survey": {given: when(ofKind(volume.NFS)), does: restarts}})
}

func TestDecisionsForCSIVolumes(t *testing.T) {
	const (
		follows = "record format, phase and settings on PVC; record format, address and settings on the PV"
		forgets = "forget the pods that could not end"
	)
	moved := func(o *facts) { o.Service.Spec.ClusterIP = "10.0.0.8" }
	listed := onPV(naming.AnnotationEndingPods, "uid")
	ending := func(uids ...string) edit {
		return func(o *facts) { o.volume.Ending = &step.Finding[[]string]{Value: uids, At: start.Add(time.Minute)} }
	}
	down := says("NotServing: ")
	decideEach(t, csiInUse, map[string]row{
		"a pod that cannot end is listed":              {given: when(failing, ending("uid")), after: 30 * time.Second, does: "list on the PV the pods that cannot end", says: down},
		"only once":                                    {given: when(failing, listed, ending("uid")), after: 30 * time.Second, says: down},
		"and stays listed when it is deleted by force": {given: when(failing, listed, ending()), after: 30 * time.Second, says: down},
		"one that serves is left alone":                {after: time.Minute},
		"a missing key is reported":                    {given: when(func(o *facts) { o.ofServer.NodeList.Data = nil }), after: keyPatience, says: says("RepairBlocked: Secret nfsrwx-node-key")},
		"its Service returns to its address":           {given: when(moved, addressFree), after: time.Second, does: "keep the Service's edits; delete Service"},
		"unless that cannot be had":                    {given: when(moved, func(o *facts) { o.server.LostAddress = address }), does: follows},
		"or is an older volume's":                      {given: when(rival(-time.Hour), moved), does: follows},
		"a restart costs no list of pods":              {given: when(notReady), after: 29 * time.Second},
		"a longer outage does":                         {given: when(notReady), after: 30 * time.Second, does: "look for pods that cannot end"},
		"the list goes once the volume serves":         {given: when(listed), does: forgets},
		"or is parked":                                 {given: when(listed, classSays("idleAfter", "1h"), parked(volume.Idle)), does: forgets},
	})
}

func TestARestoredVolumeKeepsItsKind(t *testing.T) {
	for kind, o := range map[volume.Kind]facts{volume.CSI: csiInUse(), volume.NFS: inUse()} {
		o.environment.NodePlugin = kind == volume.NFS
		v, _ := parties(o)
		terms, err := v.TermsFor(newClaim("restored"))
		require.NoError(t, err)
		assert.Equal(t, kind, terms.Kind())
	}
}
