package servers

import (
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
)

func csiInUse() observed {
	o := inUse()
	o.PV.Spec.NFS, o.PV.Spec.CSI = nil, &corev1.CSIPersistentVolumeSource{Driver: naming.Driver, VolumeHandle: o.PV.Name}
	recorded(&o)
	record := newPass(o, start).record
	o.Service.Spec.Ports, o.Deployment.Spec.Template = volume.PortsOf(volume.CSI), objects.Deployment(record, image).Spec.Template
	o.nodeList = &corev1.ConfigMap{Data: map[string]string{serverapi.KeysFile: "key"}}
	o.Pods[0].Annotations[naming.AnnotationRevision] = record.Revision(image)
	return o
}

func TestDecisionsToConvert(t *testing.T) {
	const (
		refuses = "withdraw the order to convert; event NotConverted"
		remakes = "confirm that PVC team/data is unchanged; confirm that PVC is unchanged; create PV pvc-c; event Converted"
	)
	held := func(o *observed) { o.Backend.Finalizers = append(o.Backend.Finalizers, naming.FinalizerConverting) }
	asked := onBackend(naming.AnnotationConvertTo, "csi/v")
	ordered := func(o *observed) { asked(o); held(o) }
	deleted := func(o *observed) { o.Backend.DeletionTimestamp = &metav1.Time{Time: start} }
	going := func(finalizer string) edit {
		return func(o *observed) {
			o.PV.DeletionTimestamp, o.PV.Finalizers = &metav1.Time{Time: start}, []string{finalizer}
		}
	}
	decideEach(t, inUse, map[string]row{
		"first the backend claim is held":      {given: when(asked), does: "hold PVC for the conversion"},
		"so that its record outlasts a delete": {given: when(held, noPV, deleted), does: remakes},
		"until there is a PV again":            {given: when(held), does: "confirm that PV pvc-c is unchanged; end the hold on PVC"},
		"then the PV is deleted":               {given: when(ordered), does: "if no pod is in the way, delete the PV"},
		"then it loses its finalizers":         {given: when(ordered, going(naming.LibraryFinalizer)), does: "remove the finalizers of PV pvc-c"},
		"then the record changes":              {given: when(ordered, noPV), does: "if no pod is in the way, record the new kind; " + remakes},
		"a stranger's finalizer stays":         {given: when(ordered, going("example.com/x")), after: conversionPatience, says: says("NotConverted: example.com/x")},
		"a backup carries no order":            {given: when(onBackend(naming.AnnotationConvertTo, "csi/earlier")), does: refuses},
		"nor does an unknown kind count":       {given: when(onBackend(naming.AnnotationConvertTo, "smb/v")), does: refuses},
		"a failed rollout stops it":            {given: when(ordered, func(o *observed) { o.rolloutHalted = true }), after: conversionPatience, does: refuses},
		"a pause stops it":                     {given: when(ordered, onPV(naming.AnnotationPauseRepair, "true"), recorded), after: conversionPatience, does: refuses},
		"an edit is recorded first": {
			given: when(ordered, func(o *observed) { o.PV.Spec.MountOptions = append(o.PV.Spec.MountOptions, "noatime") }), does: "record format, phase and settings on PVC",
		},
		"and the disk is protected": {given: when(ordered, func(o *observed) { o.Disks[0].Spec.PersistentVolumeReclaimPolicy = "Delete" }), does: "set its disk, disk-b, to Retain"},
	})
}

func TestDecisionsAfterAConversion(t *testing.T) {
	ofKind := func(kind volume.Kind) edit {
		return func(o *observed) {
			record := newPass(*o, start).converted(kind)
			o.PV.Spec.PersistentVolumeSource = objects.PersistentVolume(record, o.Size()).Spec.PersistentVolumeSource
			recorded(o)
		}
	}
	toCSI := all(ofKind(volume.CSI), func(o *observed) { o.Service.Spec.Ports = volume.PortsOf(volume.CSI) })
	decideEach(t, inUse, map[string]row{
		"new ports are no repair":                           {given: when(ofKind(volume.CSI)), after: time.Second, does: "mend the selector and port of Service", says: says("ServerOutdated: once it is ready")},
		"it is surveyed, even under manual and out of turn": {given: when(toCSI, func(o *observed) { o.freeTurn = false }), does: surveys, outcome: hasTurn(true)},
		"a node that has mounted by hand is kept":           {given: when(toCSI, found("192.0.2.1")), does: "keep the connected clients admitted; event ClientsKept"},
		"and then the server restarts":                      {given: when(toCSI, found("")), does: restarts},
		"it keeps its turn until then":                      {given: when(toCSI, notReady, func(o *observed) { o.ownTurn = true }), says: says("ServerOutdated: "), outcome: hasTurn(true)},
		"a parked server changes at once":                   {given: when(toCSI, classSays("idleAfter", "1h"), parked(volume.Idle)), does: restarts},
		"an undo says how to go back": {given: when(toCSI, func(o *observed) {
			o.Backend.Annotations[naming.AnnotationFailedRevision] = newPass(*o, start).record.Revision(image)
		}, recorded), says: says("RolloutStopped: convert team/data --to nfs")},
	})
	decideEach(t, csiInUse, map[string]row{"the way back needs no survey": {given: when(ofKind(volume.NFS)), does: restarts}})
}

func TestDecisionsForCSIVolumes(t *testing.T) {
	const (
		follows = "record format, phase and settings on PVC; record format, address and settings on the PV"
		forgets = "forget the pods that could not end"
	)
	moved := func(o *observed) { o.Service.Spec.ClusterIP = "10.0.0.8" }
	listed := onPV(naming.AnnotationEndingPods, "uid")
	decideEach(t, csiInUse, map[string]row{
		"one that serves is left alone":        {after: time.Minute},
		"a missing key is reported":            {given: when(func(o *observed) { o.nodeList.Data = nil }), after: keyPatience, says: says("RepairBlocked: Secret nfsrwx-node-key")},
		"its Service returns to its address":   {given: when(moved), after: time.Second, does: "confirm that the address " + address + " is free; keep the Service's edits; delete Service"},
		"unless that cannot be had":            {given: when(moved, func(o *observed) { o.lostAddress = address }), does: follows},
		"or is an older volume's":              {given: when(rival(-time.Hour), moved), does: follows},
		"a restart costs no list of pods":      {given: when(notReady), after: 29 * time.Second},
		"a longer outage does":                 {given: when(notReady), after: 30 * time.Second, does: "look for pods that cannot end"},
		"the list goes once the volume serves": {given: when(listed), does: forgets},
		"or is parked":                         {given: when(listed, classSays("idleAfter", "1h"), parked(volume.Idle)), does: forgets},
	})
}

func TestARestoredVolumeKeepsItsKind(t *testing.T) {
	for kind, o := range map[volume.Kind]observed{volume.CSI: csiInUse(), volume.NFS: inUse()} {
		o.environment.NodePlugin = kind == volume.NFS
		terms, err := newPass(o, start).termsFor(newClaim("restored"))
		require.NoError(t, err)
		assert.Equal(t, kind, terms.Kind())
	}
}
