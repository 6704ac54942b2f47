package reconciler

import (
	"cmp"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

func remakes(kind string) string {
	return "confirm that PV pvc-c is unchanged; create " + kind + "; event Repaired"
}

// rival is another volume's PV at the Service's address, made some time after this one.
func rival(later time.Duration) edit {
	return func(o *facts) {
		pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "rival", CreationTimestamp: metav1.NewTime(start.Add(later))}}
		pv.Status.Phase = corev1.VolumeBound
		pv.Spec.NFS = &corev1.NFSVolumeSource{Server: cmp.Or(volume.AddressOf(o.Service), address)}
		o.ofServer.Rivals = append(o.ofServer.Rivals, pv)
	}
}

func TestDecisionsToRepair(t *testing.T) {
	const (
		replaces = "keep the Service's edits; delete Service"
		mends    = "mend the selector and port of Service; event Repaired"
		settled  = time.Second
	)
	moved := func(o *facts) { o.Service.Spec.ClusterIP = "10.0.0.8" }
	paused := all(onPV(naming.AnnotationPauseRepair, "Yes"), recorded)
	blank := func(o *facts) {
		o.Backend.Spec.VolumeName, o.Disks = "blank", append(o.Disks, newDisk("blank", "b"))
	}
	byName := all(func(o *facts) { o.PV.Spec.NFS.Server = "name.svc" }, recorded)
	decideEach(t, inUse, map[string]row{
		"damage settles first":                 {given: when(noDeployment), next: settled},
		"but not at start-up":                  {given: when(noDeployment, func(o *facts) { o.upgrading = true }), does: remakes("Deployment")},
		"with no claim it waits longer":        {given: when(released, underRetain, noDeployment), after: 29 * time.Second},
		"and is then mended":                   {given: when(released, underRetain, noDeployment), after: 30 * time.Second, does: remakes("Deployment")},
		"a pause stops it, and the claim asks": {given: when(paused, noService), after: 10 * time.Second, says: says("NotServing: is missing")},
		"a repair that fails is reported":      {given: when(noDeployment, failed("deployment", "denied", false)), after: 2 * time.Second, does: remakes("Deployment"), says: says("RepairBlocked: denied")},
		"a server that fails is reported":      {given: when(failing), after: 10 * time.Second, says: says("NotServing: no nfsd")},
		"and one that was scaled to 0":         {given: when(noPods, func(o *facts) { *o.Deployment.Spec.Replicas = 0 }), after: 10 * time.Second, says: says("NotServing: scaled to 0")},

		"a Deployment's label returns": {given: when(func(o *facts) { o.Deployment.Labels = nil }), after: settled, does: "label Deployment"},
		"a stranger's Deployment stays": {
			given: when(func(o *facts) { o.Deployment.Labels, o.Deployment.Spec.Selector = nil, nil }), after: settled, says: says("RepairBlocked: is left alone"),
		},
		"0.11's limits are not dropped": {
			given: when(onBackend(naming.AnnotationSettings, `{"legacyLimits":["READ_ONLY"]}`), recorded, noDeployment), after: settled, says: says("RepairBlocked: limited access with READ_ONLY"),
		},
		"a root layout needs its own disk": {
			given: when(onBackend(naming.AnnotationLayout, "root"), recorded, blank, noDeployment), after: settled, says: says("RepairBlocked: not bound to the volume's disk", "RepairBlocked: the volume's own disk"),
		},
		"a pod without its label is stopped": {given: when(func(o *facts) { o.Pods[0].Labels = nil }), does: "stop pod server; event Repaired"},
		"a late permission is withdrawn":     {given: when(onPod(naming.AnnotationInitialise, "c")), does: "withdraw the permission to initialise from pod server"},

		"a Service returns to its address":      {given: when(addressFree, noService), after: settled, does: remakes("Service")},
		"unless an older PV names it too":       {given: when(noService, rival(-time.Hour)), after: settled, says: says("RepairBlocked: that of PV rival")},
		"nor does a released one":               {given: when(addressFree, noService, rival(-time.Hour), func(o *facts) { o.ofServer.Rivals[0].Status.Phase = corev1.VolumeReleased }), after: settled, does: remakes("Service")},
		"an address that is shared is reported": {given: when(rival(-time.Hour)), says: says("RepairBlocked: that of PV rival")},
		"and given up with the PV":              {given: when(rival(-time.Hour), noPV), does: replaces + "; wait before the next address"},
		"an address that was lost is forgotten": {given: when(addressFree, byName, noService, func(o *facts) { o.server.LostAddress = "192.0.2.7" }), after: settled, does: remakes("Service")},
		"a write that stays stale is reported": {
			given: when(noDeployment, func(o *facts) {
				o.steps.Failures = map[string]step.Failure{"deployment": {Message: "exists", Stale: true, Since: start}}
			}),
			after: 10 * time.Second, does: remakes("Deployment"), says: says("RepairBlocked: exists", "NotServing: is missing"),
		},
		"a newer one does not count":           {given: when(addressFree, noService, rival(time.Hour)), after: settled, does: remakes("Service")},
		"one at another address is replaced":   {given: when(addressFree, moved), after: settled, does: replaces},
		"at once if that is another volume's":  {given: when(moved, rival(time.Hour), paused), does: replaces + "; wait before the next address"},
		"so is an ExternalName":                {given: when(func(o *facts) { o.Service.Spec.ClusterIP = "" }), after: settled, does: replaces},
		"its selector is mended":               {given: when(func(o *facts) { o.Service.Spec.Selector["other"] = "x" }), after: settled, does: mends},
		"and its port":                         {given: when(func(o *facts) { o.Service.Spec.Ports[0].TargetPort.IntVal = 80 }), after: settled, does: mends},
		"and its label":                        {given: when(func(o *facts) { o.Service.Labels = nil }), after: settled, does: "label Service"},
		"a NodePort stays":                     {given: when(func(o *facts) { o.Service.Spec.Type = corev1.ServiceTypeNodePort }), after: time.Hour},
		"a PV with a name follows its Service": {given: when(byName, moved), does: "record format, phase and settings on PVC; record format, address and settings on the PV"},

		"a disk goes back to Retain": {given: when(func(o *facts) { o.Disks[0].Spec.PersistentVolumeReclaimPolicy = "Delete" }), does: "set its disk, disk-b, to Retain"},
		"and until then its pod stays": {
			given: when(backendGoing, func(o *facts) { o.Disks[0], o.Pods[0].Labels = newDisk("disk-b", "b"), nil }), does: "set its disk, disk-b, to Retain",
		},
		"a backend claim's pod is stopped":   {given: when(backendGoing), after: settled, does: "confirm that PV disk-b is unchanged; stop pod server"},
		"not while a finalizer would hold":   {given: when(backendGoing, func(o *facts) { o.Backend.Finalizers = []string{"example.com/x"} }), after: settled, says: says("RepairBlocked: example.com/x")},
		"nor if the disk is going too":       {given: when(backendGoing, func(o *facts) { o.Disks[0].DeletionTimestamp = &metav1.Time{} }), after: settled, says: says("RepairBlocked: Copy the data out")},
		"the claim is made again":            {given: when(noBackend), after: settled, does: remakes("PVC")},
		"and given its disk":                 {given: when(func(o *facts) { o.Disks[0].Spec.ClaimRef.UID = "old" }), after: settled, does: "confirm that PVC is unchanged; bind disk disk-b to PVC"},
		"a disk that is gone stays so":       {given: when(noBackend, func(o *facts) { o.Disks = nil }), after: settled, says: says("RepairBlocked: never puts an empty one")},
		"an older one is not used unasked":   {given: when(noBackend, func(o *facts) { o.Disks[0] = retained(newDisk("older", "gone")) }), after: settled, says: says("RepairBlocked: Earlier it had the disks older")},
		"a blank disk is not taken":          {given: when(blank), after: settled, says: says("RepairBlocked: not bound to the volume's disk, disk-b")},
		"not even as its claim is deleted":   {given: when(blank, backendGoing, func(o *facts) { retained(o.Disks[1]) })},
		"a backend claim's labels return":    {given: when(func(o *facts) { o.Backend.Labels = nil }), does: "record format, phase and settings on PVC"},
		"and its record, from the PV's copy": {given: when(func(o *facts) { o.Backend.Labels, o.Backend.Annotations = nil, nil }), does: "record format, phase and settings on PVC"},
	})
}

func TestDecisionsToRecord(t *testing.T) {
	const onBoth = "record format, phase and settings on PVC; record format, address and settings on the PV"
	const witnesses = "confirm that PVC team/data exists; note on the PV that it is bound"
	unadopted := all(ofOpenEBS, func(o *facts) {
		o.Backend.Annotations, o.PV.Annotations, o.Service.Labels, o.Disks[0] = nil, map[string]string{}, nil, newDisk("disk-b", "b")
	})
	decideEach(t, inUse, map[string]row{
		"a binding is confirmed and noted": {given: when(onPV(naming.AnnotationBound, "")), does: witnesses},
		"our own PV needs no confirming":   {given: when(onPV(naming.AnnotationBound, ""), func(o *facts) { o.volume.Saved = "v" }), does: "note on the PV that it is bound"},
		"so is a disk that was restored":   {given: when(func(o *facts) { o.Disks[0].UID = "restored" }), does: witnesses},
		"a claim gets its key":             {given: when(func(o *facts) { o.Claim.Annotations = nil }), does: "give PVC team/data its restore token"},
		"a PV's edits reach the record":    {given: when(func(o *facts) { o.PV.Spec.MountOptions = append(o.PV.Spec.MountOptions, "noatime") }), does: "record format, phase and settings on PVC"},
		"a backend claim's reach the PV":   {given: when(onBackend("example.com/backup", "no")), does: "record format, address and settings on the PV"},
		"the backend claim's copy wins":    {given: when(onPV(naming.AnnotationSettings, `{"leaseTime":99}`)), does: "record format, address and settings on the PV"},
		"format 1 is migrated":             {given: when(onPV(naming.AnnotationFormat, "1"), onBackend(naming.AnnotationFormat, "1", naming.AnnotationPhase, "")), does: onBoth},
		"a later format is left alone":     {given: when(onPV(naming.AnnotationFormat, "9"), noService), after: time.Hour, says: says("NotAdopted: has format")},
		"0.11's volume is adopted": {
			given: when(unadopted, func(o *facts) { o.upgrading = true }),
			does:  "set its disk, disk-b, to Retain; record format, phase and settings on PVC; label Service; run the errand sync in pod server; " + witnesses + "; record format, address and settings on the PV",
			says:  says("ServerOutdated: still runs OpenEBS's image"),
		},
		"unless its settings are unknown": {
			given: when(unadopted, noDeployment), after: 2 * time.Second, does: "set its disk, disk-b, to Retain; " + witnesses, says: says("NotAdopted: this volume's Deployment"),
		},
	})
}
