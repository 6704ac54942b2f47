package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/cluster"
	"github.com/nfsrwx/nfsrwx/test/standin"
)

const (
	home    = "openebs"
	account = "openebs-nfs-provisioner"
	tenant  = "tenant"

	healthyClass, stuckClass = "healthy", "stuck"
	// clients is how many requests the benchmark has under way at once.
	clients = 32
	// stageTimeout only ends a run that hangs.
	stageTimeout = 2 * time.Hour
)

// stage is a fresh control plane, so that no run inherits another's events and history.
type stage struct {
	*cluster.ControlPlane
	kubelet *standin.Kubelet
	census  *census
	audit   auditLog
	// made numbers the claims.
	made int
}

// onStage runs a function on a stage of its own.
func onStage[T any](ctx context.Context, use func(context.Context, *stage) (T, error)) (result T, err error) {
	ctx, cancel := context.WithTimeout(ctx, stageTimeout)
	defer cancel()
	dir, err := os.MkdirTemp("", "nfsrwx-bench-")
	if err != nil {
		return result, errors.WithStack(err)
	}
	defer os.RemoveAll(dir)
	s := &stage{audit: auditLog{dir}}
	flags, err := s.audit.prepare()
	if err != nil {
		return result, err
	}
	if s.ControlPlane, err = cluster.StartWithFlags(ctx, flags, nil); err != nil {
		return result, err
	}
	defer s.Stop()
	// The stand-ins must stop first, or they complain of the API server's end.
	defer cancel()
	for _, step := range []func(context.Context) error{s.playNodes, s.install} {
		if err := step(ctx); err != nil {
			return result, errors.Wrap(err, "set up the cluster")
		}
	}
	if s.census, err = startCensus(ctx, s.Client); err != nil {
		return result, err
	}
	return use(ctx, s)
}

func (s *stage) playNodes(ctx context.Context) (err error) {
	if s.kubelet, err = standin.StartKubelet(ctx, s.Client); err != nil {
		return err
	}
	s.kubelet.PlayPools(ctx, filepath.Join(s.Dir, "pools"))
	for _, node := range []string{"node-1", "node-2"} {
		if err := s.addNode(ctx, node); err != nil {
			return err
		}
	}
	// It answers for every server, so that the daemon pays for asking them.
	address, err := standin.PlayStatusPort(ctx, func(*http.Request) string {
		return `{"bytesUsed":1610612736,"bytesFree":9126805504,"inodesUsed":2041,"inodesFree":653319}`
	})
	if err != nil {
		return err
	}
	s.kubelet.GiveAddress(address)
	_, err = standin.StartBackend(ctx, s.Client)
	return err
}

func (s *stage) addNode(ctx context.Context, name string) error {
	if err := s.kubelet.AddNode(ctx, name, map[string]string{corev1.LabelTopologyZone: standin.DefaultZone}); err != nil {
		return err
	}
	return s.kubelet.Heartbeat(ctx, name)
}

func (s *stage) install(ctx context.Context) error {
	if _, err := s.Kubectl(ctx, "apply", "-f", "deploy/kubectl/prerequisites.yaml", "-f", "deploy/kubectl/nfsrwx.yaml"); err != nil {
		return err
	}
	if err := s.addNamespace(ctx, tenant); err != nil {
		return err
	}
	for _, class := range []*storagev1.StorageClass{
		{ObjectMeta: metav1.ObjectMeta{Name: "disk"}, Provisioner: standin.Provisioner},
		// Behind this mode a stuck claim costs most, as it has a server pod too.
		{ObjectMeta: metav1.ObjectMeta{Name: "absent"}, Provisioner: "example.com/absent", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer)},
		sharedClass(healthyClass, "disk"), sharedClass(stuckClass, "absent"),
	} {
		if _, err := s.Client.StorageV1().StorageClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) addNamespace(ctx context.Context, name string) error {
	_, err := s.Client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

// sharedClass names its backend as OpenEBS 0.11 reads it. Its parameters give work to every loop that a class can switch on.
func sharedClass(name, backend string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{
			"cas.openebs.io/config": "[{name: BackendStorageClass, value: " + backend + "}]",
		}},
		Provisioner: "openebs.io/nfsrwx",
		Parameters:  map[string]string{"failover": "fast", "idleAfter": "24h", "autoscalerShield": "true", "allowedClients": "nodes"},
	}
}

func newClaim(name, class string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany},
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}
}

func (s *stage) nextNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		s.made++
		names[i] = fmt.Sprintf("claim-%05d", s.made)
	}
	return names
}

func (s *stage) createClaim(ctx context.Context, name, class string) (*corev1.PersistentVolumeClaim, error) {
	return s.Client.CoreV1().PersistentVolumeClaims(tenant).Create(ctx, newClaim(name, class), metav1.CreateOptions{})
}

// forEach works through the items with all clients.
func forEach[T any](items []T, work func(T) error) error {
	var group errgroup.Group
	group.SetLimit(clients)
	for _, item := range items {
		group.Go(func() error { return work(item) })
	}
	return group.Wait()
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
