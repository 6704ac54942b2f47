// Package scenario is the end-to-end tests' view of the harness. Each method fails the test on an error,
// and each wait ends after harness.Patience.
//
//	s := scenario.New(t)
//	volume := s.Volume("data")
//	writer := s.Client("writer", scenario.OtherNode(s.Server(volume).Spec.NodeName), "data")
//	writer.Run("echo hello >/data/file")
package scenario

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
)

// The workers' names.
const (
	Node1 = "node1"
	Node2 = "node2"
)

// OtherNode returns the worker that is not node.
func OtherNode(node string) string {
	if node == Node1 {
		return Node2
	}
	return Node1
}

var shared *harness.Cluster

// Cluster returns the cluster that the tests share.
func Cluster() *harness.Cluster { return shared }

// Main is the body of TestMain: it runs the tests on one cluster, which KEEP=1 leaves running.
func Main(m *testing.M) int {
	harness.RunKeeperIfAsked()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	var err error
	if shared, err = harness.Start(ctx, harness.NewProgress(), os.Getenv("KEEP") == "1"); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	result := make(chan int)
	go func() { result <- m.Run() }()
	status := 1
	select {
	case status = <-result:
	case <-ctx.Done():
	}
	if err := shared.Close(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	return status
}

// Scenario is one test's namespace in the shared cluster.
type Scenario struct {
	Cluster   *harness.Cluster
	Namespace *harness.Namespace
	// Engine is the server type of the test's claims.
	Engine Engine
	// Backend is the class of their disks, or "" for the default.
	Backend string
	// PoolSize is that of their class, or "" for servers of their own. Claims share a pool only if they share a class.
	PoolSize string
	// Provisioner is that of their class.
	Provisioner string
	// Kind is that of the volumes that Volume returns.
	Kind Kind

	t testing.TB
}

// New makes a namespace that is deleted when the test ends. If the test fails, it logs the cluster's state first.
func New(tb testing.TB) *Scenario {
	tb.Helper()
	namespace, err := shared.NewNamespace(tb.Context(), "test")
	require.NoError(tb, err)
	tb.Cleanup(func() {
		ctx := context.WithoutCancel(tb.Context())
		if tb.Failed() {
			tb.Log(shared.Diagnose(ctx, namespace.Name))
		}
		assert.NoError(tb, shared.Client.CoreV1().Namespaces().Delete(ctx, namespace.Name, metav1.DeleteOptions{}))
	})
	return &Scenario{Cluster: shared, Namespace: namespace, Engine: Kernel, Provisioner: OpenEBS, Kind: OfCSI, t: tb}
}

// Claim creates harness.NewClaim, after any edits, and does not wait for it.
func (s *Scenario) Claim(name string, edits ...func(*corev1.PersistentVolumeClaim)) {
	s.t.Helper()
	claim := harness.NewClaim(name)
	if s.Engine != Kernel || s.Backend != "" || s.PoolSize != "" || s.Provisioner != OpenEBS {
		edits = append([]func(*corev1.PersistentVolumeClaim){s.OfClass(nil)}, edits...)
	}
	for _, edit := range edits {
		edit(claim)
	}
	_, err := s.Namespace.Claims.Create(s.t.Context(), claim, metav1.CreateOptions{})
	require.NoError(s.t, err)
}

// Volume creates a claim and waits until it is bound.
func (s *Scenario) Volume(claim string, edits ...func(*corev1.PersistentVolumeClaim)) *harness.Volume {
	s.t.Helper()
	s.Claim(claim, edits...)
	volume, err := s.Namespace.AwaitBound(s.t.Context(), claim)
	require.NoError(s.t, err)
	if s.Kind == NFS && volume.PV.Spec.NFS == nil {
		s.Kubectl("annotate", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, "nfsrwx.io/convert-to=nfs/"+string(volume.PV.UID))
		s.Await("the conversion", func(ctx context.Context) error {
			if volume, err = s.Namespace.AwaitBound(ctx, claim); err == nil && volume.PV.Spec.NFS == nil {
				return errors.New("the PV is of kind csi")
			} else if err != nil {
				return err
			}
			if s.Server(volume).Annotations["nfsrwx.io/kind"] != "" {
				return errors.New("the server has yet to restart")
			}
			return nil
		})
	}
	return volume
}

// Server waits for the volume's server pod to be ready, and returns it. A pod being deleted does not count.
func (s *Scenario) Server(volume *harness.Volume) *corev1.Pod {
	s.t.Helper()
	pod, err := volume.AwaitServer(s.t.Context())
	require.NoError(s.t, err)
	return pod
}

// DeleteServer deletes the volume's server pod gracefully and returns it, without waiting for it to end.
func (s *Scenario) DeleteServer(volume *harness.Volume) *corev1.Pod {
	s.t.Helper()
	pod := s.Server(volume)
	require.NoError(s.t, s.Cluster.Client.CoreV1().Pods(pod.Namespace).Delete(s.t.Context(), pod.Name, metav1.DeleteOptions{}))
	return pod
}

// Kubectl runs kubectl, in the test's namespace unless args name another, and returns its standard output.
func (s *Scenario) Kubectl(args ...string) string {
	s.t.Helper()
	return s.output(func(ctx context.Context) (string, error) {
		return s.Cluster.Kubectl(ctx, append([]string{"--namespace=" + s.Namespace.Name}, args...)...)
	})
}

// Shell runs a bash script as root on a node, with -e and pipefail, and returns all that it printed.
func (s *Scenario) Shell(node, script string) string {
	s.t.Helper()
	return s.output(func(ctx context.Context) (string, error) { return s.Cluster.Shell(ctx, node, script) })
}

// Await waits until check returns nil.
func (s *Scenario) Await(what string, check func(context.Context) error) {
	s.t.Helper()
	require.NoError(s.t, harness.Await(s.t.Context(), what, check))
}

func (s *Scenario) output(run func(context.Context) (string, error)) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	defer cancel()
	output, err := run(ctx)
	require.NoError(s.t, err)
	return output
}
