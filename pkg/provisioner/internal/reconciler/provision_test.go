package reconciler

import (
	"strings"
	"testing"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

func TestDecisionsForANewVolume(t *testing.T) {
	const handsOver = "try PV pvc-c; set its disk, disk-b, to Retain; hand over PVC; count the volume"
	granted := onPod(naming.AnnotationInitialise, "c")
	waitsForConsumer := func(o *facts) {
		o.volume.Request.BackendClass.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
	}
	onNodes := func(key string) edit {
		return func(o *facts) {
			o.volume.Request.Record.Settings.NodeRules = []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpExists}}
		}
	}
	backendFails := func(o *facts) {
		o.Warnings = []*corev1.Event{{InvolvedObject: corev1.ObjectReference{UID: "b"}, Message: "the pool is full"}}
	}
	peerMoves := func(askedAfter time.Duration) edit {
		return func(o *facts) {
			o.ofVolume.LastPeer = volumes.Advance{At: start.Add(50 * time.Second), AskedAt: start.Add(askedAfter)}
		}
	}
	isReady := func(o step.Outcome) bool { return o.Ready != nil }
	decideEach(t, asked, map[string]row{
		"the backend claim comes first":            {does: "create PVC"},
		"a copy's is marked as it is made":         {given: when(func(o *facts) { o.volume.Request.Source = &corev1.TypedLocalObjectReference{} }), does: "create PVC as a copy"},
		"no server comes before its disk":          {given: when(withBackend)},
		"unless the disk waits for a pod":          {given: when(waitsForConsumer, withBackend), does: "create Service"},
		"then the Service":                         {given: when(withBackend, withDisk), does: "create Service"},
		"then the Deployment":                      {given: when(withBackend, withDisk, withService), does: "create Deployment"},
		"its pod may initialise the disk":          {given: when(starting), does: "permit pod server to initialise its disk"},
		"once":                                     {given: when(starting, granted)},
		"a server that serves is handed over":      {given: when(serving), does: handsOver},
		"without its permission":                   {given: when(serving, granted), does: strings.Replace(handsOver, "; set", "; withdraw the permission to initialise from pod server; set", 1)},
		"then the library gets the PV":             {given: when(serving, handedOver), outcome: isReady},
		"but only once":                            {given: when(serving, handedOver, func(o *facts) { o.volume.ReturnedAt = start }), outcome: func(o step.Outcome) bool { return !isReady(o) }},
		"unless the PV never shows":                {given: when(serving, handedOver, func(o *facts) { o.volume.ReturnedAt = start }), after: time.Minute, outcome: isReady},
		"and only while it serves":                 {given: when(starting, handedOver), outcome: func(o step.Outcome) bool { return !isReady(o) }},
		"a PV that cannot be saved is reported":    {given: when(serving, handedOver, func(o *facts) { o.volume.SaveErr = errors.New("denied") }), after: 2 * time.Second, says: says("ProvisioningFailed: cannot be saved: denied")},
		"the library is reminded of a claim":       {given: when(withBackend, func(o *facts) { o.volume.Request = nil }), does: "remind the library of the claim"},
		"settings passed on unread are tried":      {given: when(func(o *facts) { o.volume.Request.Record.Settings.Affinity = &corev1.Affinity{} }), does: "check Deployment; create PVC"},
		"a stranger's object is left alone":        {given: when(func(o *facts) { o.Backend = newClaim("x") }), after: 2 * time.Second, says: says("ProvisioningFailed: was not made for this claim")},
		"an obstacle is not told at once":          {given: when(refused), next: 2 * time.Second},
		"but when it lasts":                        {given: when(refused), after: 2 * time.Second, says: says("ProvisioningFailed: no Block")},
		"so is an action that fails":               {given: when(failed("disk", "exceeded quota", false)), after: 2 * time.Second, does: "create PVC", says: says("ProvisioningFailed: exceeded quota")},
		"a setting that is ignored is told":        {given: when(withBackend, func(o *facts) { o.volume.Request.Ignored = []string{"unknown name"} }), says: says("SettingIgnored: unknown name")},
		"a backend's one failure is not":           {given: when(withBackend, backendFails), after: 6 * time.Second},
		"its lasting failure is":                   {given: when(withBackend, backendFails), after: 7 * time.Second, says: says("ProvisioningFailed: the pool is full")},
		"no node suits":                            {given: when(onNodes("absent")), after: 2 * time.Second, says: says("ProvisioningFailed: No matching nodes")},
		"a backend that fails at a node moves on":  {given: when(onNodes(corev1.LabelHostname), withBackend, backendFails), after: 30 * time.Second, does: ordersDiscard + "; try the next node"},
		"a disk that does not come times out":      {given: when(withBackend), after: time.Minute, does: "event ProvisioningFailed; count the delay"},
		"a slow start is no warning":               {given: when(starting, granted), after: time.Minute, does: "event ProvisioningSlow; count the delay"},
		"a claim in a queue that moves is not":     {given: when(withBackend, peerMoves(time.Second)), after: time.Minute, next: 50 * time.Second},
		"unless much later ones overtake it":       {given: when(withBackend, peerMoves(time.Minute)), after: time.Minute, does: "event ProvisioningFailed; count the delay"},
		"Kubernetes' back-off is cut short":        {given: when(starting, granted, failing), after: 35 * time.Second, does: "restart the server", says: says("ProvisioningFailed: no nfsd")},
		"a mended setting replaces the Deployment": {given: when(serving, func(o *facts) { o.volume.Request.Record.Settings.LeaseSeconds++ }), does: "delete Deployment"},
		"another backend class replaces the disk":  {given: when(serving, func(o *facts) { o.volume.Request.Record.Settings.BackendClass = "other" }), does: ordersDiscard},
		"a disk made by hand needs the UID noted":  {given: when(withBackend, withDisk, byHand, withService, withDeployment), does: "confirm that PVC team/data is unchanged; record the phase on PVC"},
		"format 1's mark becomes the phase":        {given: when(withBackend, onBackend(naming.AnnotationPhase, "", "nfsrwx.io/provisional", "x")), does: "record the phase on PVC"},
		"another volume's address gets no server":  {given: when(withBackend, withDisk, withService, rival(-time.Hour)), does: "keep the Service's edits; delete Service; wait before the next address"},
		"and the next try waits": {
			given: when(withBackend, withDisk, func(o *facts) { o.server.Yielded = start }), after: 2 * time.Second, says: says("ProvisioningFailed: the address of another volume"),
		},
		"a claim on a lost node is told, and not handed over": {given: when(serving, unreachable, probed(serverpod.Silent)), says: says("NodeLost: may still be writing")},
	})
}

func refused(o *facts) {
	o.volume.Request.Obstacle = volume.State{Reason: volume.Refused, Message: "no Block"}
}

func byHand(o *facts) {
	o.Disks, o.Backend.Spec.VolumeName = []*corev1.PersistentVolume{newDisk("by-hand", "b")}, "by-hand"
	o.Disks[0].Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
}
