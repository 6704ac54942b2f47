//go:build e2e

package docs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/images"
	"github.com/nfsrwx/nfsrwx/test/legacy"
	"github.com/nfsrwx/nfsrwx/test/scenario"
	"github.com/nfsrwx/nfsrwx/test/tools"
	"github.com/nfsrwx/nfsrwx/test/worker"
)

func TestMain(m *testing.M) { os.Exit(scenario.Main(m)) }

const (
	installPage     = "docs/getting-started/install.md"
	firstVolumePage = "docs/getting-started/first-volume.md"
	// backupPage needs Velero, so test/interop follows it.
	backupPage = "docs/tasks/back-up.md"
)

// task is a page, and what its first paragraph takes for granted.
type task struct {
	name    string
	prepare func(*testing.T, *reader)
	// leaves is what is still as the first two pages left it.
	leaves stage
}

// They are in the order that spares the most reinstalls.
var tasks = []task{
	{"troubleshoot", withPendingClaim, hasVolume},
	{"monitor", withVolume, hasVolume},
	{"quota", withVolume, hasVolume},
	{"access", withVolume, hasVolume},
	{"snapshot", withVolume, hasVolume},
	{"share", withVolume, hasVolume},
	{"import", withPrivateVolume, hasVolume},
	{"convert", withNFSVolume, hasVolume},
	{"park", withVolume, hasVolume},
	{"pool", withVolume, hasVolume},
	{"permissions", withVolume, hasVolume},
	{"change-settings", withVolume, hasVolume},
	{"dead-node", withDeadServerNode, hasVolume},
	{"grow", withVolume, installed},
	{"move", withVolume, installed},
	{"gitops", withReplacedClaim, installed},
	{"delete", withVolume, unknown},
	{"uninstall", withVolume, unknown},
	{"upgrade", withFirstRelease, unknown},
	{"migrate", withOpenEBS, unknown},
}

func TestTasks(t *testing.T) {
	pages := []string{backupPage}
	for _, task := range tasks {
		pages = append(pages, "docs/tasks/"+task.name+".md")
	}
	require.ElementsMatch(t, find(t, "docs/tasks/*.md"), pages)

	r := newReader(t)
	for i, task := range tasks {
		t.Run(task.name, func(t *testing.T) {
			defer func() {
				if r.stage = min(r.stage, task.leaves); t.Failed() {
					r.stage = min(r.stage, installed)
					t.Log(scenario.Cluster().Diagnose(t.Context(), "team"))
				}
			}()
			task.prepare(t, r)
			r.Follow(t, pages[i+1])
		})
	}
}

func withVolume(t *testing.T, r *reader) {
	t.Helper()
	r.reach(t, hasVolume)
}

func withPendingClaim(t *testing.T, r *reader) {
	t.Helper()
	r.reach(t, hasVolume)
	r.Run(t, `kubectl apply -f - <<EOF
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: shared-ssd}, provisioner: nfsrwx.io, parameters: {backendStorageClass: fast-sdd}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: reports}, spec: {accessModes: [ReadWriteMany], storageClassName: shared-ssd, resources: {requests: {storage: 1Gi}}}}
EOF`)
}

func withPrivateVolume(t *testing.T, r *reader) {
	t.Helper()
	r.reach(t, hasVolume)
	r.Run(t, `kubectl apply -f - <<EOF
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: uploads}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: first}, spec: {restartPolicy: Never, containers: [{name: first, image: "busybox:1.37", command: ["true"], volumeMounts: [{name: uploads, mountPath: /uploads}]}],
  volumes: [{name: uploads, persistentVolumeClaim: {claimName: uploads}}]}}
EOF
		kubectl wait pod/first --for=jsonpath='{.status.phase}'=Succeeded --timeout=5m; kubectl delete pod/first`)
}

// withReplacedClaim does what a forced sync does, to a volume that is kept as an old one would be.
func withReplacedClaim(t *testing.T, r *reader) {
	t.Helper()
	r.reach(t, hasVolume)
	r.Run(t, `kubectl annotate --overwrite storageclass nfsrwx cas.openebs.io/config='[{name: keepDeleted, value: 24h}]'
		kubectl scale deployment/writers --replicas=0
		kubectl replace --force -f - <<EOF
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared}, spec: {accessModes: [ReadWriteMany], storageClassName: nfsrwx, resources: {requests: {storage: 1Gi}}}}
EOF
		kubectl scale deployment/writers --replicas=2; kubectl rollout status deployment/writers --timeout=5m
		kubectl annotate storageclass nfsrwx cas.openebs.io/config-`)
	assert.Empty(t, r.Run(t, `kubectl exec deployment/writers -- ls /shared`), "the page says that such a claim is empty")
}

func withNFSVolume(t *testing.T, r *reader) {
	t.Helper()
	r.reach(t, hasVolume)
	r.Run(t, `kubectl scale deployment/writers --replicas=0; kubectl wait pod -l app=writers --for=delete --timeout=5m
		kubectl nfsrwx convert shared --to=nfs
		kubectl scale deployment/writers --replicas=2; kubectl rollout status deployment/writers --timeout=5m`)
}

// withDeadServerNode leaves the clients and the daemon on node2.
func withDeadServerNode(t *testing.T, r *reader) {
	t.Helper()
	r.reach(t, hasVolume)
	r.Run(t, `kubectl cordon node2; kubectl nfsrwx restart shared; kubectl uncordon node2
		kubectl cordon node1
		kubectl delete pod -l app=writers --field-selector=spec.nodeName=node1
		kubectl delete pod -n openebs -l name=openebs-nfs-provisioner --field-selector=spec.nodeName=node1
		kubectl rollout status deployment/writers --timeout=5m; kubectl uncordon node1`)
	cluster := scenario.Cluster()
	t.Cleanup(func() { assert.NoError(t, cluster.SetPower(context.WithoutCancel(t.Context()), scenario.Node1, true)) })
	require.NoError(t, cluster.SetPower(t.Context(), scenario.Node1, false))
	r.Run(t, `kubectl wait node/node1 --for=condition=Ready=Unknown --timeout=5m`)
}

func withFirstRelease(t *testing.T, r *reader) {
	t.Helper()
	r.reach(t, empty)
	// Its kernel server does not start on Linux 6.12.
	cluster := scenario.Cluster()
	t.Cleanup(func() {
		assert.NoError(t, cluster.ChangeKernel(context.WithoutCancel(t.Context()), scenario.Node1, cluster.Platform.Linux))
	})
	require.NoError(t, cluster.ChangeKernel(t.Context(), scenario.Node1, worker.Linux61))
	const commit = "2ba475b"
	daemon, server, err := images.OfCommit(t.Context(), commit)
	require.NoError(t, err)
	for _, image := range []images.Image{daemon, server} {
		require.NoError(t, cluster.Load(t.Context(), image))
		tag(t, image.QualifiedName(), registry+strings.TrimSuffix(image.Name, commit)+"1.0.0")
	}
	r.Run(t, fmt.Sprintf(`helm install nfsrwx %s/deploy/helm/nfs-provisioner -n openebs --create-namespace --wait --timeout=10m \
		--set nfsProvisioner.image.registry=%s,nfsProvisioner.nfsServerAlpineImage.registry=%[2]s \
		--set 'nfsProvisioner.nfsServerNodeAffinity=kubernetes.io/hostname:[%s]'`, daemon.Dir, registry, scenario.Node1))
	r.stage = unknown
	r.makeFirstVolume(t)
}

// withOpenEBS makes 0.11's objects and one of its volumes. Its daemon's image is not there, so that does not run.
func withOpenEBS(t *testing.T, r *reader) {
	t.Helper()
	r.reach(t, empty)
	r.stage = unknown
	cluster := scenario.Cluster()
	image, err := legacy.StandIn(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, cluster.Load(t.Context(), image))
	r.Run(t, "cp "+filepath.Join(tools.RepositoryRoot(), "test/api/testdata/openebs-manifest.yaml")+` openebs-nfs-provisioner.yaml
		kubectl apply -f openebs-nfs-provisioner.yaml; kubectl create namespace team; kubectl config set-context --current --namespace=team`)
	claim, err := cluster.Client.CoreV1().PersistentVolumeClaims("team").Create(t.Context(), harness.NewClaim("shared"), metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, legacy.Volume{Claim: claim, ServerNamespace: harness.DaemonNamespace}.Create(t.Context(), cluster.Client))
	r.Run(t, `kubectl rollout status deployment -n openebs -l openebs.io/nfs-server --timeout=5m`)
}
