// Package upgrade is the pre-upgrade phase: ordered tasks that bring stored objects to this release, before any controller starts.
package upgrade

import (
	"context"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const taskTimeout = 10 * time.Minute

// Phase is what the tasks work with.
type Phase struct {
	Client          kubernetes.Interface
	ServerNamespace string
}

// Run runs the tasks in order, and stops at the first that fails. Every start runs them all, so each must be idempotent.
func (p Phase) Run(ctx context.Context) error {
	tasks := []struct {
		name string
		run  func(context.Context) error
	}{
		{"check formats", p.checkFormats},
	}
	for _, task := range tasks {
		bounded, cancel := context.WithTimeout(ctx, taskTimeout)
		err := task.run(bounded)
		cancel()
		if err != nil {
			return errors.Wrapf(err, "pre-upgrade task %q", task.name)
		}
		klog.FromContext(ctx).Info("Pre-upgrade task done", "task", task.name)
	}
	return nil
}

// checkFormats refuses to run over volumes that a later release has written. It reads no tenant's claim,
// or any tenant could stop the daemon with an annotation.
func (p Phase) checkFormats(ctx context.Context) error {
	const advice = "; run the release that wrote it, or a later one"
	volumes, err := p.Client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return errors.Wrap(err, "list PVs")
	}
	for i := range volumes.Items {
		if pv := &volumes.Items[i]; volume.IsOurs(pv) && volume.IsNewer(pv) {
			return errors.Errorf("PV %v%s", volume.CheckFormat(pv), advice)
		}
	}
	claims, err := p.Client.CoreV1().PersistentVolumeClaims(p.ServerNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return errors.Wrapf(err, "list the PVCs of namespace %s", p.ServerNamespace)
	}
	for i := range claims.Items {
		if claim := &claims.Items[i]; volume.IsBackend(claim) && volume.IsNewer(claim) {
			return errors.Errorf("PVC %s/%v%s", claim.Namespace, volume.CheckFormat(claim), advice)
		}
	}
	return nil
}
