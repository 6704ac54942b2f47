package upgrade

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/disk"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/restart"
)

// Rollback undoes what OpenEBS 0.11 would trip over, in every namespace. Records stay, as 0.11 ignores them and a later return needs them.
type Rollback struct {
	Client kubernetes.Interface
	// Discard removes a provisional volume.
	Discard func(ctx context.Context, backend *corev1.PersistentVolumeClaim) error
}

// CheckStopped refuses to go on while a daemon leads, as it would put back what the rollback takes away.
func (r Rollback) CheckStopped(ctx context.Context) error {
	leases, err := r.Client.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + naming.Lock})
	if err != nil {
		return errors.Wrap(err, "look for a running daemon")
	}
	for i := range leases.Items {
		// A minute allows for clocks that differ.
		if lock := leases.Items[i].Spec; lock.HolderIdentity != nil && *lock.HolderIdentity != "" && lock.RenewTime != nil && time.Since(lock.RenewTime.Time) < time.Minute {
			return errors.Errorf("nfsrwx is still running in namespace %s; scale its Deployment to 0, wait until its pods are gone, and try again", leases.Items[i].Namespace)
		}
	}
	return nil
}

// Plan returns the work. Orphans come first: if the rollback is cut short, they are what 0.11 would destroy.
func (r Rollback) Plan(ctx context.Context) ([]Work, error) {
	found, err := takeSurvey(ctx, r.Client)
	if err != nil {
		return nil, err
	}
	var work []Work
	for _, backend := range found.backends {
		if found.volumeOf(backend) != nil {
			continue
		}
		waits, err := claimWaits(ctx, r.Client, backend)
		if err != nil {
			return nil, err
		}
		work = append(work, r.planLeftover(backend, waits))
	}
	for _, pv := range found.ours {
		work = append(work, r.planVolume(pv, found))
	}
	servers, err := r.Client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{LabelSelector: naming.LabelServer})
	if err != nil {
		return nil, errors.Wrap(err, "list the servers")
	}
	for i := range servers.Items {
		if server := &servers.Items[i]; volume.ParkedFor(server) != "" {
			w := Work{title: "Deployment " + server.Namespace + "/" + server.Name}
			w.add("start its server, which 0.11 would never wake", func(ctx context.Context) error { return restart.Wake(ctx, r.Client, server) })
			work = append(work, w)
		}
	}
	return slices.DeleteFunc(work, func(w Work) bool { return w.empty() }), nil
}

func (r Rollback) planLeftover(backend *corev1.PersistentVolumeClaim, waits bool) Work {
	w := Work{title: "PVC " + nameOf(backend).String()}
	switch {
	case volume.CheckFormat(backend) == nil && (volume.IsUnused(backend) || (waits && (volume.IsProvisional(backend) || volume.IsRecorded(backend)))):
		if !volume.IsProvisional(backend) {
			change := patch.OfVersion(backend).Annotate(naming.AnnotationProvisional, "rollback")
			addPatch(&w, "mark it provisional: its claim has never bound", r.Client.CoreV1().PersistentVolumeClaims(backend.Namespace), change)
		}
		// 0.11 would take these objects over by name, and hand out a path that our server does not export.
		w.add("remove it and its server, which no user has had", func(ctx context.Context) error { return r.Discard(ctx, backend) })
	case volume.IsBackend(backend):
		change := patch.Of(backend).Unlabel(naming.LabelCASType).Annotate(naming.AnnotationHidden, "true")
		addPatch(&w, "remove the label "+naming.LabelCASType+", or 0.11 would delete this orphan as it starts",
			r.Client.CoreV1().PersistentVolumeClaims(backend.Namespace), change)
	}
	return w
}

func (r Rollback) planVolume(pv *corev1.PersistentVolume, found survey) Work {
	w, volumes := Work{title: "PV " + pv.Name}, r.Client.CoreV1().PersistentVolumes()
	if slices.Contains(pv.Finalizers, naming.LibraryFinalizer) {
		change := patch.Of(pv)
		change.Metadata.RemoveFinalizers = []string{naming.LibraryFinalizer}
		addPatch(&w, "remove the finalizer that 0.11 never would", volumes, change)
	}
	if volume.IsDoomed(pv) {
		w.warnings = append(w.warnings, "it is released under the Delete policy, so 0.11 deletes it as it starts; set it to Retain to keep it")
	}
	for _, backend := range found.backendsOf[pv.Name] {
		retained := found.diskOf(backend)
		if retained == nil || !volume.IsRetainedFor(retained, nameOf(backend)) {
			continue
		}
		// With its own policy back, a disk that has lost its claim would be deleted at once.
		if backend.DeletionTimestamp != nil || retained.Status.Phase != corev1.VolumeBound {
			w.warnings = append(w.warnings, fmt.Sprintf("its disk, %s, stays at Retain, as it is losing its backend claim", retained.Name))
			continue
		}
		w.add(fmt.Sprintf("give its disk, %s, the policy %s back", retained.Name, retained.Annotations[naming.AnnotationReclaimPolicy]),
			func(ctx context.Context) error { return disk.Release(ctx, volumes, retained) })
	}
	return w
}
