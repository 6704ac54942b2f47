// Package api tests the real daemon against a real control plane, under the shipped RBAC.
package api

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/cluster"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/standin"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

const (
	// guard only ends a test that would otherwise hang. It is no measure of speed.
	guard = 5 * time.Minute
	// home is the namespace of the daemon and the servers in the shipped manifests.
	home        = "openebs"
	provisioner = "openebs.io/nfsrwx"
	// These bound the load on the machine. Most tests wait far more than they work, and a busy one counts for several.
	ownPlanesAtOnce, busyWeight = 6, 3
	commonTestsAtOnce           = 20
)

var (
	binary      string
	ownPlanes   = semaphore.NewWeighted(ownPlanesAtOnce)
	busyPlanes  = semaphore.NewWeighted(1)
	commonTests = semaphore.NewWeighted(commonTestsAtOnce)
	common      struct {
		once   sync.Once
		plane  *plane
		daemon *daemon
		err    error
	}
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so the number of cores is the wrong limit.
	_ = flag.Set("test.parallel", "256")
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	dir, err := os.MkdirTemp("", "nfsrwx-api-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "provisioner-nfs")
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Minute)
	defer cancel()
	// These are the unit tests' flags, so their build cache serves.
	build := proc.Command(ctx, "go", "build", "-race", "-trimpath=false", "-o", binary, "./cmd/provisioner-nfs")
	build.Dir, build.Env = cluster.RepositoryRoot(), append(os.Environ(), "CGO_ENABLED=1")
	if _, err := proc.Output(build); err != nil {
		return err
	}
	// Under a test, the first build could outlast the guard of those beside it.
	if _, err := tools.BuildGoTools(ctx); err != nil {
		return err
	}

	if err := standin.BuildPools(); err != nil {
		return err
	}
	code := m.Run()
	if common.plane != nil {
		defer common.plane.stop()
	}
	if common.daemon != nil {
		common.daemon.Kill()
		if err := common.daemon.misconduct(); err != nil {
			return err
		}
	}
	if code != 0 {
		return errors.New("tests failed")
	}
	return nil
}

// plane is a control plane with nodes in zones a and b, a default backend class, and what the manifests install but the daemon's pods.
type plane struct {
	*cluster.ControlPlane
	kubelet *standin.Kubelet
	backend *standin.Backend
	// account is a kubeconfig with the daemon's rights.
	account string
	// program replaces the daemon that the tests have built.
	program string
	stop    func()
}

// Kubectl lifts kubectl's own limit of 32 s on discovery, which a busy control plane can pass.
func (p *plane) Kubectl(ctx context.Context, args ...string) (string, error) {
	return p.ControlPlane.Kubectl(ctx, append([]string{"--request-timeout=" + guard.String()}, args...)...)
}

func startBarePlane() (*plane, error) { return startPlaneBy(cluster.StartControlPlane) }

func startPlaneBy(start func(context.Context) (*cluster.ControlPlane, error)) (*plane, error) {
	starting, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	control, err := start(starting)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.Background())
	p := &plane{ControlPlane: control, stop: func() { end(); control.Stop() }}
	if p.kubelet, err = standin.StartKubelet(life, p.Client); err != nil {
		return p, err
	}
	p.kubelet.PlayPools(life, filepath.Join(p.Dir, "pools"))
	if p.backend, err = standin.StartBackend(life, p.Client); err != nil {
		return p, err
	}
	for _, zone := range []string{"a", "b"} {
		if err := p.kubelet.AddNode(starting, "node-"+zone, map[string]string{corev1.LabelTopologyZone: zone}); err != nil {
			return p, err
		}
	}
	_, err = p.Client.StorageV1().StorageClasses().Create(starting, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "disk", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: standin.Provisioner,
	}, metav1.CreateOptions{})
	return p, err
}

func (p *plane) install() error {
	ctx, cancel := context.WithTimeout(context.Background(), guard)
	defer cancel()
	_, err := p.Kubectl(ctx, "apply", "-f", "deploy/kubectl/prerequisites.yaml", "-f", "deploy/kubectl/nfsrwx.yaml", "-f", "deploy/kubectl/storageclass.yaml")
	if err == nil {
		p.account, err = p.KubeconfigFor(ctx, home, "openebs-nfs-provisioner")
	}
	return err
}

// onCommonPlane runs a test beside others, against one daemon with the shipped settings.
// It holds no lock, which a busy machine could make it lose.
func onCommonPlane(t *testing.T) *tenant {
	t.Helper()
	t.Parallel()
	takeTurn(t, commonTests, 1)
	common.once.Do(func() {
		if common.plane, common.err = startBarePlane(); common.err != nil {
			return
		}
		if common.err = common.plane.install(); common.err == nil {
			common.daemon, common.err = common.plane.launch(noElection, withNodePlugin)
		}
	})
	require.NoError(t, common.err)
	return common.plane.newTenant(t)
}

// onBarePlane gives a test a control plane of its own, with nothing of nfsrwx installed.
func onBarePlane(t *testing.T) *tenant {
	t.Helper()
	t.Parallel()
	return startPlaneFor(t, 1)
}

func takeTurn(t *testing.T, room *semaphore.Weighted, weight int64) {
	t.Helper()
	require.NoError(t, room.Acquire(t.Context(), weight))
	t.Cleanup(func() { room.Release(weight) })
}

func startPlaneFor(t *testing.T, weight int64) *tenant {
	t.Helper()
	takeTurn(t, ownPlanes, weight)
	p, err := startBarePlane()
	if p != nil {
		t.Cleanup(p.stop)
	}
	require.NoError(t, err)
	return p.newTenant(t)
}

// onOwnPlane is for a test that starts its own daemons, or changes what all volumes share.
func onOwnPlane(t *testing.T) *tenant {
	t.Helper()
	tn := onBarePlane(t)
	require.NoError(t, tn.install())
	return tn
}

// onBusyPlane is onOwnPlane for a test that keeps a core busy.
func onBusyPlane(t *testing.T) *tenant {
	t.Helper()
	t.Parallel()
	takeTurn(t, busyPlanes, 1)
	tn := startPlaneFor(t, busyWeight)
	require.NoError(t, tn.install())
	return tn
}
