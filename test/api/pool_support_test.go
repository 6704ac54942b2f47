package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// newPooledClass gives pools of 10Gi, on a backend of their own whose disks can grow.
func (tn *tenant) newPooledClass(parameters map[string]string, edits ...func(*storagev1.StorageClass)) string {
	tn.t.Helper()
	expands := func(class *storagev1.StorageClass) { class.AllowVolumeExpansion = new(true) }
	all := map[string]string{"poolSize": "10Gi", "backendStorageClass": tn.newClass(nil, asBackend("Immediate"), expands)}
	maps.Copy(all, parameters)
	return tn.newClass(all, append(edits, ofCSIDriver, expands)...)
}

// pool is one's server, by its name.
type pool struct {
	*tenant
	server string
}

func (tn *tenant) poolOf(c *claim) pool {
	tn.t.Helper()
	_, server, _ := strings.Cut(tn.awaitBound(c).Annotations["nfsrwx.io/server-name"], "/")
	require.Regexp(tn.t, `^nfs-pool-[0-9a-f]{12}$`, server)
	return pool{tn, server}
}

func (p pool) name() string { return strings.TrimPrefix(p.server, "nfs-") }

func (p pool) backend() *claim {
	return find(p.tenant, p.Client.CoreV1().PersistentVolumeClaims(p.servers), p.server)
}

func (p pool) pods() []corev1.Pod {
	p.t.Helper()
	pods, err := p.Client.CoreV1().Pods(p.servers).List(p.ctx, metav1.ListOptions{LabelSelector: standin.PoolLabel + "=" + p.name()})
	require.NoError(p.t, err)
	return pods.Items
}

// disk returns the directory that stands for it.
func (p pool) disk() string { return p.kubelet.PoolDisk(p.backend().Spec.VolumeName) }

func fileOf(disk string, c *claim) string {
	return filepath.Join(disk, "volumes", string(c.UID), "data", "file")
}

// write gives a volume a file with its claim's name.
func (tn *tenant) write(c *claim) string {
	tn.t.Helper()
	path := fileOf(tn.poolOf(c).disk(), c)
	require.NoError(tn.t, os.WriteFile(path, []byte(c.Name), 0o600))
	return path
}

func contentOf(path string) string {
	text, _ := os.ReadFile(path) // A file that is missing is empty.
	return string(text)
}

// awaitGone waits until nothing is left of the pool.
func (p pool) awaitGone() {
	p.t.Helper()
	p.await("the pool is gone", func() bool {
		return !strings.Contains(p.kubectl("get", "pv,pvc,deployments,services,pods", "-n", p.servers, "--no-headers"), p.server)
	})
}

// grow plays the backend's resizer, and returns the size that it was asked for.
func (p pool) grow() string {
	p.t.Helper()
	p.await("the backend is asked for more", func() bool {
		backend := p.backend()
		return backend.Spec.Resources.Requests.Storage().Cmp(*backend.Status.Capacity.Storage()) > 0
	})
	backend := p.backend()
	require.NoError(p.t, p.kubelet.ResizePool(backend))
	size := backend.Spec.Resources.Requests.Storage().String()
	p.kubectl("patch", "pvc", p.server, "-n", p.servers, "--subresource=status", "--type=merge", fmt.Sprintf(`--patch={"status":{"capacity":{"storage":%q}}}`, size))
	return size
}

func (tn *tenant) awaitState(c *claim, prefix string) {
	tn.t.Helper()
	tn.await("the claim's state is "+prefix, func() bool {
		return strings.HasPrefix(find(tn, tn.claims(), c.Name).Annotations["nfsrwx.io/state"], prefix)
	})
}

// manifest is a directory's, as format 3 stores it.
type manifest struct {
	Size        int64
	Snapshot    bool
	Permissions struct {
		GID  int
		Mode string
	}
	Record struct {
		Volume      string
		Claim       struct{ Namespace, Name string }
		Terms       struct{ ReclaimPolicy string }
		Provisional bool
	}
}

// manifestsOn returns those of a disk, by their identities.
func manifestsOn(disk string) map[string]manifest {
	found := map[string]manifest{}
	paths, _ := filepath.Glob(disk + "/volumes/*/manifest.json")
	for _, path := range paths {
		var m manifest
		if json.Unmarshal([]byte(contentOf(path)), &m) == nil {
			found[filepath.Base(filepath.Dir(path))] = m
		}
	}
	return found
}

// dropPV removes one past its finalizers.
func (tn *tenant) dropPV(name string) {
	tn.t.Helper()
	tn.kubectl("delete", "pv", name, "--wait=false")
	_, _ = tn.Kubectl(tn.ctx, "patch", "pv", name, `--patch={"metadata":{"finalizers":null}}`) // It may have gone by itself.
}
