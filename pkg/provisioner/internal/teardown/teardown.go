// Package teardown holds the only two ways in which a volume's disk is deleted.
// Both read live, and both delete the backend claim last, so that a crash leaves it to start from again.
package teardown

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/disk"
	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
)

// Remover removes servers and their disks.
type Remover struct {
	Client kubernetes.Interface
	Hooks  *hook.Hooks
	// RetainedDisks finds a server's disks when its backend claim is gone.
	RetainedDisks func(server types.NamespacedName) []*corev1.PersistentVolume
	// Warn reports an object that a finalizer holds.
	Warn events.Send
}

// removal is the removal of one server's objects.
type removal struct {
	Remover
	server types.NamespacedName
	// belongs is a further test that a Deployment or a Service must pass.
	belongs func(metav1.Object) bool
	// pv is nil for a volume that never had one.
	pv *corev1.PersistentVolume
}

// Discard removes what was made around a backend claim, if no user has ever had it.
func (r Remover) Discard(ctx context.Context, seen *corev1.PersistentVolumeClaim) error {
	claim := volume.ClaimOf(seen).UID
	rm := removal{
		Remover: r, server: types.NamespacedName{Namespace: seen.Namespace, Name: seen.Name},
		belongs: func(object metav1.Object) bool {
			// 0.11 puts no labels on its Service.
			uid := volume.ClaimOf(object).UID
			return uid == claim || (uid == "" && !volume.IsRecorded(seen))
		},
	}
	backend, err := rm.readBackend(ctx)
	if err != nil || backend == nil || backend.UID != seen.UID || !volume.IsProvisional(backend) {
		return err
	}
	if _, err := r.Client.CoreV1().PersistentVolumes().Get(ctx, naming.Volume(rm.server), metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return errors.Wrapf(err, "look for PV %s", naming.Volume(rm.server))
	}
	if err := rm.removeServer(ctx); err != nil {
		return err
	}
	return rm.removeBackend(ctx, backend)
}

// Remove removes a volume's server and disk. The caller has read, live, that its PV was released under the Delete policy.
func (r Remover) Remove(ctx context.Context, pv *corev1.PersistentVolume, server types.NamespacedName) error {
	rm := removal{Remover: r, server: server, pv: pv, belongs: func(metav1.Object) bool { return true }}
	backend, err := rm.readBackend(ctx)
	if err != nil {
		return err
	}
	if err := rm.removeServer(ctx); err != nil {
		return err
	}
	if backend != nil && volume.IsBackend(backend) {
		err = rm.removeBackend(ctx, backend)
	} else {
		err = rm.releaseOutlivedDisks(ctx, backend)
	}
	if err != nil {
		return err
	}
	_, err = letGo(ctx, rm, hook.NFSPV, r.Client.CoreV1().PersistentVolumes(), pv)
	return err
}

// RemoveDeployment removes a server's Deployment, if it passes the caller's test as well as ours.
func (r Remover) RemoveDeployment(ctx context.Context, server types.NamespacedName, belongs func(metav1.Object) bool) error {
	return removal{Remover: r, server: server, belongs: belongs}.removeDeployment(ctx)
}

// RemoveService does the same for a Service.
func (r Remover) RemoveService(ctx context.Context, server types.NamespacedName, belongs func(metav1.Object) bool) error {
	return removal{Remover: r, server: server, belongs: belongs}.removeService(ctx)
}

func (r removal) readBackend(ctx context.Context) (*corev1.PersistentVolumeClaim, error) {
	backend, err := r.Client.CoreV1().PersistentVolumeClaims(r.server.Namespace).Get(ctx, r.server.Name, metav1.GetOptions{})
	if err != nil {
		return nil, errors.Wrapf(ignoreNotFound(err), "read PVC %s", r.server)
	}
	return backend, volume.CheckFormat(backend)
}

func (r removal) removeDeployment(ctx context.Context) error {
	return remove(ctx, r, hook.NFSDeployment, r.Client.AppsV1().Deployments(r.server.Namespace), volume.IsServer)
}

func (r removal) removeServer(ctx context.Context) error {
	if err := r.removeDeployment(ctx); err != nil {
		return err
	}
	return r.removeService(ctx)
}

func (r removal) removeService(ctx context.Context) error {
	return remove(ctx, r, hook.NFSService, r.Client.CoreV1().Services(r.server.Namespace), volume.IsServerService)
}

type object interface {
	metav1.Object
	runtime.Object
}

type client[T object] interface {
	patch.Client[T]
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Delete(ctx context.Context, name string, options metav1.DeleteOptions) error
}

func remove[T object](ctx context.Context, r removal, target hook.Target, objects client[T], ours func(T) bool) error {
	found, err := objects.Get(ctx, r.server.Name, metav1.GetOptions{})
	if err != nil || !ours(found) || !r.belongs(found) {
		return errors.Wrapf(ignoreNotFound(err), "read %s %s", target.Kind(), r.server)
	}
	if _, err := letGo(ctx, r, target, objects, found); err != nil {
		return ignoreNotFound(err)
	}
	return errors.Wrapf(ignoreNotFound(objects.Delete(ctx, r.server.Name, exactly(found))), "delete %s %s", target.Kind(), r.server)
}

func (r removal) removeBackend(ctx context.Context, seen *corev1.PersistentVolumeClaim) error {
	if seen.Spec.VolumeName != "" {
		if err := r.releaseDisk(ctx, seen.Spec.VolumeName); err != nil {
			return err
		}
	}
	claims := r.Client.CoreV1().PersistentVolumeClaims(r.server.Namespace)
	backend, err := letGo(ctx, r, hook.BackendPVC, claims, seen)
	if err != nil || backend.DeletionTimestamp != nil || volume.IsProvisional(backend) != volume.IsProvisional(seen) {
		return ignoreNotFound(err)
	}
	options := exactly(backend)
	if volume.IsProvisional(backend) {
		// A former leader's hand-over may arrive late.
		options.Preconditions.ResourceVersion = &backend.ResourceVersion
	}
	klog.FromContext(ctx).Info("Deleting a backend claim", "claim", r.server, "disk", backend.Spec.VolumeName, "provisional", volume.IsProvisional(backend))
	return errors.Wrapf(ignoreNotFound(claims.Delete(ctx, r.server.Name, options)), "delete PVC %s", r.server)
}

// releaseOutlivedDisks is for a backend claim that was deleted earlier. stranger is whatever claim has its name now.
func (r removal) releaseOutlivedDisks(ctx context.Context, stranger *corev1.PersistentVolumeClaim) error {
	for _, retained := range r.RetainedDisks(r.server) {
		if stranger == nil || stranger.Spec.VolumeName != retained.Name {
			if err := r.releaseDisk(ctx, retained.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r removal) releaseDisk(ctx context.Context, name string) error {
	volumes := r.Client.CoreV1().PersistentVolumes()
	pv, err := volumes.Get(ctx, name, metav1.GetOptions{})
	if err != nil || !volume.IsDiskOf(pv, r.server) {
		return errors.Wrapf(ignoreNotFound(err), "read backend PV %s", name)
	}
	if pv, err = letGo(ctx, r, hook.BackendPV, volumes, pv); err != nil || !volume.IsRetainedFor(pv, r.server) {
		return err
	}
	// It would stay whatever its policy, and only with our mark is it reported as an orphan.
	if volume.NeverBound(pv) {
		return nil
	}
	return disk.Release(ctx, volumes, pv)
}

func exactly(object metav1.Object) metav1.DeleteOptions {
	return *metav1.NewPreconditionDeleteOptions(string(object.GetUID()))
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
