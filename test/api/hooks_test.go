package api

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

const hookFile = `version: 1.0.0
hooks:
  addOrUpdateEntriesOnCreateVolumeEvent:
    name: create
    backendPV: &added
      annotations: {example.com/made: at $current-time, example.com/short-lived: x, example.com/until-deleted: x}
      finalizers: [example.com/tracked, example.com/forgotten]
    backendPVC: *added
    nfsPV: *added
    nfsService: *added
    nfsDeployment: *added
  removeEntriesOnCreateVolumeEvent:
    nfsService:
      annotations: {example.com/short-lived: ""}
  addOrUpdateEntriesOnDeleteVolumeEvent:
    backendPV: &noted
      annotations: {example.com/deleted: yes}
    backendPVC: *noted
    nfsPV: *noted
    nfsService: *noted
    nfsDeployment: *noted
  removeEntriesOnDeleteVolumeEvent:
    backendPV: &removed
      annotations: {example.com/until-deleted: x}
      finalizers: [example.com/tracked%s]
    backendPVC: *removed
    nfsPV: *removed
    nfsService: *removed
    nfsDeployment: *removed
`

func writeHooks(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hook-config")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return "--hook-config=" + path
}

func TestHooks(t *testing.T) {
	tn := onOwnPlane(t)
	d := tn.startDaemon(writeHooks(t, fmt.Sprintf(hookFile, "")))
	held, cleanly := tn.newVolume(shippedClass), tn.newVolume(shippedClass)
	objects := func() map[string]metav1.Object {
		return map[string]metav1.Object{
			"backendPV": &tn.disksOf(held)[0], "backendPVC": tn.backendOf(held), "nfsPV": find(tn, tn.volumes(), volumeName(held)),
			"nfsService": tn.serviceOf(held), "nfsDeployment": tn.deploymentOf(held),
		}
	}
	for target, object := range objects() {
		made, err := time.Parse(time.RFC3339, strings.TrimPrefix(object.GetAnnotations()["example.com/made"], "at "))
		require.NoError(t, err, target)
		assert.WithinDuration(t, time.Now(), made, guard)
		assert.Subset(t, object.GetFinalizers(), []string{"example.com/tracked", "example.com/forgotten"}, target)
		assert.Equal(t, target == "nfsService", object.GetAnnotations()["example.com/short-lived"] == "", target)
	}

	remove(tn, tn.claims(), held.Name)
	for _, object := range objects() {
		tn.awaitWarning(object, object.GetName(), "stays while it has the finalizers example.com/forgotten.")
	}
	tn.awaitWarning(objects()["nfsPV"], "Deployment openebs/"+serverName(held), "example.com/forgotten")
	for target, object := range objects() {
		assert.Equal(t, "yes", object.GetAnnotations()["example.com/deleted"], target)
		assert.NotContains(t, object.GetAnnotations(), "example.com/until-deleted", target)
		assert.NotContains(t, object.GetFinalizers(), "example.com/tracked", target)
	}
	tn.terminate(d)

	tn.startDaemon(writeHooks(t, fmt.Sprintf(hookFile, ", example.com/forgotten")))
	tn.kubelet.Fail(tn.namespace, standin.Fault{})
	abandoned := tn.newClaim(shippedClass)
	tn.await("the objects are made", func() bool { return tn.hasServer(abandoned) })
	pv := find(tn, tn.volumes(), volumeName(cleanly))
	for _, c := range []*claim{cleanly, abandoned} {
		remove(tn, tn.claims(), c.Name)
	}
	tn.awaitNothingLeft(cleanly)
	tn.awaitNothingLeft(abandoned)
	assert.Empty(t, tn.warningsOf(pv))
}

func TestBadHookFileStopsTheStart(t *testing.T) {
	t.Parallel()
	output, code := runBinary(t, nil, writeHooks(t, "version: 1.0.0\nhooks:\n  removeEntriesOnDeleteEvent: {}\n"))
	assert.Equal(t, 1, code)
	assert.Contains(t, output, `line 3: "removeEntriesOnDeleteEvent" is unknown; the nearest known name is removeEntriesOnDeleteVolumeEvent`)
}
