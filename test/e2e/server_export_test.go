//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func TestServerShowsOnlyTheVolume(t *testing.T) {
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data", func(claim *corev1.PersistentVolumeClaim) {
			claim.Annotations = map[string]string{"cas.openebs.io/config": `[{name: FilePermissions, data: {UID: "7", GID: "2000", mode: "2770"}}]`}
		})
		server := s.Server(volume)
		client := s.Client("client", scenario.OtherNode(server.Spec.NodeName), "data", func(pod *corev1.Pod) {
			pod.Spec.SecurityContext.SupplementalGroups = []int64{2000}
		})
		assert.Equal(t, "7 2000 2770\n", client.Run("stat -c '%u %g %a' /data"))
		assert.Equal(t, "file\n", client.Run("touch /data/file; ls -A /data"), "written through a supplementary group")

		source := volume.PV.Spec.NFS
		list := func(path string) string {
			return s.Shell(client.Node, fmt.Sprintf(`cd "$(mktemp -d)"; mkdir m
			if mount.nfs '%s' m -o nfsvers=4.1,retry=0; then ls -A m || true; umount --internal-only m; fi`, mountSource(source.Server, path)))
		}
		assert.Equal(t, "file\n", list(source.Path))
		root := map[scenario.Engine]string{scenario.Kernel: "Permission denied", scenario.Ganesha: volume.PV.Name}
		assert.Contains(t, list("/"), root[s.Engine])
		for _, wrong := range []string{"/pvc-another", "/nfsshare", "/lost+found", source.Path + "/../.nfsrwx"} {
			assert.Contains(t, list(wrong), "No such file or directory", wrong)
		}

		limit := map[scenario.Engine]int{scenario.Kernel: 20 << 10, scenario.Ganesha: 64 << 10}
		assert.LessOrEqual(t, residentKiB(t, s, server), limit[s.Engine])
	})
}

func residentKiB(tb testing.TB, s *scenario.Scenario, server *corev1.Pod) int {
	tb.Helper()
	resident := 0
	for _, field := range strings.Fields(inServer(s, server, `for pid in 1 $(pidof rpc.mountd nfsdcld ganesha.nfsd); do grep VmRSS /proc/$pid/status; done | tr -cd '0-9\n'`)) {
		kibibytes, err := strconv.Atoi(field)
		require.NoError(tb, err)
		resident += kibibytes
	}
	tb.Logf("the server's processes hold %d KiB", resident)
	return resident
}

// The exports line leaves out `insecure` and the loopback network, and the server must still find its export.
const oldVolume = `
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: disk}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 64Mi}}}
- apiVersion: v1
  kind: Service
  metadata: {name: server}
  spec: {selector: {app: server}, ports: [{port: 2049}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: nfs-pvc-9e46b68d-be19-4752-935b-4daf57c0b28e, labels: {app: server}}
  spec:
    strategy: {type: Recreate}
    selector: {matchLabels: {app: server}}
    template:
      metadata: {labels: {app: server}}
      spec:
        nodeSelector: {kubernetes.io/hostname: node1}
        volumes: [{name: exports-dir, persistentVolumeClaim: {claimName: disk}}]
        containers:
        - name: nfs-server
          image: %s
          securityContext: {privileged: true}
          volumeMounts: [{name: exports-dir, mountPath: /nfsshare}]
          env:
          - {name: SHARED_DIRECTORY, value: /nfsshare}
          - {name: CUSTOM_EXPORTS_CONFIG, value: "/nfsshare 172.30.0.0/24(rw,fsid=0,sync,no_root_squash)"}
          - {name: NFS_LEASE_TIME, value: "90"}
          - {name: NFS_GRACE_TIME, value: "90"}
          - {name: FILEPERMISSIONS_UID, value: "1000"}
          - {name: FILEPERMISSIONS_GID}
          - {name: FILEPERMISSIONS_MODE}
`

func TestServerServesUnderTheOldPodSpec(t *testing.T) {
	s := scenario.New(t)
	image := s.Kubectl("get", "deployment", harness.DaemonName, "--namespace="+harness.DaemonNamespace,
		`-o=jsonpath={..env[?(@.name=="OPENEBS_IO_NFS_SERVER_IMG")].value}`)
	manifest := filepath.Join(t.TempDir(), "volume.yaml")
	require.NoError(t, os.WriteFile(manifest, fmt.Appendf(nil, oldVolume, image), 0o600))
	s.Kubectl("apply", "--filename="+manifest)
	address := s.Kubectl("get", "service/server", "-o=jsonpath={.spec.clusterIP}")
	s.Kubectl("wait", "deployment", "--selector=app=server", "--for=condition=Available", "--timeout="+harness.Patience.String())

	// The client must unmount before the namespace's deletion ends its server.
	t.Cleanup(func() {
		_, err := s.Cluster.Kubectl(context.WithoutCancel(t.Context()), "delete", "pod/client", "--ignore-not-found", "--namespace="+s.Namespace.Name, "--timeout="+harness.Patience.String())
		assert.NoError(t, err)
	})
	client := s.Client("client", scenario.Node2, "", func(pod *corev1.Pod) {
		pod.Spec.Volumes[0].VolumeSource = corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{Server: address, Path: "/"}}
	})
	holder := startLocker(t, client, "hold")
	assert.Equal(t, ".nfsrwx\nlocked\nlost+found\n", client.Run("ls -A /data"))

	s.Kubectl("delete", "pod", "--selector=app=server")
	t.Logf("a new pod, with a new host name, stalled the client for %s", holder.longestStep())
}
