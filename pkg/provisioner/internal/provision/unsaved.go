package provision

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// unsavedVolume is a PV that Provision has returned and the cache has not shown yet.
type unsavedVolume struct {
	pv    *corev1.PersistentVolume
	claim *corev1.PersistentVolumeClaim
}

// reportingLimiter is the only sign that the library gives when the API server rejects a PV.
type reportingLimiter struct {
	workqueue.TypedRateLimiter[string]
	failed func(name string)
}

func (l reportingLimiter) When(name string) time.Duration {
	l.failed(name)
	return l.TypedRateLimiter.When(name)
}

// reportUnsaved repeats the request as a dry run, to learn what the library was told.
func (p *Provisioner) reportUnsaved(ctx context.Context, name string) {
	unsaved, found := p.unsaved.get(name)
	if !found {
		return
	}
	if err := p.trySaving(ctx, unsaved.pv); err != nil && ctx.Err() == nil {
		p.accepted.Delete(acceptanceKey{unsaved.pv.Spec.StorageClassName, unsaved.claim.Namespace})
		p.Metrics.FailedToCreate(string(volume.CreateFailed))
		p.Events.Warn(unsaved.claim, events.ProvisioningFailed, err.Error())
	}
}

func (p *Provisioner) trySaving(ctx context.Context, pv *corev1.PersistentVolume) error {
	_, err := p.Client.CoreV1().PersistentVolumes().Create(ctx, pv, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return errors.Wrapf(err, "the server is ready, but PV %s cannot be saved", pv.Name)
}
