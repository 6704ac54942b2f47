package api

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// fixture holds the objects of one file of a stored format. Those that the file lacks are nil, except
// the claim, whose UID names the others.
type fixture struct {
	*backup
	format   *storedFormat
	name     string
	hasClaim bool
	class    *storagev1.StorageClass
	// savedSnapshots has a tenant's before its disk's, and savedContents has theirs in the same order.
	savedSnapshots []*snapshot
	savedContents  []*content
	// snapshotter is the backend that holds their data.
	snapshotter *standin.Snapshotter
	// pvIsLost says that the daemon has had to make the PV again.
	pvIsLost bool
	// pod is the server's from before the daemon started.
	pod types.UID
}

var (
	storedServer  = regexp.MustCompile(`nfs-pvc-([0-9a-f-]{36})`)
	storedDisk    = regexp.MustCompile(`([^/])disk-[0-9a-f-]{36}`)
	storedAddress = regexp.MustCompile(`\b10(\.\d+){3}\b`)
	storedKey     = regexp.MustCompile(keyAnnotation + `: (\S+)`)
	addressesUsed atomic.Int32
)

// readFixture moves a fixture to the tenant's namespace, a claim's UID and a free address, so that one cluster can hold many copies.
// A disk's path stays, as its owner's annotation has a digest of that.
func (tn *tenant) readFixture(format *storedFormat, name string, uid types.UID) *fixture {
	tn.t.Helper()
	stored := readRepository(tn.t, testdata+format.directory()+"/"+name+".yaml")
	text := strings.NewReplacer(storedServer.FindStringSubmatch(stored)[1], string(uid), "team-"+name, tn.namespace).Replace(stored)
	text = strings.ReplaceAll(text, digestOfKeyIn(stored), digestOfKeyIn(text))
	text = storedDisk.ReplaceAllString(text, "${1}disk-"+string(uid))
	// Kubernetes assigns the start of the range last.
	text = storedAddress.ReplaceAllString(text, fmt.Sprint("10.96.0.", 2+addressesUsed.Add(1)%250))

	f := &fixture{format: format, name: name, backup: &backup{tenant: tn, claim: &claim{ObjectMeta: metav1.ObjectMeta{Namespace: tn.namespace, UID: uid}}}}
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

// digestOfKeyIn is format 2's digest of a claim's key, which changes with the names that the key holds.
func digestOfKeyIn(text string) string {
	key := storedKey.FindStringSubmatch(text)
	if key == nil {
		return ""
	}
	sum := sha256.Sum256([]byte(key[1]))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func (f *fixture) fieldFor(head *metav1.PartialObjectMetadata) any {
	switch {
	case head.Kind == "PersistentVolumeClaim" && head.Namespace == home:
		return &f.backend
	case head.Kind == "PersistentVolume" && head.Name != volumeName(f.claim):
		return &f.disk
	case head.Kind == "VolumeSnapshot":
		return appendNew(&f.savedSnapshots)
	case head.Kind == "VolumeSnapshotContent":
		return appendNew(&f.savedContents)
	}
	return map[string]any{
		"StorageClass": &f.class, "PersistentVolumeClaim": &f.claim, "PersistentVolume": &f.pv, "Deployment": &f.deployment, "Service": &f.service,
	}[head.Kind]
}

func appendNew[T any](list *[]*T) *T {
	*list = append(*list, new(T))
	return (*list)[len(*list)-1]
}

// newUIDs maps the UIDs in a fixture to those that this cluster has given the same objects.
type newUIDs map[types.UID]types.UID

// withUIDs returns a copy of a value with the new UIDs, wherever they stand in it.
func withUIDs[T any](t *testing.T, uids newUIDs, value T) (changed T) {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	text := string(data)
	for stored, live := range uids {
		text = strings.ReplaceAll(text, string(stored), string(live))
	}
	require.NoError(t, json.Unmarshal([]byte(text), &changed))
	return changed
}

// createClass also gives the class the lease that was the default when the fixtures were stored.
func (f *fixture) createClass() {
	const storedLease = "15"
	if f.class == nil {
		change := `{"metadata":{"annotations":{"cas.openebs.io/config":"[{name: leaseTime, value: ` + storedLease + `}]"}}}`
		_, err := f.Client.StorageV1().StorageClasses().Patch(f.ctx, shippedClass, types.MergePatchType, []byte(change), metav1.PatchOptions{})
		require.NoError(f.t, err)
		return
	}
	class := f.class.DeepCopy()
	class.ObjectMeta = liveMeta(class.ObjectMeta)
	if !strings.Contains(fmt.Sprint(class.Parameters, class.Annotations), "leaseTime") {
		class.Parameters = labels.Merge(class.Parameters, labels.Set{"leaseTime": storedLease})
	}
	if _, err := f.Client.StorageV1().StorageClasses().Create(f.ctx, class, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		require.NoError(f.t, err)
	}
}

// within gives the fixture to a subtest.
func (f *fixture) within(t *testing.T) {
	t.Helper()
	f.t, f.ctx = t, t.Context()
}
