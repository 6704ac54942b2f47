//go:build e2e

package e2e_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/figure"
	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

//go:embed testdata/plain-nfsd.sh
var plainNfsd string

// Emulated workers move a few MiB a second, which bounds the rounds and the files' size.
const fioRounds = 5

var fioJobs = []struct {
	name, options string
	// unitBytes is what counts as one.
	unitBytes float64
}{
	{"Sequential write, MiB/s", "--name=large --rw=write --bs=1m --size=32m --end_fsync=1", 1 << 20},
	{"Sequential read, MiB/s", "--name=large --rw=read --bs=1m --size=32m --invalidate=1", 1 << 20},
	{"4 KiB random writes with fsync, per second", "--name=large --rw=randwrite --bs=4k --size=32m --fsync=1 --time_based --runtime=3", 4 << 10},
	{"4 KiB files created, per second", "--name=small --directory=small --rw=write --bs=4k --filesize=4k --nrfiles=150 --openfiles=1 --create_on_open=1 --file_service_type=sequential --fsync_on_close=1", 4 << 10},
}

// mounted is a server on node1, and where node2 has it.
type mounted struct{ name, directory string }

// BenchmarkMount runs each job on one server after another, and compares within that round, as the machine's speed drifts.
func BenchmarkMount(b *testing.B) {
	s := scenario.New(b)
	var image string
	var servers []mounted
	for _, class := range []struct{ name, engine, durability string }{{"kernel", "kernel", "sync"}, {"kernel-async", "kernel", "async"}, {"ganesha", "ganesha", "sync"}} {
		volume := s.Volume(class.name, s.OfClass(map[string]string{
			"serverType": class.engine, "durability": class.durability, "serverNodeSelector": corev1.LabelHostname + ": " + scenario.Node1,
		}))
		image = s.Server(volume).Spec.Containers[0].Image
		s.Client(class.name, scenario.Node2, class.name)
		servers = append(servers, mounted{class.name, "/var/lib/kubelet/pods/*/volumes/kubernetes.io~nfs/" + volume.PV.Name})
	}
	// The reference is measured twice, which shows how much of a ratio is noise.
	reference := mountPlainNfsd(b, s, image)
	servers = append([]mounted{{"By hand", reference}}, append(servers, mounted{"By hand, again", reference})...)

	header, lines := []string{"Job"}, [][]string{}
	for _, server := range servers {
		header = append(header, server.name)
	}
	for _, job := range fioJobs {
		speeds := make([][]float64, len(servers))
		// The first round warms up, and sits out a grace period.
		for round := range fioRounds + 1 {
			for step := range servers {
				i := (round + step) % len(servers)
				if speed := runFio(b, s, servers[i], job.options) / job.unitBytes; round > 0 {
					speeds[i] = append(speeds[i], speed)
				}
			}
		}
		line := []string{job.name, figure.Spread(speeds[0], func(speed float64) string { return fmt.Sprintf("%.0f", speed) })}
		for _, ratios := range speeds[1:] {
			for round := range ratios {
				ratios[round] /= speeds[0][round]
			}
			line = append(line, figure.Spread(ratios, func(ratio float64) string { return fmt.Sprintf("%.2f", ratio) }))
		}
		b.Log(line)
		lines = append(lines, line)
	}
	fmt.Print("\n", figure.Table(header, lines))
}

// runFio returns bytes per second.
func runFio(b *testing.B, s *scenario.Scenario, server mounted, options string) float64 {
	b.Helper()
	output := s.Shell(scenario.Node2, fmt.Sprintf("cd %s; rm -rf small; mkdir small; fio --output-format=json --fallocate=none %s 2>/dev/null", server.directory, options))
	type direction struct {
		Bytes float64 `json:"io_bytes"`
	}
	var result struct {
		Jobs []struct {
			Milliseconds float64 `json:"job_runtime"`
			Read, Write  direction
		}
	}
	require.NoError(b, json.Unmarshal([]byte(output), &result), output)
	job := result.Jobs[0]
	require.Positive(b, job.Read.Bytes+job.Write.Bytes)
	return 1000 * (job.Read.Bytes + job.Write.Bytes) / job.Milliseconds
}

// mountPlainNfsd serves a disk of the same backend from a bare pod, and mounts it at the pod's own address with the default options.
func mountPlainNfsd(b *testing.B, s *scenario.Scenario, image string) string {
	b.Helper()
	const name, directory = "by-hand", "/mnt/by-hand"
	s.Kubectl("label", "--overwrite", "namespace", s.Namespace.Name, "pod-security.kubernetes.io/enforce=privileged")
	s.Claim(name, func(claim *corev1.PersistentVolumeClaim) {
		claim.Spec.StorageClassName, claim.Spec.AccessModes = nil, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	})
	pod := harness.NewClientPod(name, scenario.Node1, name)
	pod.Spec.SecurityContext, pod.Spec.Containers = nil, []corev1.Container{{
		Name: "nfsd", Image: image, Command: []string{"sh", "-c", plainNfsd},
		SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
		VolumeMounts:    []corev1.VolumeMount{{Name: "data", MountPath: "/export"}},
	}}
	_, err := s.Namespace.Pods.Create(b.Context(), pod, metav1.CreateOptions{})
	require.NoError(b, err)
	require.NoError(b, s.Namespace.AwaitReady(b.Context(), name))
	pod, err = s.Namespace.Pods.Get(b.Context(), name, metav1.GetOptions{})
	require.NoError(b, err)
	inServer(s, pod, `until grep -qs '^[1-9]' /proc/fs/nfsd/threads; do sleep 0.2; done`)

	s.Shell(scenario.Node2, fmt.Sprintf("mkdir -p %s; mount -t nfs -o nfsvers=4.1 %s %[1]s", directory, mountSource(pod.Status.PodIP, "/")))
	b.Cleanup(func() {
		_, err := s.Cluster.Shell(context.WithoutCancel(b.Context()), scenario.Node2, "umount --internal-only "+directory)
		assert.NoError(b, err)
	})
	return directory
}
