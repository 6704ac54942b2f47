package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/cluster"
)

// The API tests prove the shipped RBAC only if a service account's kubeconfig is really held to it.
func TestServiceAccountsAreHeldToTheirRoles(t *testing.T) {
	plane, err := cluster.StartControlPlane(t.Context())
	require.NoError(t, err)
	t.Cleanup(plane.Stop)

	kubeconfig, err := plane.KubeconfigFor(t.Context(), "default", "default")
	require.NoError(t, err)
	account, err := cluster.Connect(kubeconfig)
	require.NoError(t, err)
	_, err = account.Client.CoreV1().Secrets("default").List(t.Context(), metav1.ListOptions{})
	require.True(t, apierrors.IsForbidden(err), "got %v", err)

	_, err = plane.Kubectl(t.Context(), "get", "secrets")
	require.NoError(t, err)

	plane.Stop()
	_, err = plane.Client.Discovery().ServerVersion()
	require.Error(t, err)
	require.NoDirExists(t, plane.Dir)
}
