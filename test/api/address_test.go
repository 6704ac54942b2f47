package api

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/cluster"
	"github.com/nfsrwx/nfsrwx/test/standin"
)

// onCrampedPlane is onOwnPlane with 14 Service addresses, one node, and no default backend class.
func onCrampedPlane(t *testing.T) *tenant {
	t.Helper()
	t.Parallel()
	takeTurn(t, ownPlanes, 1)
	control, err := cluster.StartWithFlags(t.Context(), []string{"--service-cluster-ip-range=10.96.0.0/28"}, nil)
	require.NoError(t, err)
	t.Cleanup(control.Stop)
	p := &plane{ControlPlane: control}
	p.kubelet, err = standin.StartKubelet(t.Context(), p.Client)
	require.NoError(t, err)
	p.backend, err = standin.StartBackend(t.Context(), p.Client)
	require.NoError(t, err)
	require.NoError(t, p.kubelet.AddNode(t.Context(), "node-a", map[string]string{corev1.LabelTopologyZone: standin.DefaultZone}))
	require.NoError(t, p.install())
	return p.newTenant(t)
}

// takeFreeAddresses returns the Services that it has made.
func (tn *tenant) takeFreeAddresses() (names []string) {
	tn.t.Helper()
	for {
		service, err := tn.Client.CoreV1().Services(tn.namespace).Create(tn.ctx, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "filler-"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
		}, metav1.CreateOptions{})
		if err != nil && strings.Contains(err.Error(), "range is full") {
			return names
		}
		require.NoError(tn.t, err)
		names = append(names, service.Name)
	}
}

// A client of the old volume could not tell that another answers at its address. The audit sees even a moment of that.
func TestNoServerGetsAnAddressThatAnotherPVNames(t *testing.T) {
	tn := onCrampedPlane(t)
	audit := tn.startAudit()
	class := tn.newClass(map[string]string{"backendStorageClass": tn.newClass(nil, asBackend("Immediate"))}, underRetain)
	d := tn.startDaemon(noElection)
	inUse, paused, released := tn.newBackedUpVolume(class), tn.newBackedUpVolume(class), tn.newBackedUpVolume(class)
	old := []*backup{inUse, paused, released}
	tn.terminate(d)

	tn.pauseRepair(paused.claim, "true")
	remove(tn, tn.claims(), released.claim.Name)
	tn.awaitReleased(released.claim)
	fillers := tn.takeFreeAddresses()
	var taken []string
	var newcomers []*claim
	for _, b := range old {
		remove(tn, tn.Client.CoreV1().Services(home), b.service.Name)
		taken, newcomers = append(taken, b.pv.Spec.NFS.Server), append(newcomers, tn.newClaim(class))
	}

	tn.await("the daemon is ready", tn.startDaemon(noElection).ready)
	tn.holds("no new claim binds, as PVs name all the free addresses", 15*time.Second, func() bool { return !slices.ContainsFunc(newcomers, tn.isBound) })
	tn.awaitServing(inUse.claim, inUse.disk.Name)
	for _, name := range fillers[:len(newcomers)] {
		remove(tn, tn.Client.CoreV1().Services(tn.namespace), name)
	}
	for _, c := range newcomers {
		assert.NotContains(t, taken, tn.awaitBound(c).Spec.NFS.Server)
	}
	tn.pauseRepair(paused.claim, "false")
	for _, b := range old {
		tn.awaitServing(b.claim, b.disk.Name)
	}
	audit.catchUp()
}
