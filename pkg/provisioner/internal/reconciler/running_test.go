package reconciler

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

func parked(purpose volume.Purpose) edit {
	return all(noPods, onDeployment(naming.AnnotationParked, string(purpose)), func(o *facts) { *o.Deployment.Spec.Replicas = 0 })
}

func used(o *facts) { o.ofVolume.InUse = true }

func TestDecisionsToPark(t *testing.T) {
	const asks, parks = "ask the server for its clients", "park the server for idle; event Parked"
	idle := classSays("idleAfter", "10")
	answered := func(at, active time.Duration, unknown bool) edit {
		return func(o *facts) {
			o.server.Clients = servers.Clients{At: start.Add(at), Active: start.Add(active), Unknown: unknown}
		}
	}
	const due = 10 * time.Second
	decideEach(t, inUse, map[string]row{
		"pods are counted first":             {given: when(idle, func(o *facts) { o.ofVolume.UseKnown = false }), does: "count the pods of each claim"},
		"a volume with a pod runs":           {given: when(idle, used), after: time.Hour},
		"an unused one is asked":             {given: when(idle), does: asks},
		"now and then":                       {given: when(idle, answered(0, 0, false)), after: time.Second, next: time.Second},
		"and once more at the end":           {given: when(idle, answered(9*time.Second, 0, false)), after: due, does: asks},
		"then it is parked":                  {given: when(idle, answered(due, 0, false)), after: due, does: parks},
		"by the backend claim's word too":    {given: when(onBackend(naming.AnnotationIdleAfter, "10s"), recorded, answered(due, 0, false)), after: due, does: parks},
		"far from the end it is not asked":   {given: when(classSays("idleAfter", "1h")), next: 55 * time.Minute},
		"and a client puts the end off":      {given: when(classSays("idleAfter", "1h"), func(o *facts) { o.ofServer.LastClient = start.Add(time.Minute) }), after: time.Minute, next: 55 * time.Minute},
		"not with a client":                  {given: when(idle, answered(due, due, false)), after: due},
		"nor if it cannot be asked":          {given: when(idle, answered(due, due, true)), after: due, says: says("NotParked: cannot be asked")},
		"a refusal is reported":              {given: when(idle, answered(due, 0, false), failed("idle", "no node", true)), after: due, does: parks, says: says("NotParked: no node")},
		"it stays parked":                    {given: when(idle, parked(volume.Idle)), after: time.Hour},
		"until a pod comes":                  {given: when(idle, parked(volume.Idle), used), does: "wake the server; event Woken"},
		"or the setting goes":                {given: when(parked(volume.Idle)), does: "wake the server; event Woken"},
		"one started by hand loses its mark": {given: when(onDeployment(naming.AnnotationParked, "idle")), does: "wake the server; event Woken"},
	})
}

func TestDecisionsForEvictions(t *testing.T) {
	shield := classSays("autoscalerShield", "true")
	raised := onPod(naming.AnnotationShielded, "true", naming.AnnotationSafeToEvict, "false", naming.AnnotationDoNotDisrupt, "true")
	cordoned := func(o *facts) { o.ofServer.Nodes[0].Spec.Unschedulable = true }
	const hurries = "confirm that node a stays; hurry the stopping server"
	decideEach(t, inUse, map[string]row{
		"use raises the shield":             {given: when(shield, used), does: "set the shield of pod server to true"},
		"once":                              {given: when(shield, used, raised)},
		"it goes with the last pod":         {given: when(shield, raised), does: "set the shield of pod server to false"},
		"with a cordon":                     {given: when(shield, used, raised, cordoned), does: "set the shield of pod server to false"},
		"and with the setting":              {given: when(used, raised), does: "set the shield of pod server to false"},
		"a stopping server is hurried":      {given: when(podGoing), does: hurries},
		"once only":                         {given: when(podGoing, func(o *facts) { o.server.Hurry = servers.Hurry{Pod: "p", At: start} }), after: time.Second},
		"unless it had not been signalled":  {given: when(podGoing, func(o *facts) { o.server.Hurry = servers.Hurry{Pod: "p", Early: true, At: start} }), after: time.Second, does: hurries},
		"and not while its node is drained": {given: when(podGoing, cordoned)},
	})
}

func TestDecisionsToGrow(t *testing.T) {
	const showsGrowth, restarts = "update the status of PVC team/data", "park the server for resize; event Resizing"
	asks := func(o *facts) { o.Claim.Spec.Resources.Requests = size("2Gi") }
	passedOn := all(asks, func(o *facts) {
		o.Backend.Spec.Resources.Requests, o.Claim.Status.AllocatedResources = size("2Gi"), size("2Gi")
		o.Claim.Status.Conditions = []corev1.PersistentVolumeClaimCondition{{Type: corev1.PersistentVolumeClaimResizing, Status: corev1.ConditionTrue}}
	})
	backendHas := func(kind corev1.PersistentVolumeClaimConditionType, message string) edit {
		return func(o *facts) {
			o.Backend.Status.Conditions = []corev1.PersistentVolumeClaimCondition{{Type: kind, Status: corev1.ConditionTrue, Message: message}}
		}
	}
	pending, nudged := backendHas(corev1.PersistentVolumeClaimFileSystemResizePending, ""), onPod(naming.AnnotationGrowingTo, "2Gi")
	offline := backendHas(corev1.PersistentVolumeClaimControllerResizeError, "code = FailedPrecondition")
	grown := all(passedOn, func(o *facts) { o.Backend.Status.Capacity = size("2Gi") })
	decideEach(t, inUse, map[string]row{
		"the backend is asked":            {given: when(asks), does: "enlarge PVC; event Resizing; " + showsGrowth},
		"which a quota then counts":       {given: when(passedOn, func(o *facts) { o.Claim.Status.AllocatedResources = nil }), does: showsGrowth},
		"and waited for":                  {given: when(passedOn), after: 59 * time.Second},
		"but not for ever":                {given: when(passedOn), after: time.Minute, does: showsGrowth, says: says("VolumeResizeFailed: has not begun")},
		"whatever else its claim reports": {given: when(passedOn, backendHas(corev1.PersistentVolumeClaimUnused, "")), after: time.Minute, does: showsGrowth, says: says("VolumeResizeFailed: has not begun")},
		"unless it has begun":             {given: when(passedOn, backendHas(corev1.PersistentVolumeClaimResizing, "")), after: time.Hour},
		"its error is passed on":          {given: when(passedOn, backendHas(corev1.PersistentVolumeClaimControllerResizeError, "full")), does: showsGrowth, says: says("VolumeResizeFailed: full")},
		"the kubelet is nudged":           {given: when(passedOn, pending), does: "nudge the kubelet"},
		"and has its time":                {given: when(passedOn, pending, nudged), after: 44 * time.Second},
		"then the server restarts":        {given: when(passedOn, pending, nudged), after: 45 * time.Second, does: restarts},
		"once for each size":              {given: when(passedOn, pending, nudged, onDeployment(naming.AnnotationRestartedFor, "2Gi")), after: time.Hour},
		"an offline backend gets a stop":  {given: when(passedOn, offline), does: restarts},
		"which lasts":                     {given: when(passedOn, offline, parked(volume.Resize)), after: 5 * time.Minute},
		"until the filesystem is left":    {given: when(passedOn, pending, parked(volume.Resize)), does: "wake the server"},
		"or for six minutes":              {given: when(passedOn, offline, parked(volume.Resize)), after: 6 * time.Minute, does: "wake the server"},
		"or until there is no more need":  {given: when(parked(volume.Resize)), does: "wake the server"},
		"the real size goes to the PV":    {given: when(grown), does: "enlarge PV pvc-c"},
		"and then to the claim's status ": {given: when(grown, func(o *facts) { o.PV.Spec.Capacity = size("2Gi") }), does: showsGrowth + "; event VolumeResizeSuccessful"},
	})
}

const restarts = "restart the server; event ServerRestarting"

func auto(o *facts)    { o.environment.AutoRollout = true }
func ownTurn(o *facts) { o.ofServer.Turn.Own, o.ofServer.Turn.Free = true, false }

func hasTurn(want bool) func(step.Outcome) bool {
	return func(o step.Outcome) bool { return o.HasTurn == want }
}

func TestDecisionsToRollOut(t *testing.T) {
	newImage := func(o *facts) { o.environment.Image.Name = "server:2" }
	restarting := onDeployment(naming.AnnotationRestarting, "x")
	manual := all(onBackend(naming.AnnotationRollout, "manual"), recorded)
	detaching := all(notReady, func(o *facts) {
		o.Warnings = []*corev1.Event{{InvolvedObject: corev1.ObjectReference{UID: "p"}, Reason: "FailedAttachVolume", Message: "Multi-Attach error for volume"}}
	})
	undone := all(newImage, func(o *facts) {
		record, _ := volume.ReadRecord(o.Backend)
		o.Backend.Annotations[naming.AnnotationFailedRevision] = record.Revision(o.environment.Image)
	}, recorded)
	decideEach(t, inUse, map[string]row{
		"an outdated server is reported":       {given: when(newImage), says: says("ServerOutdated: To restart it"), outcome: func(o step.Outcome) bool { return o.Outdated }},
		"so are access rules that wait":        {given: when(classSays("rootSquash", "true")), says: says("ServerOutdated: do not apply yet")},
		"failover needs no restart":            {given: when(auto, classSays("failover", "fast"), recorded), outcome: func(o step.Outcome) bool { return !o.Outdated }},
		"a class that is gone changes nothing": {given: when(auto, func(o *facts) { o.ofVolume.Class = nil })},
		"nor one that cannot be read":          {given: when(auto, classSays("leaseTime", "soon")), says: says("SettingIgnored: keeps its current settings")},
		"auto restarts it":                     {given: when(newImage, auto), does: "take the turn to restart; " + restarts},
		"so does its claim":                    {given: when(newImage, func(o *facts) { o.Claim.Annotations[naming.AnnotationRollout] = "Auto" }), does: "take the turn to restart; " + restarts},
		"in its turn":                          {given: when(newImage, auto, func(o *facts) { o.ofServer.Turn.Free = false }), says: says("ServerOutdated: its turn has come"), outcome: func(o step.Outcome) bool { return o.WantsTurn }},
		"not if it is excluded":                {given: when(newImage, auto, manual), says: says("ServerOutdated: scaled to 0 or paused")},
		"nor while it may be cut off":          {given: when(newImage, auto, notReady), says: says("ServerOutdated: once it is ready")},
		"a lost reply keeps the turn":          {given: when(newImage, auto, ownTurn, failed("rollout", "EOF", false)), does: restarts, outcome: hasTurn(true)},
		"a refusal gives it up": {
			given: when(newImage, auto, ownTurn, failed("rollout", "no node", true)), after: 2 * time.Second,
			does: "take the turn to restart; " + restarts, says: says("RestartRefused: no node"), outcome: hasTurn(false),
		},
		"a new server keeps the turn": {given: when(restarting, notReady), after: 4 * time.Minute, outcome: hasTurn(true)},
		"one that never serves stops": {given: when(restarting, notReady), after: 5 * time.Minute, does: "mark the failed restart", says: says("RolloutStopped: kubectl rollout undo")},
		"one that fails, sooner":      {given: when(restarting, failing), after: 10 * time.Second, does: "mark the failed restart", says: says("RolloutStopped: no nfsd", "NotServing: no nfsd")},
		"a detach is no failure":      {given: when(restarting, detaching), after: time.Minute, outcome: hasTurn(true)},
		"unless it lasts":             {given: when(restarting, detaching), after: 2 * time.Minute, does: "mark the failed restart", says: says("RolloutStopped: Multi-Attach", "NotServing: Multi-Attach")},
		"one that was down does not":  {given: when(restarting, notReady, onDeployment(naming.AnnotationWasDown, "true")), after: time.Hour, outcome: hasTurn(false)},
		"manual lets the others on":   {given: when(restarting, notReady, manual), outcome: hasTurn(false)},
		"an undo leaves it stopped":   {given: when(auto, undone), says: says("RolloutStopped: new server failed"), outcome: func(o step.Outcome) bool { return o.RolloutStopped }},
		"what serves is recorded":     {given: when(restarting, onDeployment(naming.AnnotationSettings, `{"leaseTime":20}`)), does: "record the new settings"},
		"and the restart ends":        {given: when(restarting), does: "end the restart; event ServerRestarted"},
		"0.11's Service comes first":  {given: when(restarting, func(o *facts) { o.Service.Spec.PublishNotReadyAddresses = false }), does: "keep not-ready endpoints in Service"},
	})
}
