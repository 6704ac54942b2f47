package api

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/yaml"
)

// With the fixtures' own image and default, only a misread record could make a server outdated.
const sameImage, stayOpen = "OPENEBS_IO_NFS_SERVER_IMG=nfsrwx/nfs-server:1.0.0", "OPENEBS_IO_NFS_SERVER_ALLOWED_CLIENTS=all"

// boundFixtures are those with a claim that is bound.
var boundFixtures = []string{"plain", "fast", "tuned", "ganesha", "adopted", "adopted-rolled", "cloned", "parked", "rolled"}

// fixture holds the objects of one file in testdata/format1. Those that the file lacks are nil, except
// the claim, whose UID names the others.
type fixture struct {
	*backup
	name     string
	hasClaim bool
	class    *storagev1.StorageClass
	snapshot *unstructured.Unstructured
	// pvIsLost says that the daemon has had to make the PV again.
	pvIsLost bool
	// pod is the server's from before the daemon started.
	pod types.UID
}

var (
	storedServer  = regexp.MustCompile(`nfs-pvc-([0-9a-f-]{36})`)
	storedDisk    = regexp.MustCompile(`disk-[0-9a-f-]{36}`)
	storedAddress = regexp.MustCompile(`\b10(\.\d+){3}\b`)
	addressesUsed atomic.Int32
)

// readFixture moves a fixture to the tenant's namespace, a claim's UID and a free address, so that one cluster can hold many copies.
func (tn *tenant) readFixture(name string, uid types.UID) *fixture {
	tn.t.Helper()
	text := readRepository(tn.t, testdata+"format1/"+name+".yaml")
	text = strings.NewReplacer(storedServer.FindStringSubmatch(text)[1], string(uid), "team-"+name, tn.namespace).Replace(text)
	text = storedDisk.ReplaceAllString(text, "disk-"+string(uid))
	// Kubernetes assigns the start of the range last.
	text = storedAddress.ReplaceAllString(text, fmt.Sprint("10.96.0.", 2+addressesUsed.Add(1)%250))

	f := &fixture{name: name, backup: &backup{tenant: tn, claim: &claim{ObjectMeta: metav1.ObjectMeta{Namespace: tn.namespace, UID: uid}}}}
	for document := range strings.SplitSeq(text, "\n---\n") {
		var head metav1.PartialObjectMetadata
		require.NoError(tn.t, yaml.Unmarshal([]byte(document), &head))
		require.NoError(tn.t, yaml.Unmarshal([]byte(document), f.fieldFor(&head)))
	}
	f.hasClaim = f.claim.Name != ""
	if f.backend != nil && name != "half-provisioned" {
		tn.kubelet.MarkInitialised(string(uid))
	}
	if name == "adopted" {
		// OpenEBS's server is outdated by definition.
		f.backend.Annotations["nfsrwx.io/rollout"] = "manual"
	}
	return f
}

func (f *fixture) fieldFor(head *metav1.PartialObjectMetadata) any {
	switch {
	case head.Kind == "PersistentVolumeClaim" && head.Namespace == home:
		return &f.backend
	case head.Kind == "PersistentVolume" && head.Name != volumeName(f.claim):
		return &f.disk
	}
	return map[string]any{
		"StorageClass": &f.class, "PersistentVolumeClaim": &f.claim, "PersistentVolume": &f.pv,
		"Deployment": &f.deployment, "Service": &f.service, "VolumeSnapshot": &f.snapshot,
	}[head.Kind]
}

// liveMeta is for an object that has been in this cluster since the old daemon made it.
func liveMeta(old metav1.ObjectMeta) metav1.ObjectMeta {
	old = *old.DeepCopy()
	// Kubernetes sets this again. Until then it would call the claim Lost.
	delete(old.Annotations, "pv.kubernetes.io/bind-completed")
	if old.Annotations[madeAnnotation] != "" {
		old.Annotations[madeAnnotation] = time.Now().UTC().Format(time.RFC3339)
	}
	return metav1.ObjectMeta{Name: old.Name, Labels: old.Labels, Annotations: old.Annotations, Finalizers: old.Finalizers}
}

// loadLive makes a fixture's objects as an upgrade finds them, in a namespace of their own. No daemon may be running.
func (p *plane) loadLive(t *testing.T, name string) *fixture {
	t.Helper()
	tn := p.newTenant(t)
	f := tn.readFixture(name, uuid.NewUUID())
	f.createClass()
	if f.hasClaim {
		// The API server chooses the UID, and the claim's own key and volume are named after that.
		unnamed := &claim{ObjectMeta: metav1.ObjectMeta{Name: f.claim.Name, Labels: f.claim.Labels}, Spec: f.claim.Spec}
		withoutVolume(unnamed)
		f = tn.readFixture(name, create(tn, tn.claims(), unnamed).UID)
	}
	core := tn.Client.CoreV1()
	if f.pv != nil {
		create(tn, tn.volumes(), &corev1.PersistentVolume{ObjectMeta: liveMeta(f.pv.ObjectMeta), Spec: f.pv.Spec})
	}
	if f.hasClaim {
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": f.claim.Annotations}, "spec": f.claim.Spec})
		require.NoError(t, err)
		_, err = core.PersistentVolumeClaims(tn.namespace).Patch(tn.ctx, f.claim.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		require.NoError(t, err)
	}
	if f.backend != nil {
		f.disk.Spec.ClaimRef.UID = create(tn, core.PersistentVolumeClaims(home), &claim{ObjectMeta: liveMeta(f.backend.ObjectMeta), Spec: f.backend.Spec}).UID
		create(tn, tn.volumes(), &corev1.PersistentVolume{ObjectMeta: liveMeta(f.disk.ObjectMeta), Spec: f.disk.Spec})
	}
	if f.deployment != nil {
		create(tn, tn.Client.AppsV1().Deployments(home), &appsv1.Deployment{ObjectMeta: liveMeta(f.deployment.ObjectMeta), Spec: f.deployment.Spec})
		create(tn, core.Services(home), &corev1.Service{ObjectMeta: liveMeta(f.service.ObjectMeta), Spec: f.service.Spec})
	}
	if f.snapshot != nil {
		f.createReadySnapshot(f.snapshot)
	}
	return f
}

// loadAllLive returns once Kubernetes has given every object the status that it had.
func (tn *tenant) loadAllLive(names ...string) []*fixture {
	tn.t.Helper()
	fixtures := make([]*fixture, len(names))
	for i, name := range names {
		fixtures[i] = tn.loadLive(tn.t, name)
	}
	for _, f := range fixtures {
		tn.await(f.name+" is as it was stored", f.isAsStored)
		if pods := f.podsOf(f.claim); len(pods) > 0 {
			f.pod = pods[0].UID
		}
	}
	return fixtures
}

func (f *fixture) isAsStored() bool {
	switch {
	case f.hasClaim && find(f.tenant, f.claims(), f.claim.Name).Status.Phase != f.claim.Status.Phase,
		f.pv != nil && find(f.tenant, f.volumes(), f.pv.Name).Status.Phase != f.pv.Status.Phase,
		f.backend != nil && f.backendOf(f.claim).Status.Phase != f.backend.Status.Phase:
		return false
	case f.deployment == nil || *f.deployment.Spec.Replicas == 0:
		return true
	}
	pods := f.podsOf(f.claim)
	return len(pods) == 1 && pods[0].Status.Phase == corev1.PodRunning
}

func (f *fixture) createClass() {
	if f.class == nil {
		return
	}
	class := f.class.DeepCopy()
	class.ObjectMeta = liveMeta(class.ObjectMeta)
	if _, err := f.Client.StorageV1().StorageClasses().Create(f.ctx, class, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		require.NoError(f.t, err)
	}
}

// within gives the fixture to a subtest.
func (f *fixture) within(t *testing.T) {
	t.Helper()
	f.t, f.ctx = t, t.Context()
}
