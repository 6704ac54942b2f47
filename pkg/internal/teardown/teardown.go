// Package teardown holds the only two ways in which a volume's disk is deleted.
// Both read live, and both delete the backend claim last, so that a crash leaves it to start from again.
package teardown

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/disk"
	"github.com/nfsrwx/nfsrwx/pkg/internal/inventory"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Remover removes servers and their disks.
type Remover struct {
	Client    kubernetes.Interface
	Inventory *inventory.Inventory
}

// Discard removes what was made around a backend claim, if no user has ever had it.
func (r Remover) Discard(ctx context.Context, seen *corev1.PersistentVolumeClaim) error {
	server := types.NamespacedName{Namespace: seen.Namespace, Name: seen.Name}
	backend, err := r.backend(ctx, server)
	if err != nil || backend == nil || backend.UID != seen.UID || !volume.IsProvisional(backend) {
		return err
	}
	if _, err := r.Client.CoreV1().PersistentVolumes().Get(ctx, naming.Volume(server), metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return errors.Wrapf(err, "look for PV %s", naming.Volume(server))
	}
	claim := volume.ClaimOf(backend).UID
	if err := r.removeServer(ctx, server, func(object metav1.Object) bool { return volume.ClaimOf(object).UID == claim }); err != nil {
		return err
	}
	return r.removeBackend(ctx, backend)
}

// Remove removes a volume's server and disk. The caller has read, live, that its PV was released under the Delete policy.
func (r Remover) Remove(ctx context.Context, server types.NamespacedName) error {
	backend, err := r.backend(ctx, server)
	if err != nil {
		return err
	}
	if err := r.removeServer(ctx, server, func(metav1.Object) bool { return true }); err != nil {
		return err
	}
	if backend != nil && volume.IsBackend(backend) {
		return r.removeBackend(ctx, backend)
	}
	// The backend claim was deleted earlier, and the disk outlived it.
	for _, retained := range r.Inventory.RetainedDisks(server) {
		if backend == nil || backend.Spec.VolumeName != retained.Name {
			if err := r.releaseDisk(ctx, retained.Name, server); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r Remover) backend(ctx context.Context, server types.NamespacedName) (*corev1.PersistentVolumeClaim, error) {
	backend, err := r.Client.CoreV1().PersistentVolumeClaims(server.Namespace).Get(ctx, server.Name, metav1.GetOptions{})
	if err != nil {
		return nil, errors.Wrapf(ignoreNotFound(err), "read PVC %s", server)
	}
	return backend, volume.CheckFormat(backend)
}

// RemoveDeployment removes a server's Deployment, if it passes the caller's test as well as ours.
func (r Remover) RemoveDeployment(ctx context.Context, server types.NamespacedName, belongs func(metav1.Object) bool) error {
	deployments := r.Client.AppsV1().Deployments(server.Namespace)
	deployment, err := deployments.Get(ctx, server.Name, metav1.GetOptions{})
	if err == nil && volume.IsServer(deployment) && belongs(deployment) {
		err = deployments.Delete(ctx, server.Name, exactly(deployment))
	}
	return errors.Wrapf(ignoreNotFound(err), "delete Deployment %s", server)
}

func (r Remover) removeServer(ctx context.Context, server types.NamespacedName, belongs func(metav1.Object) bool) error {
	if err := r.RemoveDeployment(ctx, server, belongs); err != nil {
		return err
	}
	services := r.Client.CoreV1().Services(server.Namespace)
	service, err := services.Get(ctx, server.Name, metav1.GetOptions{})
	if err == nil && volume.IsServerService(service) && belongs(service) {
		err = services.Delete(ctx, server.Name, exactly(service))
	}
	return errors.Wrapf(ignoreNotFound(err), "delete Service %s", server)
}

func (r Remover) removeBackend(ctx context.Context, backend *corev1.PersistentVolumeClaim) error {
	server := types.NamespacedName{Namespace: backend.Namespace, Name: backend.Name}
	if backend.Spec.VolumeName != "" {
		if err := r.releaseDisk(ctx, backend.Spec.VolumeName, server); err != nil {
			return err
		}
	}
	if backend.DeletionTimestamp != nil {
		return nil
	}
	klog.FromContext(ctx).Info("Deleting a backend claim", "claim", server, "disk", backend.Spec.VolumeName, "provisional", volume.IsProvisional(backend))
	options := exactly(backend)
	if volume.IsProvisional(backend) {
		// A former leader's hand-over may arrive late.
		options.Preconditions.ResourceVersion = &backend.ResourceVersion
	}
	err := r.Client.CoreV1().PersistentVolumeClaims(server.Namespace).Delete(ctx, server.Name, options)
	return errors.Wrapf(ignoreNotFound(err), "delete PVC %s", server)
}

func (r Remover) releaseDisk(ctx context.Context, name string, server types.NamespacedName) error {
	volumes := r.Client.CoreV1().PersistentVolumes()
	pv, err := volumes.Get(ctx, name, metav1.GetOptions{})
	if err != nil || !volume.IsRetainedFor(pv, server) {
		return errors.Wrapf(ignoreNotFound(err), "read backend PV %s", name)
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
