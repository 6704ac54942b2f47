package servers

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
)

var (
	start  = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	server = naming.Server("servers", "pvc-c")
	image  = settings.Image{Name: "server:1"}
)

const address = "10.0.0.7"

// edit changes the facts.
type edit func(*observed)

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
	outcome func(outcome) bool
}

func when(edits ...edit) []edit { return edits }

func says(events ...string) []string { return events }

func all(edits ...edit) edit {
	return func(o *observed) {
		for _, edit := range edits {
			edit(o)
		}
	}
}

func decideEach(t *testing.T, base func() observed, rows map[string]row) {
	t.Helper()
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			o := base()
			all(r.given...)(&o)
			o.Objects = o.WithoutStrangers()
			before, _ := json.Marshal(o.Objects)
			// A condition can begin only once another has lasted, so the time passes in steps.
			d := decide(o, start)
			for passed := time.Second; passed <= r.after; passed += time.Second {
				o.began = d.timers
				if o.probe.pod != "" {
					o.probe.at = start.Add(passed)
				}
				d = decide(o, start.Add(passed))
			}
			after, _ := json.Marshal(o.Objects)
			require.JSONEq(t, string(before), string(after), "a decision must not change the cache's objects")

			assert.Equal(t, r.does, actionsOf(d))
			require.Len(t, d.notices, len(r.says), "%v", messagesOf(d))
			for i, said := range r.says {
				reason, part, _ := strings.Cut(said, ": ")
				assert.Equal(t, reason, d.notices[i].reason)
				assert.Contains(t, d.notices[i].message, part)
			}
			if r.next != 0 {
				assert.Equal(t, r.next, d.next)
			}
			if r.outcome != nil {
				assert.True(t, r.outcome(d.outcome), "%+v", d.outcome)
			}
		})
	}
}

// actionsOf leaves out the state, which nearly every fault changes, and which has tests of its own.
func actionsOf(d decision) string {
	var does []string
	for _, w := range d.work {
		for _, action := range w.actions {
			if w.name != "state" {
				does = append(does, strings.ReplaceAll(action.what, " "+server.String(), ""))
			}
		}
	}
	return strings.Join(does, "; ")
}

func messagesOf(d decision) (messages []string) {
	for _, n := range d.notices {
		messages = append(messages, n.reason+": "+n.message)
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
func asked() observed {
	claim := newClaim("c")
	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "shared"}, Provisioner: naming.Provisioner,
		ReclaimPolicy: new(corev1.PersistentVolumeReclaimDelete), Parameters: map[string]string{"backendStorageClass": "disk"},
	}
	o := observed{
		Objects:     volume.Objects{Server: server, Claim: claim},
		environment: &settings.Environment{Image: image, AttemptTimeout: time.Minute, GarbageCollection: true, UseClusterIP: true, Defaults: settings.Settings{ServerType: settings.Kernel, Durability: settings.Sync, AllowedClients: "nodes"}},
		nodeList:    &corev1.ConfigMap{Data: map[string]string{serverapi.NodesFile: "192.0.2.1\n"}},
		newSecret:   func() string { return "secret" }, class: class, classes: map[string]*storagev1.StorageClass{class.Name: class},
		nodes: []*corev1.Node{newNode("a"), newNode("b")}, useKnown: true, freeTurn: true, cluster: "here",
	}
	o.health = map[string]nodes.Health{"a": {Node: o.nodes[0]}}
	record := volume.Record{Server: server, Claim: volume.Claim{NamespacedName: volume.NameOf(claim), UID: claim.UID}, Layout: serverapi.LayoutData, Identity: "c"}
	record.Settings, _, _ = settings.Resolve(o.environment.Defaults, class, nil)
	record.Terms = volume.NewTerms(record, claim, class, o.environment)
	o.askedAt, o.request = start, &Request{
		Record: record, Size: resource.MustParse("1Gi"), BackendClass: &storagev1.StorageClass{VolumeBindingMode: new(storagev1.VolumeBindingImmediate)},
	}
	return o
}

func withBackend(o *observed) {
	o.Backend = objects.BackendClaim(o.request.Record, o.request.Size)
	o.Backend.UID, o.Backend.Finalizers = "b", []string{naming.ClaimProtection}
	o.Backend.Annotations[naming.AnnotationPhase], o.Backend.Annotations[naming.AnnotationRestoreToken] = "Preparing", "team/data/pvc-c/secret"
}

func withDisk(o *observed) {
	o.Disks, o.Backend.Spec.VolumeName = []*corev1.PersistentVolume{newDisk("disk-b", "b")}, "disk-b"
	o.Backend.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: size("1Gi")}
}

func withService(o *observed) {
	o.Service = objects.Service(o.request.Record)
	o.Service.Spec.ClusterIP = address
}

func withDeployment(o *observed) { o.Deployment = objects.Deployment(o.request.Record, image) }

func withPod(o *observed) {
	o.Pods = []*corev1.Pod{{ObjectMeta: *o.Deployment.Spec.Template.ObjectMeta.DeepCopy(), Spec: corev1.PodSpec{NodeName: "a"}, Status: corev1.PodStatus{PodIP: "10.1.0.1"}}}
	pod := o.Pods[0]
	pod.Name, pod.UID, pod.OwnerReferences = "server", "p", []metav1.OwnerReference{{}}
}

func ready(o *observed) {
	o.Pods[0].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
}

var (
	starting = all(withBackend, withDisk, withService, withDeployment, withPod)
	serving  = all(starting, ready)
)

func handedOver(o *observed) {
	record := o.request.Record
	record.Address, record.TokenDigest = address, volume.TokenOf(o.Backend).Digest()
	maps.Copy(o.Backend.Annotations, objects.BackendClaim(record, o.request.Size).Annotations)
	o.Backend.Annotations[naming.AnnotationPhase], o.Backend.Annotations[naming.AnnotationUID] = "InUse", "b"
	retained(o.Disks[0])
}

// inUse is a volume that is bound and serves, with nothing left to do.
func inUse() observed {
	o := asked()
	all(serving, handedOver)(&o)
	record, _ := volume.ReadRecord(o.Backend)
	o.PV, o.memory = objects.PersistentVolume(record, resource.MustParse("1Gi")), memory{}
	o.PV.UID, o.PV.Spec.ClaimRef, o.PV.Status.Phase, o.PV.CreationTimestamp = "v", referenceTo(o.Claim, "c"), corev1.VolumeBound, metav1.NewTime(start)
	o.PV.Annotations[naming.AnnotationBound], o.PV.Annotations[naming.AnnotationDisk] = "v/c", "disk-b/disk-b-uid"
	o.Claim.Spec.VolumeName, o.Claim.Annotations[naming.AnnotationRestoreToken] = o.PV.Name, o.Backend.Annotations[naming.AnnotationRestoreToken]
	o.Claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: size("1Gi")}
	return o
}

func noClaim(o *observed)      { o.Claim = nil }
func noPV(o *observed)         { o.PV = nil }
func noBackend(o *observed)    { o.Backend = nil }
func noService(o *observed)    { o.Service = nil }
func noPods(o *observed)       { o.Pods = nil }
func noDeployment(o *observed) { o.Deployment, o.Pods = nil, nil }
func notReady(o *observed)     { o.Pods[0].Status.Conditions = nil }
func backendGoing(o *observed) { o.Backend.DeletionTimestamp = new(metav1.NewTime(start)) }
func podGoing(o *observed)     { o.Pods[0].DeletionTimestamp = new(metav1.NewTime(start.Add(time.Minute))) }
func released(o *observed)     { o.Claim, o.PV.Status.Phase = nil, corev1.VolumeReleased }

// hasClient keeps a server that has no claim from being asked and parked, in rows that are about something else.
func hasClient(o *observed) {
	o.status.at, o.status.active = start.Add(24*time.Hour), start.Add(24*time.Hour)
}

// onBackend sets annotations, given as keys and values. An empty value removes its key.
func onBackend(pairs ...string) edit {
	return func(o *observed) { annotate(o.Backend, pairs) }
}

func onPV(pairs ...string) edit { return func(o *observed) { annotate(o.PV, pairs) } }

func onDeployment(pairs ...string) edit { return func(o *observed) { annotate(o.Deployment, pairs) } }

func onPod(pairs ...string) edit { return func(o *observed) { annotate(o.Pods[0], pairs) } }

func annotate(object metav1.Object, pairs []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if object.GetAnnotations()[pair[0]] = pair[1]; pair[1] == "" {
			delete(object.GetAnnotations(), pair[0])
		}
	}
}

// recorded brings the two copies of the record up to date after an edit, as the record step would.
func recorded(o *observed) {
	p := newPass(*o, start)
	if o.Backend != nil {
		change := p.recordOn(o.Backend, p.phase).Metadata
		for key, value := range change.Annotations {
			annotate(o.Backend, []string{key, ptr.Deref(value, "")})
		}
		maps.DeleteFunc(o.Backend.Labels, func(key, _ string) bool { value, changed := change.Labels[key]; return changed && value == nil })
	}
	for key, value := range p.record.VolumeAnnotations() {
		if o.PV != nil {
			annotate(o.PV, []string{key, value})
		}
	}
}

func underRetain(o *observed) {
	o.PV.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	recorded(o)
}

func classSays(name, value string) edit {
	return func(o *observed) { o.class.Parameters[name] = value }
}

func failing(o *observed) {
	notReady(o)
	o.Pods[0].Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: naming.ServerContainer, LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "no nfsd"}},
	}}
}

func failed(step, message string, refused bool) edit {
	return func(o *observed) {
		o.failures = map[string]failure{step: {message: message, refused: refused, since: start}}
	}
}

// ofOpenEBS gives the server the pod template of 0.11.
func ofOpenEBS(o *observed) {
	o.Deployment.Annotations, o.Deployment.Spec.Template.Annotations, o.Pods[0].Annotations = map[string]string{}, nil, map[string]string{}
	o.Deployment.Spec.Template.Spec.Containers[0].Env, o.Pods[0].Spec.Tolerations = nil, objects.StayOnLostNode(nil)
	o.Pods[0].Status.ContainerStatuses = []corev1.ContainerStatus{{Name: naming.ServerContainer, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
}
