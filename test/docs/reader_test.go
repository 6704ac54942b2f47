//go:build e2e

package docs

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/images"
	"github.com/nfsrwx/nfsrwx/test/manual"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// registry is the one that the pages name. The workers have its images already, and so pull nothing.
const registry = "registry.example.com/team/"

// stage is how far a reader has come.
type stage int

const (
	unknown stage = iota
	// empty is a cluster without nfsrwx.
	empty
	installed
	hasVolume
)

// reader follows the pages on the test cluster.
type reader struct {
	*manual.Terminal
	stage stage
}

func newReader(t *testing.T) *reader {
	t.Helper()
	r := &reader{Terminal: manual.NewTerminal(t, scenario.Cluster().Kubeconfig)}
	product, err := images.Product()
	require.NoError(t, err)
	for _, image := range product {
		tag(t, image.QualifiedName(), registry+image.Name)
	}
	for _, version := range []string{"latest", "1.37"} {
		tag(t, "docker.io/"+harness.ClientImage, "docker.io/library/busybox:"+version)
	}
	t.Cleanup(func() {
		r.removeNfsrwx(t)
		assert.NoError(t, scenario.Cluster().Install(context.WithoutCancel(t.Context())))
	})
	return r
}

func tag(t *testing.T, image, name string) {
	t.Helper()
	for _, node := range harness.Nodes() {
		_, err := scenario.Cluster().Shell(t.Context(), node, "ctr --namespace k8s.io images tag --force "+image+" "+name)
		require.NoError(t, err)
	}
}

// reach gets to a stage by the pages of docs/getting-started, after removing what earlier tasks have left.
func (r *reader) reach(t *testing.T, wanted stage) {
	t.Helper()
	if r.stage == unknown || wanted == empty {
		r.removeNfsrwx(t)
		r.stage = empty
	}
	if wanted == empty {
		return
	}
	if r.stage == empty {
		r.stage = unknown
		r.Follow(t, installPage)
		r.stage = installed
	}
	if r.stage == installed {
		r.Run(t, deleteVolumes)
		r.Follow(t, firstVolumePage)
		r.stage = hasVolume
	}
	r.Run(t, `kubectl delete pod --selector='app!=writers'; kubectl delete volumesnapshots,quota --all; kubectl delete pvc --field-selector='metadata.name!=shared'
		kubectl delete quota -n openebs shared-volumes --ignore-not-found; kubectl delete volumesnapshots -n openebs --all`+"\n"+deleteClasses)
}

// makeFirstVolume runs that page's commands on the first release, whose output may differ and which lacks the class nfsrwx.
func (r *reader) makeFirstVolume(t *testing.T) {
	t.Helper()
	for _, step := range manual.Read(t, firstVolumePage).Steps {
		r.Run(t, strings.ReplaceAll(step.Command, "storageClassName: nfsrwx", "storageClassName: openebs-kernel-nfs"))
	}
}

const (
	deleteVolumes = `kubectl delete namespace team --ignore-not-found --timeout=10m
		for pv in $(kubectl get pv -l openebs.io/cas-type -o jsonpath='{.items[?(@.spec.persistentVolumeReclaimPolicy=="Retain")].metadata.name}'); do
			kubectl nfsrwx delete "pv/$pv" --yes
		done
		kubectl wait pv -l openebs.io/cas-type --for=delete --timeout=10m`
	deleteClasses = `kubectl delete storageclass shared-ssd shared-group shared-ganesha --ignore-not-found`
)

// removeNfsrwx needs a daemon for as long as there are volumes, so it installs one if a page has left none.
func (r *reader) removeNfsrwx(t *testing.T) {
	t.Helper()
	if r.Run(t, `kubectl get pv -l openebs.io/cas-type -o name`) != "" && r.Run(t, `kubectl get deployment -A -l app.kubernetes.io/name=nfsrwx -o jsonpath='{.items[*].status.readyReplicas}'`) == "" {
		require.NoError(t, scenario.Cluster().Install(context.WithoutCancel(t.Context())))
	}
	r.Run(t, deleteVolumes+"\n"+deleteClasses+`
		helm uninstall nfsrwx -n openebs --ignore-not-found
		kubectl config set-context --current --namespace=
		kubectl delete --ignore-not-found --timeout=10m -f deploy/kubectl
		kubectl delete --ignore-not-found volumesnapshotclass nfsrwx openebs-nfsrwx`)
}
