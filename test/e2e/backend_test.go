//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/backend"
	"github.com/nfsrwx/nfsrwx/test/backend/driver"
	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// diskOf returns the backend's own name for the volume's disk.
func diskOf(s *scenario.Scenario, volume *harness.Volume) string {
	pv := s.Kubectl("get", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, "-o=jsonpath={.spec.volumeName}")
	return s.Kubectl("get", "pv", pv, "-o=jsonpath={.spec.csi.volumeHandle}")
}

// deviceName returns what a node's shell expands to its name for the disk, such as sdb, or to nothing.
func deviceName(s *scenario.Scenario, volume *harness.Volume) string {
	return `$(grep -ls ` + diskOf(s, volume) + ` /sys/block/sd*/device/vpd_pg80 | cut -d / -f 4 || true)`
}

// mountPoint returns what a node's shell expands to the place where the driver has mounted the disk.
func mountPoint(s *scenario.Scenario, volume *harness.Volume) string {
	return `"$(findmnt -n -f -o TARGET -S /dev/` + deviceName(s, volume) + `)"`
}

// isMounted also sees a filesystem that only another namespace, or nfsd, holds.
func isMounted(s *scenario.Scenario, node string, volume *harness.Volume) bool {
	return s.Shell(node, `[[ ! -e /sys/fs/ext4/`+deviceName(s, volume)+`/journal_task && ! -e /sys/fs/xfs/`+deviceName(s, volume)+`/log ]] || echo yes`) != ""
}

// assertAlwaysUnmountedFirst goes by what each node found on the disk as it mounted it, and so by no clock.
func assertAlwaysUnmountedFirst(t *testing.T, s *scenario.Scenario, volume *harness.Volume) {
	t.Helper()
	for _, node := range harness.Nodes() {
		assert.Empty(t, uncleanMounts(s, node, volume), "two nodes had the disk at once")
	}
}

func uncleanMounts(s *scenario.Scenario, node string, volume *harness.Volume) string {
	return s.Shell(node, fmt.Sprintf("grep -a '%s %s' /var/log/csi-node.log || true", diskOf(s, volume), driver.Unclean))
}

func sized(size string) func(*corev1.PersistentVolumeClaim) {
	return func(claim *corev1.PersistentVolumeClaim) {
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse(size)
	}
}

func TestAVolumeOnXFSGrowsAndIsClonedLarger(t *testing.T) {
	t.Parallel()
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		s.Backend = backend.XFSClass
		volume := s.Volume("data", sized("1G"))
		assert.Equal(t, "960Mi", volume.PV.Spec.Capacity.Storage().String(), "the backend rounds up")
		assert.Equal(t, "xfs\n", inServer(s, s.Server(volume), "stat -f -c %T /nfsshare"))
		source := s.Client("source", scenario.Node1, "data")
		source.Run("echo kept >/data/file; sync /data/file")
		s.Claim("clone", from("PersistentVolumeClaim", "data"), sized("3Gi"))
		clone := s.Client("clone", scenario.Node1, "clone")
		assert.Equal(t, "kept\n", clone.Run("cat /data/file"))
		assert.Greater(t, mebibytes(t, clone), 2900)

		s.Kubectl("patch", "pvc/data", `--patch={"spec":{"resources":{"requests":{"storage":"2G"}}}}`)
		s.Kubectl("wait", "pvc/data", "--for=jsonpath={.status.capacity.storage}=2G", "--timeout="+harness.Patience.String())
		assert.Greater(t, mebibytes(t, source), 1800)
	})
}

func TestAVolumeOnAHostPathSurvivesARestart(t *testing.T) {
	t.Parallel()
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		s.Backend = backend.HostPathClass
		volume := s.Volume("data")
		node := s.Server(volume).Spec.NodeName
		work := startWorkload(t, s.Client("client", scenario.OtherNode(node), "data"))
		s.DeleteServer(volume)
		assert.Equal(t, node, s.Server(volume).Spec.NodeName)
		work.longestStep()
		work.verify(s, volume)
		assert.Regexp(t, `\ndata +1Gi +- +Serving`, plugin(t, s, "list"), "the node's use is not the volume's")
		s.Await("the kubelet to get no usage", func(context.Context) error {
			if !strings.Contains(s.Kubectl("get", "--raw=/api/v1/nodes/"+scenario.OtherNode(node)+"/proxy/metrics"), `grpc_status_code="FailedPrecondition",method_name="/csi.v1.Node/NodeGetVolumeStats"`) {
				return errors.New("it has not been told so")
			}
			return nil
		})
	})
}

func TestAClaimSaysThatItsNodeTakesNoMoreDisks(t *testing.T) {
	s := scenario.New(t)
	hog := harness.NewClientPod("hog", scenario.Node1, "")
	hog.Spec.Volumes, hog.Spec.Containers[0].VolumeMounts = nil, nil
	for i := range driver.MaxAttachments {
		name := fmt.Sprint("disk-", i)
		s.Claim(name, sized("16Mi"), func(claim *corev1.PersistentVolumeClaim) {
			claim.Spec.StorageClassName, claim.Spec.AccessModes = nil, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		})
		hog.Spec.Volumes = append(hog.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}})
	}
	_, err := s.Namespace.Pods.Create(t.Context(), hog, metav1.CreateOptions{})
	require.NoError(t, err)
	s.Await("the pod to take every attachment", func(ctx context.Context) error {
		_, err := s.Cluster.Kubectl(ctx, "wait", "--namespace="+s.Namespace.Name, "pod/hog", "--for=condition=PodScheduled", "--timeout=10s")
		return err
	})

	s.Claim("data", s.OfClass(onlyOn(scenario.Node1)))
	awaitEvent(s, "data", "exceed max volume count")
	s.Kubectl("delete", "pod/hog")
	_, err = s.Namespace.AwaitBound(t.Context(), "data")
	require.NoError(t, err)
	assert.Contains(t, strings.Fields(s.Kubectl("get", "volumeattachments", "-o=jsonpath={..nodeName}")), scenario.Node1)
}
