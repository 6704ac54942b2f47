package reconciler

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const surveys = "take the turn to restart; confirm that the server can be replaced; run the errand survey in pod server; note the survey"

var underWay, unpullable = corev1.ContainerState{}, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}

func ended(code int32, message string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Message: message}}
}

func ran(purpose string, state corev1.ContainerState) edit {
	return func(o *facts) {
		pod := serverpod.Errand{Purpose: purpose, Image: image.Name}.AddTo(o.Pods[0])
		name := pod.Spec.EphemeralContainers[len(pod.Spec.EphemeralContainers)-1].Name
		pod.Status.EphemeralContainerStatuses = append(pod.Status.EphemeralContainerStatuses, corev1.ContainerStatus{Name: name, State: state})
		o.Pods[0] = pod
	}
}

func surveyed(state corev1.ContainerState) edit {
	return all(ran("survey", state), ownTurn, func(o *facts) { o.server.SurveyedAt = start })
}

func found(clients string) edit { return surveyed(ended(0, "clients: "+clients+" .")) }

// open makes the volume one from before allowedClients had a default.
func open(o *facts) {
	o.Backend.Annotations[naming.AnnotationSettings] = strings.Replace(o.Backend.Annotations[naming.AnnotationSettings], `,"allowedClients":"nodes"`, "", 1)
	record, _ := volume.ReadRecord(o.Backend)
	o.Deployment = objects.Deployment(record, image)
	all(withPod, ready, recorded)(o)
}

func TestDecisionsToClose(t *testing.T) {
	const looks = "look for the pods and nodes that were kept admitted; note who was missing"
	const keeps = "keep the connected clients admitted; event ClientsKept"
	holders := func(entry string, found ...string) edit {
		return all(onBackend(naming.AnnotationAdmitted, "10.1.0.9", naming.AnnotationAdmittedPods, entry), recorded, func(o *facts) {
			o.environment.AutoRollout = false
			o.server.Holders = &step.Finding[[]string]{About: fmt.Sprint([]string{"10.1.0.9"}, strings.Fields(entry)), Value: found, At: start}
		})
	}
	const pod, node, drops = "10.1.0.9=team/uid", "10.1.0.9=b", "stop admitting 10.1.0.9; event ClientsKept"
	waits := says("ServerOutdated: ")
	decideEach(t, inUse, map[string]row{
		"a kept pod stays admitted":          {given: when(holders(pod, pod)), says: waits},
		"until it ends":                      {given: when(holders(pod)), does: drops, says: waits},
		"or another has its address":         {given: when(holders(pod, "10.1.0.9=team/other")), does: drops, says: waits},
		"a node may be missing once":         {given: when(holders(node)), says: waits},
		"but not twice":                      {given: when(holders(node), func(o *facts) { o.server.Departing = node }), does: drops, says: waits},
		"a bare address is tied to its node": {given: when(holders("", node)), does: "note whose address is admitted", says: waits},
	})
	admitting := func(clients string) edit { return all(onBackend(naming.AnnotationAdmitted, clients), recorded) }
	cannot := says("RestartRefused: is not restarted yet")
	decideEach(t, inUse, map[string]row{
		"an open volume is surveyed first":   {given: when(open, auto), does: surveys},
		"also if its class is gone":          {given: when(open, auto, func(o *facts) { o.ofVolume.Class = nil }), does: surveys},
		"or cannot be read":                  {given: when(open, auto, classSays("leaseTime", "soon")), does: surveys, says: says("SettingIgnored: are invalid")},
		"in its turn":                        {given: when(open, auto, func(o *facts) { o.ofServer.Turn.Free = false }), says: says("ServerOutdated: its turn has come"), outcome: func(o step.Outcome) bool { return o.WantsTurn }},
		"manual holds it":                    {given: when(open), says: says("ServerOutdated: do not apply yet")},
		"all needs no restart":               {given: when(open, auto, classSays("allowedClients", "all"))},
		"a narrower list needs no survey":    {given: when(auto, classSays("allowedClients", "10.0.0.0/8")), does: "take the turn to restart; " + restarts},
		"the list of nodes comes first":      {given: when(open, auto, func(o *facts) { o.ofServer.NodeList = nil }), after: 10 * time.Second, says: says("RestartRefused: nfsrwx-nodes, which is missing")},
		"a survey keeps the turn":            {given: when(open, auto, surveyed(underWay)), outcome: hasTurn(true)},
		"for a while":                        {given: when(open, auto, surveyed(underWay)), after: 30 * time.Second, says: says("ServerOutdated: has listed its clients"), outcome: hasTurn(false)},
		"nodes need nothing":                 {given: when(open, auto, found("192.0.2.1")), does: restarts},
		"any other client is kept":           {given: when(open, auto, found("192.0.2.1 198.51.100.7")), does: keeps, outcome: hasTurn(true)},
		"and then the server restarts":       {given: when(open, auto, found("192.0.2.1 198.51.100.7"), admitting("198.51.100.7")), does: looks + "; " + restarts},
		"a list that cannot be read holds":   {given: when(open, auto, admitting("backup host")), does: looks, says: says("SettingIgnored: stay as they are")},
		"an old result is not used":          {given: when(open, auto, found("")), after: 10 * time.Second, does: surveys},
		"nor one of an earlier daemon":       {given: when(open, auto, ran("survey", ended(0, "clients:  ."))), after: 5 * time.Second, does: surveys},
		"nor a list that was cut":            {given: when(open, auto, surveyed(ended(0, "clients: 192.0.2.1"))), says: cannot, outcome: hasTurn(false)},
		"a failure closes nothing":           {given: when(open, auto, surveyed(ended(1, "no"))), after: 4 * time.Second, says: cannot, outcome: hasTurn(false)},
		"and is tried again":                 {given: when(open, auto, surveyed(ended(1, "no"))), after: 5 * time.Second, does: surveys, says: cannot},
		"ever less often":                    {given: when(open, auto, surveyed(ended(1, "no")), surveyed(ended(1, "no"))), after: 14 * time.Second, says: cannot},
		"the kubelet retries a pull":         {given: when(open, auto, surveyed(unpullable)), after: time.Hour, says: says("RestartRefused: cannot pull or run")},
		"an administrator can go on without": {given: when(open, auto, surveyed(unpullable), onPod(naming.AnnotationSkipDisarm, "true")), does: restarts},
		"a server that is down stays open":   {given: when(open, auto, failing), says: says("ServerOutdated: once it is ready")},
	})
}

func TestDecisionsForAServerOfOpenEBS(t *testing.T) {
	guarded := all(open, ofOpenEBS, ran("sync", ended(0, "")))
	evictable := func(o *facts) {
		o.Pods[0].Spec.Tolerations = objects.StayOnLostNode(nil)
		o.Pods[0].Spec.Tolerations[1].TolerationSeconds = new(int64(300))
	}
	markedLost := func(o *facts) {
		o.Pods[0].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
		o.ClaimWarnings = []*corev1.Event{{Reason: naming.EventNodeLost, Message: "node a is unreachable", LastTimestamp: metav1.NewTime(start)}}
	}
	outdated := says("ServerOutdated: still runs OpenEBS's image")
	decideEach(t, inUse, map[string]row{
		"it is kept on a lost node":         {given: when(guarded, evictable), does: "keep pod server on a node that seems lost", says: outdated},
		"and made sync, even under manual":  {given: when(ofOpenEBS), does: "run the errand sync in pod server", says: outdated},
		"unless its class wants async":      {given: when(ofOpenEBS, classSays("durability", "async")), does: "run the errand guard in pod server", says: outdated},
		"once":                              {given: when(guarded), says: outdated},
		"for each start":                    {given: when(guarded, func(o *facts) { o.Pods[0].Status.ContainerStatuses[0].RestartCount++ }), does: "run the errand sync in pod server", says: outdated},
		"nothing replaces it before that":   {given: when(ofOpenEBS, auto, ran("sync", underWay)), after: time.Hour, says: outdated},
		"nor while repair is paused":        {given: when(ofOpenEBS, auto, onPV(naming.AnnotationPauseRepair, "true"), recorded), says: says("ServerOutdated: repair is paused")},
		"nor on a node in doubt":            {given: when(guarded, auto, unreachable, probed(serverpod.Accepted)), says: outdated},
		"nor on one that has just returned": {given: when(guarded, auto, markedLost), says: outdated},
		"a failure is reported":             {given: when(ofOpenEBS, auto, ran("sync", unpullable)), says: says("ServerOutdated: may lose acknowledged writes", "RestartRefused: cannot pull or run")},
		"then its locks are watched":        {given: when(guarded, auto), does: surveys},
		"even if it is to stay open":        {given: when(guarded, auto, classSays("allowedClients", "all")), does: surveys},
		"a survey holds up no other server": {given: when(guarded, auto, surveyed(underWay)), after: time.Hour, says: says("ServerOutdated: has recorded its clients"), outcome: hasTurn(false)},
		"with none it is replaced":          {given: when(guarded, auto, found("192.0.2.1")), does: restarts},
		"it takes no fast from its backend": {given: when(guarded, fencing, overdue), says: outdated},
	})
}

func TestADroppedExportsLineReturns(t *testing.T) {
	const line = "/nfsshare *(ro,root_squash)"
	for pinned, want := range map[string]string{`"pinned":{"CustomServerConfig":"claim"},`: line, "": ""} {
		o := inUse()
		o.Claim.Annotations[naming.AnnotationConfig] = "[{name: CustomServerConfig, value: '" + line + "'}]"
		o.Backend.Annotations[naming.AnnotationSettings] = "{" + pinned + o.Backend.Annotations[naming.AnnotationSettings][1:]
		_, s := parties(o)
		assert.Equal(t, want, s.Need.Wanted.ExportsLine)
	}
}

func TestDecisionsToAcceptADisk(t *testing.T) {
	root := all(onBackend(naming.AnnotationLayout, string(serverapi.LayoutRoot)), recorded)
	vouched, granted := onBackend(naming.AnnotationAcceptDisk, "disk-b"), onPod(naming.AnnotationInitialise, "c")
	decideEach(t, inUse, map[string]row{
		"a vouched disk is granted":  {given: when(root, vouched, notReady), does: "permit pod server to initialise its disk"},
		"no other":                   {given: when(root, onBackend(naming.AnnotationAcceptDisk, "older"), notReady)},
		"nor one of the data layout": {given: when(vouched, notReady)},
		"until the server serves":    {given: when(root, vouched, granted), does: "stop vouching for the disk"},
		"then the grant goes":        {given: when(root, granted), does: "withdraw the permission to initialise from pod server"},
	})
}

func TestDecisionsForAccessModes(t *testing.T) {
	modes := func(options string, modes ...corev1.PersistentVolumeAccessMode) edit {
		return all(func(o *facts) {
			o.PV.Spec.AccessModes, o.PV.Spec.MountOptions = modes, strings.Fields("lookupcache=all "+options)
		}, recorded)
	}
	const adds = "complete the mount options of PV pvc-c"
	decideEach(t, inUse, map[string]row{
		"read-only is enforced":         {given: when(modes("hard", corev1.ReadOnlyMany)), does: adds},
		"over rw":                       {given: when(modes("ro hard,rw", corev1.ReadOnlyMany)), does: adds},
		"once":                          {given: when(modes("hard ro", corev1.ReadOnlyMany))},
		"so is the lookup of new names": {given: when(func(o *facts) { o.PV.Spec.MountOptions = nil }, recorded), does: adds},
		"not beside another":            {given: when(modes("hard", corev1.ReadOnlyMany, corev1.ReadWriteMany))},
	})
}
