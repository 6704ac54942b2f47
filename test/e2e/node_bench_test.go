//go:build e2e

package e2e_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// BenchmarkNodePlugin measures the plugin at rest, once the kubelet has asked it for each volume's usage.
func BenchmarkNodePlugin(b *testing.B) {
	const volumes, node = 20, scenario.Node2
	s := scenario.New(b)
	for i := range volumes {
		// All at once, they would starve the emulated workers.
		s.Volume(fmt.Sprint("data-", i))
	}
	s.Client("client", node, "data-0", func(pod *corev1.Pod) {
		for i := 1; i < volumes; i++ {
			name := fmt.Sprint("data-", i)
			source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
			pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
		}
	})
	time.Sleep(2 * time.Minute)
	for _, program := range []string{"nfs-node", "csi-node-driver-registrar"} {
		// The backend's registrars run from /state.
		resident := s.Shell(node, `for process in /proc/[0-9]*; do case $(readlink $process/exe || true) in
			/state/*) ;; */`+program+`) awk '/^VmRSS/ {print $2}' $process/status ;; esac; done`)
		kib, err := strconv.ParseFloat(strings.TrimSpace(resident), 64)
		require.NoError(b, err)
		b.ReportMetric(kib/1024, "MiB-"+program)
	}
}
