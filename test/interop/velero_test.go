//go:build e2e

package interop_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/legacy"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

const (
	// fill adds files to each volume, which a pod has below /volumes.
	fill = `for volume in /volumes/*; do
		dir=$(mktemp -d $volume/XXXXXX); head -c 300000 /dev/urandom >$dir/file; chmod 640 $dir/file; ln -s file $dir/link; sync $dir/file $dir
	done`
	// Velero's file backup leaves a directory of its own in each volume, as does the server in OpenEBS's.
	list = `cd /volumes; find . \( -name .velero -o -name .nfsrwx -o -name lost+found \) -prune -o -mindepth 2 -print | sort | while read -r path; do
		stat -c '%N %a %u %g' $path; [ ! -f $path ] || sha256sum $path
	done`
)

// app is a namespace with one pod that has all its claims.
type app struct {
	*scenario.Scenario
	t *testing.T
	// files is what list printed at the last backup.
	files string
}

func newApp(t *testing.T, s *scenario.Scenario, claims ...string) *app {
	t.Helper()
	s.Client("app", scenario.Node1, claims[0], func(pod *corev1.Pod) {
		container := &pod.Spec.Containers[0]
		pod.Spec.Volumes, container.VolumeMounts = nil, nil
		for _, claim := range claims {
			source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim, VolumeSource: source})
			container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: claim, MountPath: "/volumes/" + claim})
		}
	})
	return &app{Scenario: s, t: t}
}

func (a *app) in(namespace, script string) string {
	a.t.Helper()
	a.Kubectl("wait", "pod/app", "--namespace="+namespace, "--for=condition=Ready", "--timeout="+harness.Patience.String())
	return a.Kubectl("exec", "app", "--namespace="+namespace, "--container=client", "--", "sh", "-ec", script)
}

// change gives each volume files that no earlier backup has.
func (a *app) change() {
	a.t.Helper()
	a.files = a.in(a.Namespace.Name, fill+"\n"+list)
	require.Contains(a.t, a.files, "/link")
}

func (a *app) assertRestored(namespace, files string) {
	a.t.Helper()
	assert.Equal(a.t, files, a.in(namespace, list))
	for _, claim := range strings.Fields(a.Kubectl("get", "pvc", "--namespace="+namespace, "-o=jsonpath={.items[*].metadata.name}")) {
		a.Await("the record of "+claim+" to name it", func(context.Context) error {
			if a.Kubectl("get", "pvc", "--namespace="+harness.DaemonNamespace, "-o=name",
				"--selector=nfs.openebs.io/nfs-pvc-namespace="+namespace+",nfs.openebs.io/nfs-pvc-name="+claim) == "" {
				return errors.New("no backend claim does")
			}
			return nil
		})
	}
}

// disks returns the files that hold the disks of a namespace's claims.
func (a *app) disks(namespace string) (files []string) {
	a.t.Helper()
	names := a.Kubectl("get", "pvc", "--namespace="+harness.DaemonNamespace, "--selector=nfs.openebs.io/nfs-pvc-namespace="+namespace, "-o=jsonpath={.items[*].spec.volumeName}")
	for _, name := range strings.Fields(names) {
		files = append(files, a.Cluster.DiskFile(a.Kubectl("get", "pv", name, "-o=jsonpath={.spec.csi.volumeHandle}")))
	}
	require.NotEmpty(a.t, files)
	return files
}

func (a *app) awaitDeleted(files []string) {
	a.t.Helper()
	for _, file := range files {
		a.Await(file+" to be deleted", func(context.Context) error {
			if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
				return errors.New("it is not")
			}
			return nil
		})
	}
}

// destroy deletes a namespace, and waits until the backend has deleted its disks.
func (a *app) destroy(namespace string) {
	a.t.Helper()
	disks := a.disks(namespace)
	a.Kubectl("delete", "namespace", namespace)
	a.awaitDeleted(disks)
}

// snapshots returns the files that hold the backend's snapshots of the app's disks.
func (a *app) snapshots() (files []string) {
	a.t.Helper()
	contents := a.Kubectl("get", "volumesnapshots", "--namespace="+harness.DaemonNamespace, "--selector=nfs.openebs.io/nfs-pvc-namespace="+a.Namespace.Name,
		"-o=jsonpath={.items[*].status.boundVolumeSnapshotContentName}")
	for _, name := range strings.Fields(contents) {
		files = append(files, a.Cluster.DiskFile(a.Kubectl("get", "volumesnapshotcontent", name, "-o=jsonpath={.status.snapshotHandle}")))
	}
	return files
}

// newAppOfBothNames has a volume of each of the provisioner's names, and of each engine.
func newAppOfBothNames(t *testing.T) *app {
	t.Helper()
	s := scenario.New(t)
	s.Claim("old-name")
	s.Engine, s.Provisioner = scenario.Ganesha, scenario.CSI
	s.Claim("new-name")
	return newApp(t, s, "old-name", "new-name")
}

// Each way backs up what the one before has restored.
func TestVeleroRestoresANamespace(t *testing.T) {
	v := newVelero(t)
	v.install()
	a := newAppOfBothNames(t)
	name := a.Namespace.Name
	var ofBackup []string
	for _, way := range []struct{ name, flag string }{{"snapshot", "--snapshot-move-data=false"}, {"mover", "--snapshot-move-data"}, {"files", "--default-volumes-to-fs-backup"}} {
		a.change()
		v.create("backup", way.name, "--include-namespaces="+name, way.flag)
		if ofBackup == nil {
			ofBackup = a.snapshots()
		}
		v.restore(way.name, "--namespace-mappings="+name+":"+name+"-beside")
		a.assertRestored(name+"-beside", a.files)
		a.in(name+"-beside", fill)
		require.Equal(t, a.files, a.in(name, list), "the original is another volume")
		a.destroy(name + "-beside")

		a.destroy(name)
		v.restore(way.name)
		a.assertRestored(name, a.files)
		assert.Empty(t, a.Kubectl("get", "events", "--field-selector=type=Warning,source=nfsrwx", "-o=jsonpath={.items[*].message}"))
	}
	require.Len(t, ofBackup, 2)
	assert.ElementsMatch(t, ofBackup, a.snapshots(), "the data mover leaves none")
	v.run("backup", "delete", "snapshot", "--confirm")
	a.awaitDeleted(ofBackup)
}

// One volume is in OpenEBS's form and one in the first release's, and the pod keeps the mounts that it had.
func TestVeleroSnapshotsVolumesThatWereConvertedUnderTheirPod(t *testing.T) {
	v := newVelero(t)
	s := scenario.New(t)
	image, err := legacy.StandIn(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, s.Cluster.Load(t.Context(), image))
	s.Kind = scenario.NFS
	first := s.Volume("first")
	s.Kubectl("annotate", "pvc", first.ServerName, "--namespace="+first.ServerNamespace, "nfsrwx.io/autoConvert-")
	t.Cleanup(func() { assert.NoError(t, s.Cluster.Install(context.WithoutCancel(t.Context()))) })
	require.NoError(t, s.Cluster.Uninstall(t.Context()))
	claim, err := s.Namespace.Claims.Create(t.Context(), harness.NewClaim("openebs"), metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, legacy.Volume{Claim: claim, ServerNamespace: harness.DaemonNamespace}.Create(t.Context(), s.Cluster.Client))
	old, err := s.Namespace.AwaitBound(t.Context(), claim.Name)
	require.NoError(t, err)
	s.Kubectl("exec", s.Server(old).Name, "--namespace="+old.ServerNamespace, "--", "chmod", "777", "/nfsshare")
	a, name := newApp(t, s, "first", "openebs"), s.Namespace.Name
	a.change()

	require.NoError(t, s.Cluster.Install(t.Context()))
	v.install()
	for _, volume := range []*harness.Volume{first, old} {
		s.Await("the conversion of "+volume.PV.Name, func(context.Context) error {
			if s.Server(volume).Annotations["nfsrwx.io/kind"] != "csi" {
				return errors.New("its server is for the kind nfs")
			}
			return nil
		})
	}
	a.change()
	v.create("backup", "converted", "--include-namespaces="+name)
	require.Len(t, a.snapshots(), 2)
	v.restore("converted", "--namespace-mappings="+name+":"+name+"-beside")
	a.assertRestored(name+"-beside", a.files)
	assert.Equal(t, "0", s.Kubectl("get", "pod/app", "-o=jsonpath={..restartCount}"))
	a.destroy(name + "-beside")
}

// This is the recipe of docs/tasks/back-up.md.
func TestVeleroRestoresAnNFSVolumeThroughItsDisk(t *testing.T) {
	v := newVelero(t)
	v.install()
	s := scenario.New(t)
	s.Kind = scenario.NFS
	s.Volume("data")
	a, name := newApp(t, s, "data"), s.Namespace.Name
	a.change()
	v.create("backup", "team", "--include-namespaces="+name)
	v.create("backup", "team-disks", "--include-namespaces="+harness.DaemonNamespace, "--include-resources=pvc,pv", "--selector=nfs.openebs.io/nfs-pvc-namespace="+name)
	a.destroy(name)
	v.restore("team-disks")
	v.restore("team")
	a.assertRestored(name, a.files)
}

func TestVeleroRestoresIntoAnotherCluster(t *testing.T) {
	v := newVelero(t)
	v.install()
	a := newAppOfBothNames(t)
	name := a.Namespace.Name
	a.change()
	v.create("backup", "moved", "--include-namespaces="+name, "--snapshot-move-data")
	v.create("backup", "snapshotted", "--include-namespaces="+name)
	v.create("backup", "objects", "--include-namespaces="+name+","+harness.DaemonNamespace, "--snapshot-volumes=false")
	classes, ranges := filepath.Join(t.TempDir(), "classes.yaml"), func() string { return a.Kubectl("get", "servicecidrs", "-o=jsonpath={..cidrs}") }
	class := a.Kubectl("get", "pvc/new-name", "-o=jsonpath={.spec.storageClassName}")
	require.NoError(t, os.WriteFile(classes, []byte(a.Kubectl("get", "storageclass", class, "-o=yaml")), 0o600))
	firsts, firstRanges := append(a.disks(name), a.snapshots()...), ranges()

	require.NoError(t, a.Cluster.Replace(t.Context()))
	require.NotEqual(t, firstRanges, ranges())
	a.Kubectl("create", "--filename="+classes)
	v.install()
	for _, backup := range []string{"moved", "snapshotted"} {
		v.restore(backup)
		a.assertRestored(name, a.files)
		a.destroy(name)
	}
	v.run("backup", "delete", "snapshotted", "--confirm")
	v.kubectl("wait", "backups.velero.io/snapshotted", "--for=delete", "--timeout="+veleroPatience.String())

	v.restore("objects")
	a.assertRestored(name, a.files)
	require.Subset(t, firsts, a.disks(name), "these are the first cluster's very disks")
	a.Kubectl("delete", "pods,pvc", "--all")
	a.Await("the disks to be reported", func(context.Context) error {
		reports := a.Kubectl("get", "events", "--all-namespaces", "--field-selector=reason=Orphaned", "-o=jsonpath={.items[*].message}")
		if left := a.Kubectl("get", "pvc", "--namespace="+harness.DaemonNamespace, "-o=name"); strings.Count(reports, "another cluster") < 2 || left != "" {
			return errors.Errorf("the events say %q, and %q is left", reports, left)
		}
		return nil
	})
	for _, file := range firsts {
		assert.FileExists(t, file)
	}
}
