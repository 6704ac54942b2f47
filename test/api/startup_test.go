package api

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// runBinary is for runs that end before they reach a cluster.
func runBinary(t *testing.T, variables []string, args ...string) (string, int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), guard)
	defer cancel()
	process := exec.CommandContext(ctx, binary, args...)
	process.Env = append([]string{"OPENEBS_NAMESPACE=" + home, "OPENEBS_IO_K8S_MASTER=http://127.0.0.1:1"}, variables...)
	output, _ := process.CombinedOutput()
	return string(output), process.ProcessState.ExitCode()
}

func TestBadValueStopsTheStart(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{
		"OPENEBS_IO_NFS_SERVER_BACKEND_PVC_TIMEOUT=soon", "OPENEBS_IO_NFS_SERVER_USE_CLUSTERIP=maybe", "OPENEBS_IO_KUBE_CONFIG=/no/such/file",
		"OPENEBS_IO_NFS_SERVER_IMG=openebs/nfs-server-alpine:0.11.0",
	} {
		output, code := runBinary(t, []string{variable})
		name, value, _ := strings.Cut(variable, "=")
		assert.Equal(t, 1, code)
		assert.Contains(t, output, name+` is "`+value+`"`)
	}
	for _, flag := range []string{"--listen-address=nowhere", "--metrics-path=/healthz"} {
		output, code := runBinary(t, nil, flag)
		name, value, _ := strings.Cut(flag, "=")
		assert.Equal(t, 1, code)
		assert.Contains(t, output, name+` is "`+value+`"`)
	}
}

func TestNewerFormatStopsTheStart(t *testing.T) {
	tn := onOwnPlane(t)
	// A tenant cannot stop the daemon by dressing a claim up as a backend.
	tn.newClaim("other", func(c *claim) {
		c.Name, c.Annotations = "nfs-forged", map[string]string{"nfsrwx.io/format": "99"}
		c.Labels = map[string]string{"openebs.io/cas-type": "nfs-kernel", "persistent-volume": "forged"}
	})
	d := tn.startDaemon(noElection)
	c := tn.newVolume(shippedClass)
	tn.terminate(d)
	assert.Nil(t, find(tn, tn.Client.CoordinationV1().Leases(home), "openebs.io-nfsrwx"), "the election was off")

	waiting := tn.newClaim(shippedClass)
	for _, object := range []string{"pv/" + volumeName(c), "pvc/" + serverName(c)} {
		tn.kubectl("annotate", "--overwrite", "-n", home, object, "nfsrwx.io/format=4")
		d = tn.startDaemon()
		assert.Equal(t, 1, tn.exitCode(d))
		assert.Contains(t, d.log(), volumeName(c)+` has format "4"`)
		tn.kubectl("annotate", "--overwrite", "-n", home, object, "nfsrwx.io/format="+presentFormat)
	}
	assert.True(t, tn.hasNothing(waiting), "no controller may start")
}

func TestEnvironmentReachesVolumes(t *testing.T) {
	tn := onOwnPlane(t)
	backend := tn.newClass(nil, asBackend(storagev1.VolumeBindingImmediate))
	d := tn.startDaemon(
		"OPENEBS_IO_NFS_SERVER_IMG=example.com/nfs:2", "OPENEBS_IO_NFS_SERVER_IMAGE_PULL_SECRET=pull",
		"OPENEBS_IO_EXPORTS_SC="+backend, "OPENEBS_IO_NFS_SERVER_USE_CLUSTERIP=false",
		"OPENEBS_IO_NFS_SERVER_NODE_AFFINITY=topology.kubernetes.io/zone:[b, c],kubernetes.io/hostname",
		"OPENEBS_IO_NFS_SERVER_BACKEND_PVC_TIMEOUT=3", "OPENEBS_IO_NFS_SERVER_GARBAGE_COLLECTION_ENABLED=false",
		"OPENEBS_IO_ENABLE_ANALYTICS=true", "OPENEBS_IO_INSTALLER_TYPE=helm", "OPENEBS_SERVICE_ACCOUNT=any", "NODE_NAME=any")
	c := tn.newClaim(shippedClass)
	assert.Equal(t, serverName(c)+".openebs.svc.cluster.local", tn.awaitBound(c).Spec.NFS.Server)
	assert.Equal(t, backend, *tn.backendOf(c).Spec.StorageClassName)
	pod := tn.podsOf(c)[0].Spec
	assert.Equal(t, "example.com/nfs:2", pod.Containers[0].Image)
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "pull"}}, pod.ImagePullSecrets)
	assert.Equal(t, "node-b", pod.NodeName)

	absent := tn.newClass(nil, neverBinds)
	stuck := tn.newClaim(tn.newClass(map[string]string{"backendStorageClass": absent}))
	tn.awaitWarning(stuck, "timed out waiting for PVC{openebs/"+serverName(stuck)+"}", "example.com/absent")
	assert.Positive(t, d.metric(`nfs_volume_provisioner_persistentvolume_create_failed_total{process="create"}`))
	remove(tn, tn.claims(), stuck.Name)
	tn.awaitWarning(tn.backendOf(stuck), "garbage collection is off")
	require.Nil(t, tn.backendOf(stuck).DeletionTimestamp)
}
