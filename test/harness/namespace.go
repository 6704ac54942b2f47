package harness

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Namespace is a tenant's part of the cluster.
type Namespace struct {
	Name   string
	Claims typedcorev1.PersistentVolumeClaimInterface
	Pods   typedcorev1.PodInterface

	cluster *Cluster
}

// NewNamespace creates a namespace whose name starts with prefix, and waits until pods are admitted to it.
func (c *Cluster) NewNamespace(ctx context.Context, prefix string) (*Namespace, error) {
	core := c.Client.CoreV1()
	created, err := core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix + "-"}}, metav1.CreateOptions{})
	if err != nil {
		return nil, errors.Wrapf(err, "create a namespace for %s", prefix)
	}
	name := created.Name
	namespace := &Namespace{Name: name, Claims: core.PersistentVolumeClaims(name), Pods: core.Pods(name), cluster: c}
	return namespace, Await(ctx, "the default service account", func(ctx context.Context) error {
		_, err := core.ServiceAccounts(name).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// AwaitBound waits until the claim is bound, and returns its volume.
func (n *Namespace) AwaitBound(ctx context.Context, claim string) (*Volume, error) {
	var volume *Volume
	err := Await(ctx, "claim "+claim+" to be bound", func(ctx context.Context) error {
		current, err := n.Claims.Get(ctx, claim, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if current.Status.Phase != corev1.ClaimBound {
			return errors.Errorf("it is %s", current.Status.Phase)
		}
		volume, err = n.cluster.volume(ctx, current.Spec.VolumeName)
		return err
	})
	return volume, err
}

// AwaitReady waits until the pod is ready.
func (n *Namespace) AwaitReady(ctx context.Context, pod string) error {
	return Await(ctx, "pod "+pod+" to be ready", func(ctx context.Context) error {
		current, err := n.Pods.Get(ctx, pod, metav1.GetOptions{})
		if err == nil && !IsReady(current) {
			return errors.Errorf("it is %s", current.Status.Phase)
		}
		return err
	})
}

// IsReady reports whether the pod is ready and not being deleted.
func IsReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Exec runs a shell script in the pod, with -e, and returns its standard output.
func (n *Namespace) Exec(ctx context.Context, pod, script string) (string, error) {
	return n.cluster.Kubectl(ctx, "exec", "-n", n.Name, pod, "--", "sh", "-ec", script)
}
