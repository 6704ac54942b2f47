package api

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/nfsrwx/nfsrwx/test/cluster"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

const chart = "deploy/helm/nfs-provisioner"

func (tn *tenant) helm(args ...string) string {
	tn.t.Helper()
	output, err := tn.Helm(tn.ctx, args...)
	require.NoError(tn.t, err)
	return output
}

func readRepository(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(cluster.RepositoryRoot(), path))
	require.NoError(t, err)
	return string(text)
}

func TestManifestsAgreeWithTheChart(t *testing.T) {
	t.Parallel()
	helm, err := tools.Path(t.Context(), "helm")
	require.NoError(t, err)
	rendered := t.TempDir()
	render := proc.Command(t.Context(), filepath.Join(cluster.RepositoryRoot(), "deploy/render.sh"), rendered)
	render.Env = append(os.Environ(), "HELM="+helm)
	_, err = proc.Output(render)
	require.NoError(t, err)
	files, err := os.ReadDir(filepath.Join(cluster.RepositoryRoot(), "deploy/kubectl"))
	require.NoError(t, err)
	require.Len(t, files, 3)
	for _, file := range files {
		fresh, err := os.ReadFile(filepath.Join(rendered, file.Name()))
		require.NoError(t, err)
		assert.Equal(t, string(fresh), readRepository(t, "deploy/kubectl/"+file.Name()), "run make manifests")
	}
}

func TestVersionIsTheCharts(t *testing.T) {
	t.Parallel()
	output, code := runBinary(t, nil, "--version")
	require.Zero(t, code)
	assert.Contains(t, readRepository(t, chart+"/Chart.yaml"), "\nappVersion: "+strings.TrimPrefix(output, "provisioner-nfs version "))
}

func TestShippedRolesAreNarrow(t *testing.T) {
	tn := onCommonPlane(t)
	const name = "openebs-nfs-provisioner"
	clusterWide := find(tn, tn.Client.RbacV1().ClusterRoles(), name).Rules
	rules := append([]rbacv1.PolicyRule{}, clusterWide...)
	rules = append(rules, find(tn, tn.Client.RbacV1().Roles(home), name+"-election").Rules...)
	rules = append(rules, find(tn, tn.Client.RbacV1().ClusterRoles(), name+"-servers").Rules...)
	assert.Nil(t, find(tn, tn.Client.RbacV1().ClusterRoleBindings(), name+"-servers"))
	for _, rule := range rules {
		if slices.Equal(rule.Resources, []string{"secrets"}) {
			assert.Equal(t, []string{"nfsrwx-daemon-key", "nfsrwx-usage-ticket"}, rule.ResourceNames)
			continue
		}
		assert.NotRegexp(t, `\*|secrets|exec`, strings.Join(append(append(rule.Verbs, rule.Resources...), rule.APIGroups...), " "))
	}
	for _, rule := range clusterWide {
		if slices.Equal(rule.Resources, []string{"persistentvolumeclaims"}) {
			assert.Subset(t, []string{"get", "list", "watch", "patch"}, rule.Verbs, "a tenant's claim is annotated, never made or deleted")
		} else if !sets.New("get", "list", "watch").HasAll(rule.Verbs...) {
			assert.Subset(t, []string{
				"persistentvolumes", "persistentvolumeclaims/status", "events", "nodes", "nodes/status",
				"volumesnapshots", "volumesnapshotcontents", "volumesnapshotcontents/status", "volumesnapshotclasses",
			}, rule.Resources, "written cluster-wide")
			assert.False(t, rule.Resources[0] == "volumesnapshots" && slices.Contains(rule.Verbs, "delete"), "only a disk's snapshot is deleted")
		}
	}
}

func TestExamplesAreAccepted(t *testing.T) {
	tn := onCommonPlane(t)
	tn.newClass(nil, asBackend("Immediate"), named("fast-ssd"))
	require.NoError(t, tn.kubelet.AddNode(tn.ctx, "storage", map[string]string{corev1.LabelTopologyZone: "zone-a", "example.com/storage": "true"}))
	tn.kubectl("label", "namespace", tn.namespace, "pod-security.kubernetes.io/enforce=restricted")
	tn.kubectl("apply", "-n", tn.namespace, "-f", "deploy/examples")
	for _, c := range []*claim{find(tn, tn.claims(), "shared"), find(tn, tn.claims(), "team-files"), tn.newClaim("shared-retained")} {
		tn.awaitBound(c)
		assert.Empty(t, tn.warningsOf(c))
	}
	tn.kubectl("rollout", "status", "-n", tn.namespace, "deployment/shared-writers", "--timeout="+guard.String())
}

func TestHelmInstallAndUninstall(t *testing.T) {
	tn := onBarePlane(t)
	const release, daemons = "nfsrwx-nfs-provisioner", "daemons"
	tn.servers = "servers"
	tn.kubectl("create", "namespace", daemons)
	tn.kubectl("label", "namespace", daemons, "pod-security.kubernetes.io/enforce=restricted")
	install := func(values ...string) {
		tn.helm("upgrade", "--install", "nfsrwx", chart, "-n", daemons, "--set", strings.Join(append(values,
			"nfsProvisioner.nfsServerNamespace=servers", "nfsStorageClass.parameters.durability=async", "nfsStorageClass.filePermissions.UID=1000000"), ","))
	}
	awaitReplicas := func(replicas, nodes int) {
		tn.await("the daemon's pods are placed", func() bool {
			pods, err := tn.Client.CoreV1().Pods(daemons).List(tn.ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
			require.NoError(t, err)
			used := sets.New[string]()
			for _, pod := range pods.Items {
				used.Insert(pod.Spec.NodeName)
			}
			return len(pods.Items) == replicas && used.Len() == nodes
		})
	}

	install()
	awaitReplicas(2, 2)
	d := tn.startDeployed(daemons, release)
	c := tn.newVolume("nfsrwx")
	assert.Equal(t, csiSourceOf(c), tn.awaitBound(c).Spec.PersistentVolumeSource)
	assert.Subset(t, environmentOf(tn.podsOf(c)[0].Spec), map[string]string{"NFSRWX_DURABILITY": "async", "FILEPERMISSIONS_UID": "1000000"})
	tn.terminate(d)

	tn.helm("uninstall", "nfsrwx", "-n", daemons)
	namespace := find(tn, tn.Client.CoreV1().Namespaces(), tn.servers)
	assert.Nil(t, namespace.DeletionTimestamp)
	assert.Equal(t, "privileged", namespace.Labels["pod-security.kubernetes.io/enforce"])
	assert.Contains(t, namespace.Annotations["argocd.argoproj.io/sync-options"], "Prune=false")
	old := tn.podsOf(c)[0]
	remove(tn, tn.Client.CoreV1().Pods(tn.servers), old.Name)
	tn.await("the server restarts", func() bool {
		pods := tn.podsOf(c)
		return len(pods) == 1 && pods[0].UID != old.UID && pods[0].Status.Phase == corev1.PodRunning
	})

	tn.kubectl("taint", "node", "node-b", "example.com/dedicated:NoSchedule")
	install()
	awaitReplicas(2, 1)
	install("nfsProvisioner.enableLeaderElection=No")
	awaitReplicas(1, 1)
	tn.startDeployed(daemons, release)
	remove(tn, tn.claims(), c.Name)
	tn.awaitNothingLeft(c)
}

// classesIn returns each StorageClass of a manifest as its name, its provisioner and whether it is the default.
func classesIn(t *testing.T, manifest string) (classes []string) {
	t.Helper()
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		if !strings.Contains(document, "\nkind: StorageClass\n") {
			continue
		}
		var class storagev1.StorageClass
		require.NoError(t, yaml.Unmarshal([]byte(document), &class))
		classes = append(classes, strings.TrimSpace(class.Name+" "+class.Provisioner+" "+class.Annotations["storageclass.kubernetes.io/is-default-class"]))
	}
	return classes
}

func TestBothInstallsMakeTheManualsClass(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"nfsrwx nfsrwx.io", "nfsrwx-pooled nfsrwx.io", "openebs-rwx openebs.io/nfsrwx"}, classesIn(t, readRepository(t, "deploy/kubectl/storageclass.yaml")))
	helm, err := tools.Path(t.Context(), "helm")
	require.NoError(t, err)
	for value, want := range map[string][]string{
		"nfsStorageClass.enabled=true":                            {"nfsrwx nfsrwx.io", "nfsrwx-pooled nfsrwx.io", "openebs-kernel-nfs openebs.io/nfsrwx"},
		"nfsStorageClass.isDefaultClass=true":                     {"nfsrwx nfsrwx.io", "nfsrwx-pooled nfsrwx.io", "openebs-kernel-nfs openebs.io/nfsrwx true"},
		"nodePlugin.enabled=false":                                {"nfsrwx openebs.io/nfsrwx", "openebs-kernel-nfs openebs.io/nfsrwx"},
		"nfsStorageClass.name=nfsrwx":                             {"nfsrwx openebs.io/nfsrwx", "nfsrwx-pooled nfsrwx.io"},
		"nfsStorageClass.nfsServerType=ganesha":                   {"nfsrwx nfsrwx.io", "openebs-kernel-nfs openebs.io/nfsrwx"},
		"nfsStorageClass.parameters.allowedClients=all":           {"nfsrwx nfsrwx.io", "openebs-kernel-nfs openebs.io/nfsrwx"},
		"nfsStorageClass.secondName=,nfsStorageClass.pooledName=": {"openebs-kernel-nfs openebs.io/nfsrwx"},
	} {
		rendered, err := proc.Output(proc.Command(t.Context(), helm, "template", filepath.Join(cluster.RepositoryRoot(), chart), "--set="+value))
		require.NoError(t, err, value)
		assert.Equal(t, want, classesIn(t, rendered), value)
	}
}

func TestAnUpgradeLeavesAClassCalledNfsrwxAsItIs(t *testing.T) {
	tn := onBarePlane(t)
	classes := tn.Client.StorageV1().StorageClasses()
	upgrade := func(values ...string) {
		tn.helm(append([]string{"upgrade", "--install", "nfsrwx", chart, "-n", home, "--create-namespace"}, values...)...)
	}
	upgrade("--set=nfsStorageClass.secondName=")
	own := create(tn, classes, &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "nfsrwx"}, Provisioner: "example.com/own"})
	upgrade("--reset-values")
	assert.Equal(t, own.ResourceVersion, find(tn, classes, own.Name).ResourceVersion)

	remove(tn, classes, own.Name)
	upgrade("--set=nodePlugin.enabled=false")
	upgrade("--reset-values")
	assert.Equal(t, "openebs.io/nfsrwx", find(tn, classes, own.Name).Provisioner, "a provisioner cannot be edited")
}
