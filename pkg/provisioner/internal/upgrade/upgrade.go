// Package upgrade is the pre-upgrade phase, whose ordered tasks bring stored objects to this release
// before any controller starts, and its reverse, for going back to OpenEBS 0.11.
package upgrade

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const phaseTimeout = 30 * time.Minute

// Phase is what the tasks work with.
type Phase struct {
	Client      kubernetes.Interface
	Environment config.Environment
	Executor    Executor
}

// Run runs the tasks in order, and stops at the first that fails. A task plans from what it finds,
// so it resumes after a crash and writes nothing when there is nothing to do.
// Run returns the namespaces whose servers the daemon can manage.
func (p Phase) Run(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, phaseTimeout)
	defer cancel()
	found, err := takeSurvey(ctx, p.Client)
	if err != nil {
		return nil, errors.Wrap(err, "pre-upgrade")
	}
	a := &adoption{Phase: p, survey: found, managed: map[string]bool{p.Environment.ServerNamespace: true}}
	for _, task := range []struct {
		name string
		plan func(context.Context) ([]Work, error)
	}{
		{"check formats", a.checkFormats},
		{"adopt volumes", a.planVolumes},
		{"adopt disks that have no volume", a.planLeftovers},
	} {
		work, err := task.plan(ctx)
		if err == nil {
			err = p.Executor.Execute(ctx, work)
		}
		if err != nil {
			return nil, errors.Wrapf(err, "pre-upgrade task %q", task.name)
		}
		klog.FromContext(ctx).V(1).Info("Pre-upgrade task done", "task", task.name, "objects", len(work))
	}
	return a.managedNamespaces(), nil
}

// Adopt adopts one volume that has appeared since the start. Its backend claim is in a namespace that the daemon manages,
// and disk is nil until that claim is bound.
func (p Phase) Adopt(ctx context.Context, pv *corev1.PersistentVolume, backend *corev1.PersistentVolumeClaim, disk *corev1.PersistentVolume) error {
	found := survey{
		ours:       []*corev1.PersistentVolume{pv},
		volumes:    map[string]*corev1.PersistentVolume{backend.Spec.VolumeName: disk},
		backendsOf: map[string][]*corev1.PersistentVolumeClaim{pv.Name: {backend}},
	}
	a := &adoption{Phase: p, survey: found, managed: map[string]bool{backend.Namespace: true}}
	work, err := a.planVolumes(ctx)
	if err != nil {
		return err
	}
	return p.Executor.Execute(ctx, work)
}

// checkFormats refuses to run over volumes that a later release has written. It reads no tenant's claim,
// or any tenant could stop the daemon with an annotation.
func (a *adoption) checkFormats(context.Context) ([]Work, error) {
	const advice = "; run the release that wrote it, or a later one"
	for _, pv := range a.ours {
		if volume.IsNewer(pv) {
			return nil, errors.Errorf("PV %v%s", volume.CheckFormat(pv), advice)
		}
	}
	for _, backend := range a.backends {
		if a.vouchesFor(backend) && volume.IsNewer(backend) {
			return nil, errors.Errorf("PVC %s/%v%s", backend.Namespace, volume.CheckFormat(backend), advice)
		}
	}
	return nil, nil
}

// vouchesFor reports whether a backend claim is where only the daemon would have put it.
func (a *adoption) vouchesFor(backend *corev1.PersistentVolumeClaim) bool {
	pv := a.volumeOf(backend)
	return backend.Namespace == a.Environment.ServerNamespace || (pv != nil && volume.ServerOf(pv, "") == nameOf(backend))
}
