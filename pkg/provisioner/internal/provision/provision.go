package provision

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"github.com/nfsrwx/nfsrwx/pkg/internal/disk"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	spec "github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
)

// Provision makes a claim's server, waits until it serves, hands the disk over and returns the PV.
//
// A claim that is stuck gives its worker back. Its preparation carries on, reports on the claim,
// and has the library call again once the server serves.
func (p *Provisioner) Provision(ctx context.Context, options controller.ProvisionOptions) (*corev1.PersistentVolume, controller.ProvisioningState, error) {
	pv, err := p.provision(ctx, options)
	return pv, controller.ProvisioningFinished, err
}

func (p *Provisioner) provision(ctx context.Context, options controller.ProvisionOptions) (*corev1.PersistentVolume, error) {
	if ctx.Err() != nil {
		return nil, later("the daemon is stopping")
	}
	server := naming.Server(p.Environment.ServerNamespace, options.PVName)
	prep, underWay := p.preparations.get(server)
	if !underWay {
		prep = newPreparation(p, server, options)
		p.preparations.set(server, prep)
		p.start(prep.run)
	}
	ready := p.await(ctx, prep)
	if ready == nil {
		return nil, later("the server does not serve yet")
	}
	defer p.preparations.remove(server)

	pv, err := p.handOver(ctx, ready)
	switch {
	case errors.Is(ctx.Err(), context.Canceled) && err != nil:
		return nil, later("the daemon is stopping")
	case apierrors.IsConflict(err):
		p.claims.wakeAfter(100*time.Millisecond, options.PVC)
		return nil, later("the backend claim has just changed")
	case err != nil:
		p.Metrics.FailedToCreate(string(volume.CreateFailed))
		return nil, err
	}
	p.unsaved.set(pv.Name, unsavedVolume{pv, options.PVC})
	return pv, nil
}

// await returns nil if the server does not serve and this worker should not wait for it.
func (p *Provisioner) await(ctx context.Context, prep *preparation) *readyServer {
	if !prep.serving.Load() {
		select {
		case p.waiting <- struct{}{}:
			defer func() { <-p.waiting }()
		default:
			return nil
		}
	}
	select {
	case ready := <-prep.outcomes:
		return ready
	case <-time.After(p.Environment.AttemptTimeout):
		// The rest of the call's time would be too little for a hand-over.
		return nil
	case <-ctx.Done():
		return nil
	}
}

// handOver makes the disk the user's. The provisional mark goes last: until then a crash
// leaves a disk that may be collected, and from then on one that never is.
func (p *Provisioner) handOver(ctx context.Context, ready *readyServer) (*corev1.PersistentVolume, error) {
	core, backend, record := p.Client.CoreV1(), ready.objects.Backend, ready.plan.record
	for _, grant := range ready.grants {
		pod := grant.pod
		change := patch.Of(pod).Unannotate(naming.AnnotationInitialise)
		if _, err := patch.Send(ctx, core.Pods(pod.Namespace), change); err != nil && !apierrors.IsNotFound(err) {
			return nil, errors.Wrapf(err, "withdraw the permission to initialise from pod %s/%s", pod.Namespace, pod.Name)
		}
	}

	backendPV := p.Inventory.Volume(backend.Spec.VolumeName)
	if backendPV == nil {
		var err error
		if backendPV, err = core.PersistentVolumes().Get(ctx, backend.Spec.VolumeName, metav1.GetOptions{}); err != nil {
			return nil, errors.Wrapf(err, "read backend PV %s", backend.Spec.VolumeName)
		}
	}
	if _, err := hook.Run(ctx, p.Hooks, hook.Create, hook.BackendPV, core.PersistentVolumes(), backendPV); err != nil {
		return nil, err
	}
	if err := disk.Retain(ctx, core.PersistentVolumes(), backendPV, record.Server); err != nil {
		return nil, err
	}

	if volume.IsProvisional(backend) || backend.Annotations[naming.AnnotationAddress] != record.Address {
		change := patch.OfVersion(backend).Unannotate(naming.AnnotationProvisional).AnnotateAll(record.Annotations())
		if _, err := patch.Send(ctx, core.PersistentVolumeClaims(backend.Namespace), change); err != nil {
			return nil, errors.Wrapf(err, "hand over PVC %s", record.Server)
		}
		p.Metrics.Created.Inc()
		p.Metrics.ProvisionSeconds.Observe(time.Since(ready.began).Seconds())
	}
	return p.volumeFor(ready.plan), nil
}

func (p *Provisioner) volumeFor(plan plan) *corev1.PersistentVolume {
	pv := hook.Born(p.Hooks, hook.NFSPV, spec.PersistentVolume(plan.record, plan.terms))
	pv.Annotations[naming.AnnotationMade] = volume.MadeAt(time.Now())
	return pv
}
