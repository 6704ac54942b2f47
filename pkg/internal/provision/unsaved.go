package provision

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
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
	_, err := p.Client.CoreV1().PersistentVolumes().Create(ctx, unsaved.pv, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil && !apierrors.IsAlreadyExists(err) && ctx.Err() == nil {
		p.Metrics.CreateFailed.Inc()
		p.Events.Warn(unsaved.claim, events.ProvisioningFailed, fmt.Sprintf("the server is ready, but PV %s cannot be saved: %v", name, err))
	}
}
