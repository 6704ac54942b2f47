//go:build e2e

package e2e_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// It must not run in parallel with another test, since it takes the daemon away.
func TestAClaimRestoredWithoutItsPVGetsItsData(t *testing.T) {
	s := scenario.New(t)
	volume := s.Volume("data")
	sum := s.Client("writer", scenario.Node1, "data").Run("head -c 300000 /dev/urandom | tee /data/file | sha256sum; sync /data/file")
	s.Kubectl("delete", "pod/writer")

	core, ctx := s.Cluster.Client.CoreV1(), t.Context()
	backends := core.PersistentVolumeClaims(volume.ServerNamespace)
	claim, err := s.Namespace.Claims.Get(ctx, "data", metav1.GetOptions{})
	require.NoError(t, err)
	backend, err := backends.Get(ctx, volume.ServerName, metav1.GetOptions{})
	require.NoError(t, err)
	disk, err := core.PersistentVolumes().Get(ctx, backend.Spec.VolumeName, metav1.GetOptions{})
	require.NoError(t, err)

	t.Cleanup(func() { assert.NoError(t, s.Cluster.Install(context.WithoutCancel(ctx))) })
	require.NoError(t, s.Cluster.Uninstall(ctx))
	s.Kubectl("delete", "pvc/data")
	s.Kubectl("delete", "deployment,service,pvc", volume.ServerName, "--namespace="+volume.ServerNamespace)
	for _, pv := range []string{volume.PV.Name, disk.Name} {
		s.Kubectl("patch", "pv", pv, `--patch={"metadata":{"finalizers":null}}`)
		s.Kubectl("delete", "pv", pv)
	}
	require.NoError(t, s.Cluster.Install(ctx))

	for _, meta := range []*metav1.ObjectMeta{&claim.ObjectMeta, &backend.ObjectMeta, &disk.ObjectMeta} {
		*meta = metav1.ObjectMeta{Name: meta.Name, Labels: meta.Labels, Annotations: meta.Annotations}
		delete(meta.Annotations, "pv.kubernetes.io/bind-completed")
		delete(meta.Annotations, "pv.kubernetes.io/bound-by-controller")
	}
	claim.Spec.VolumeName, disk.Spec.ClaimRef.UID, disk.Spec.ClaimRef.ResourceVersion = "", "", ""
	_, err = s.Namespace.Claims.Create(ctx, claim, metav1.CreateOptions{})
	require.NoError(t, err)
	awaitEvent(s, "data", "waits for its disk")
	_, err = core.PersistentVolumes().Create(ctx, disk, metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = backends.Create(ctx, backend, metav1.CreateOptions{})
	require.NoError(t, err)

	assert.Equal(t, sum, s.Client("reader", scenario.Node2, "data").Run("sha256sum </data/file"))
	assert.Equal(t, volume.PV.Name, s.Kubectl("get", "pvc/data", "-o=jsonpath={.spec.volumeName}"))
}
