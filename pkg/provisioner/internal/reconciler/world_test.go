package reconciler

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

var (
	start  = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	server = naming.Server("servers", "pvc-c")
	image  = settings.Image{Name: "server:1"}
)

const address = "10.0.0.7"

// The waits that the steps must keep.
const (
	conversionPatience = 10 * time.Second
	unmountAllowance   = 15 * time.Second
	gatingPatience     = 30 * time.Second
	unclaimedPatience  = 30 * time.Second
	keyPatience        = time.Minute
	cleanUpTime        = 90 * time.Second
	pluginPatience     = 10 * time.Minute
	reconvertInterval  = 30 * time.Minute
	youngAge           = time.Hour
)

// edit changes the facts.
type edit func(*facts)

// row is one decision: these objects, after this time, get these actions and these events.
type row struct {
	given []edit
	// after is how long the objects have been as they are.
	after time.Duration
	// does lists the actions of every step that wants any, parted by "; ". The server's name is left out.
	does string
	// says has a "Reason: part of the message" for each event.
	says []string
	// next, if set, is how soon the server is looked at again.
	next time.Duration
	// outcome, if set, checks what the rest of the daemon learns.
	outcome func(step.Outcome) bool
}

func when(edits ...edit) []edit { return edits }

func says(events ...string) []string { return events }

func all(edits ...edit) edit {
	return func(o *facts) {
		for _, edit := range edits {
			edit(o)
		}
	}
}

func decideEach(t *testing.T, base func() facts, rows map[string]row) {
	t.Helper()
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			o := base()
			all(r.given...)(&o)
			o = observed(o)
			o.ServerObjects = o.WithoutStrangers()
			before, _ := json.Marshal(o.Objects)
			// A condition can begin only once another has lasted, so the time passes in steps.
			d := decide(o, start)
			for passed := time.Second; passed <= r.after; passed += time.Second {
				o.steps.Began = d.round.Holding
				if o.server.Probe.Pod != "" {
					o.server.Probe.At = start.Add(passed)
				}
				d = decide(o, start.Add(passed))
			}
			after, _ := json.Marshal(o.Objects)
			require.JSONEq(t, string(before), string(after), "a decision must not change the cache's objects")

			assert.Equal(t, r.does, actionsOf(d))
			require.Len(t, d.Notices, len(r.says), "%v", messagesOf(d))
			for i, said := range r.says {
				reason, part, _ := strings.Cut(said, ": ")
				assert.Equal(t, reason, d.Notices[i].Reason)
				assert.Contains(t, d.Notices[i].Message, part)
			}
			if r.next != 0 {
				assert.Equal(t, r.next, d.round.Next)
			}
			if r.outcome != nil {
				assert.True(t, r.outcome(d.Outcome), "%+v", d.Outcome)
			}
		})
	}
}

// actionsOf leaves out the state, which nearly every fault changes, and which has tests of its own.
func actionsOf(d decision) string {
	var does []string
	for _, w := range d.Work {
		for _, action := range w.Actions {
			if w.Step != volumes.StateStep {
				does = append(does, strings.ReplaceAll(action.What, " "+server.String(), ""))
			}
		}
	}
	return strings.Join(does, "; ")
}

func messagesOf(d decision) (messages []string) {
	for _, n := range d.Notices {
		messages = append(messages, n.Reason+": "+n.Message)
	}
	return messages
}

func size(text string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(text)}
}

func newClaim(uid types.UID) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "data", UID: uid, Annotations: map[string]string{}, Labels: map[string]string{}},
		Spec:       corev1.PersistentVolumeClaimSpec{StorageClassName: new("shared"), Resources: corev1.VolumeResourceRequirements{Requests: size("1Gi")}},
		Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending},
	}
}

func newDisk(name string, holder types.UID) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name + "-uid"), Annotations: map[string]string{}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size("1Gi"), PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef: &corev1.ObjectReference{Namespace: server.Namespace, Name: server.Name, UID: holder},
		},
	}
}

func retained(disk *corev1.PersistentVolume) *corev1.PersistentVolume {
	disk.Annotations[naming.AnnotationDiskOf], disk.Annotations[naming.AnnotationReclaimPolicy] = server.String(), "Delete"
	disk.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	disk.Annotations[naming.AnnotationOwner], disk.Labels = volume.OwnerOf(disk, "here"), map[string]string{naming.LabelReclaimPolicy: "Delete"}
	return disk
}

func newNode(name string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}}
}

// asked is a claim that the library has asked for, and nothing else.
func asked() facts {
	claim := newClaim("c")
	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "shared"}, Provisioner: naming.Provisioner,
		ReclaimPolicy: new(corev1.PersistentVolumeReclaimDelete), Parameters: map[string]string{"backendStorageClass": "disk"},
	}
	o := facts{
		Objects: volume.Objects{ServerObjects: volume.ServerObjects{Server: server}, Volume: "pvc-c", Claim: claim}, memory: &memory{},
		environment: &settings.Environment{Image: image, AttemptTimeout: time.Minute, GarbageCollection: true, UseClusterIP: true, Defaults: settings.Settings{ServerType: settings.Kernel, Durability: settings.Sync, AllowedClients: "nodes"}},
		ofServer: &servers.Surroundings{
			NodeList: &corev1.ConfigMap{Data: map[string]string{serverapi.NodesFile: "192.0.2.1\n"}},
			Nodes:    []*corev1.Node{newNode("a"), newNode("b")}, Turn: servers.Turn{Free: true}, Cluster: "here", Former: openebs.Former{},
		},
		ofVolume: &volumes.Surroundings{
			NewSecret: func() string { return "secret" }, Class: class, Classes: map[string]*storagev1.StorageClass{class.Name: class}, UseKnown: true, Former: openebs.Former{},
		},
	}
	o.ofServer.Health = map[string]nodes.Health{"a": {Node: o.ofServer.Nodes[0]}}
	record := volume.Record{Volume: "pvc-c", Server: server, Claim: volume.Claim{NamespacedName: volume.NameOf(claim), UID: claim.UID}, Layout: serverapi.LayoutData, Identity: "c"}
	record.Settings, _, _ = settings.Resolve(o.environment.Defaults, class, nil)
	record.Terms = volume.NewTerms(record, claim, class, o.environment)
	o.volume.AskedAt, o.volume.Request = start, &volumes.Request{Record: record, DiskRequest: servers.DiskRequest{
		Size: resource.MustParse("1Gi"), BackendClass: &storagev1.StorageClass{VolumeBindingMode: new(storagev1.VolumeBindingImmediate)},
	}}
	return o
}

func withBackend(o *facts) {
	o.Backend = objects.BackendClaim(o.volume.Request.Record, o.volume.Request.Size)
	o.Backend.UID, o.Backend.Finalizers = "b", []string{naming.ClaimProtection}
	o.Backend.Annotations[naming.AnnotationPhase], o.Backend.Annotations[naming.AnnotationRestoreToken] = "Preparing", "team/data/pvc-c/secret"
}

func withDisk(o *facts) {
	o.Disks, o.Backend.Spec.VolumeName = []*corev1.PersistentVolume{newDisk("disk-b", "b")}, "disk-b"
	o.Backend.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: size("1Gi")}
}

func withService(o *facts) {
	o.Service = objects.Service(o.volume.Request.Record)
	o.Service.Spec.ClusterIP = address
}

func withDeployment(o *facts) { o.Deployment = objects.Deployment(o.volume.Request.Record, image) }

func withPod(o *facts) {
	o.Pods = []*corev1.Pod{{ObjectMeta: *o.Deployment.Spec.Template.ObjectMeta.DeepCopy(), Spec: corev1.PodSpec{NodeName: "a"}, Status: corev1.PodStatus{PodIP: "10.1.0.1"}}}
	pod := o.Pods[0]
	pod.Name, pod.UID, pod.OwnerReferences = "server", "p", []metav1.OwnerReference{{}}
}

func ready(o *facts) {
	o.Pods[0].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
}

var (
	starting = all(withBackend, withDisk, withService, withDeployment, withPod)
	serving  = all(starting, ready)
)

func handedOver(o *facts) {
	record := o.volume.Request.Record
	record.Address, record.TokenDigest = address, volume.TokenOf(o.Backend).Digest()
	maps.Copy(o.Backend.Annotations, objects.BackendClaim(record, o.volume.Request.Size).Annotations)
	o.Backend.Annotations[naming.AnnotationPhase], o.Backend.Annotations[naming.AnnotationUID] = "InUse", "b"
	retained(o.Disks[0])
}

// inUse is a volume that is bound and serves, with nothing left to do.
func inUse() facts {
	o := asked()
	all(serving, handedOver)(&o)
	record, _ := volume.ReadRecord(o.Backend)
	o.PV, o.memory = objects.PersistentVolume(record, resource.MustParse("1Gi")), &memory{}
	o.PV.UID, o.PV.Spec.ClaimRef, o.PV.Status.Phase, o.PV.CreationTimestamp = "v", &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: "team", Name: "data", UID: "c"}, corev1.VolumeBound, metav1.NewTime(start)
	o.PV.Annotations[naming.AnnotationBound], o.PV.Annotations[naming.AnnotationDisk] = "v/c", "disk-b/disk-b-uid"
	o.Claim.Spec.VolumeName, o.Claim.Annotations[naming.AnnotationRestoreToken] = o.PV.Name, o.Backend.Annotations[naming.AnnotationRestoreToken]
	o.Claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: size("1Gi")}
	return o
}

func noClaim(o *facts)      { o.Claim = nil }
func noPV(o *facts)         { o.PV = nil }
func noBackend(o *facts)    { o.Backend = nil }
func noService(o *facts)    { o.Service = nil }
func noPods(o *facts)       { o.Pods = nil }
func noDeployment(o *facts) { o.Deployment, o.Pods = nil, nil }
func notReady(o *facts)     { o.Pods[0].Status.Conditions = nil }
func backendGoing(o *facts) { o.Backend.DeletionTimestamp = new(metav1.NewTime(start)) }
func podGoing(o *facts)     { o.Pods[0].DeletionTimestamp = new(metav1.NewTime(start.Add(time.Minute))) }
func released(o *facts)     { o.Claim, o.PV.Status.Phase = nil, corev1.VolumeReleased }

// hasClient keeps a server that has no claim from being asked and parked, in rows that are about something else.
func hasClient(o *facts) {
	o.server.Clients.At, o.server.Clients.Active = start.Add(24*time.Hour), start.Add(24*time.Hour)
}

// onBackend sets annotations, given as keys and values. An empty value removes its key.
func onBackend(pairs ...string) edit {
	return func(o *facts) { annotate(o.Backend, pairs) }
}

func onPV(pairs ...string) edit { return func(o *facts) { annotate(o.PV, pairs) } }

func onDeployment(pairs ...string) edit { return func(o *facts) { annotate(o.Deployment, pairs) } }

func onPod(pairs ...string) edit { return func(o *facts) { annotate(o.Pods[0], pairs) } }

func annotate(object metav1.Object, pairs []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if object.GetAnnotations()[pair[0]] = pair[1]; pair[1] == "" {
			delete(object.GetAnnotations(), pair[0])
		}
	}
}

// observed derives what observe would after an edit.
func observed(o facts) facts {
	o.Promise, o.ofVolume.Clients = volume.PromiseOf(o.PV), o.server.Clients
	return o
}

func parties(o facts) (*volumes.Volume, *servers.Server) { return observed(o).at(start) }

func recordOf(o facts) volume.Record {
	_, s := parties(o)
	return s.Record
}

// recorded brings the two copies of the record up to date after an edit, as the record step would.
func recorded(o *facts) {
	_, s := parties(*o)
	if o.Backend != nil {
		change := s.Recording(s.Record, s.Need.Phase).Metadata
		for key, value := range change.Annotations {
			annotate(o.Backend, []string{key, ptr.Deref(value, "")})
		}
		maps.DeleteFunc(o.Backend.Labels, func(key, _ string) bool { value, changed := change.Labels[key]; return changed && value == nil })
	}
	for key, value := range s.Record.VolumeAnnotations() {
		if o.PV != nil {
			annotate(o.PV, []string{key, value})
		}
	}
}

func underRetain(o *facts) {
	o.PV.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	recorded(o)
}

func classSays(name, value string) edit {
	return func(o *facts) { o.ofVolume.Class.Parameters[name] = value }
}

func failing(o *facts) {
	notReady(o)
	o.Pods[0].Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: naming.ServerContainer, LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "no nfsd"}},
	}}
}

func failed(name, message string, refused bool) edit {
	return func(o *facts) {
		o.steps.Failures = map[string]step.Failure{name: {Message: message, Refused: refused, Since: start}}
	}
}

// ofOpenEBS gives the server the pod template of 0.11.
func ofOpenEBS(o *facts) {
	o.Deployment.Annotations, o.Deployment.Spec.Template.Annotations, o.Pods[0].Annotations = map[string]string{}, nil, map[string]string{}
	o.Deployment.Spec.Template.Spec.Containers[0].Env, o.Pods[0].Spec.Tolerations = nil, objects.StayOnLostNode(nil)
	o.Pods[0].Status.ContainerStatuses = []corev1.ContainerStatus{{Name: naming.ServerContainer, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
}
