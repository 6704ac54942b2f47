// Package restart is the one way in which the server of a volume in use is replaced.
package restart

import (
	"context"
	"encoding/json"
	stderrors "errors"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	spec "github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
)

// ErrRefused marks a restart that was not made, because the new server could not have served as the old one does.
var ErrRefused = placement.ErrRefused

// Restarter replaces servers.
type Restarter struct {
	Client    kubernetes.Interface
	Inventory *inventory.Inventory
	Image     config.Image
}

// Replace brings a server from one record to another, and returns its Deployment without waiting for the new pod.
// Under Recreate, that pod is made only once the old one is gone.
func (r Restarter) Replace(ctx context.Context, pv *corev1.PersistentVolume, objects volume.Objects, from, to volume.Record) (*appsv1.Deployment, error) {
	live, err := r.readWhole(ctx, objects.Deployment)
	if err != nil {
		return nil, err
	}
	if volume.ServerContainer(live) == nil {
		return nil, refuse("Deployment %s has no container named %s; give it that name again", objects.Server, naming.ServerContainer)
	}
	next := spec.Update(live, from, to, r.Image)
	if err := checkContainer(volume.ServerContainer(live), volume.ServerContainer(next), pv); err != nil {
		return nil, refuse("Deployment %s: %v", objects.Server, err)
	}
	if err := r.checkPlacement(ctx, next.Spec.Template.Spec, objects.Backend); err != nil {
		return nil, err
	}
	if pod := objects.Pod(); pod != nil && volume.RunsLegacyServer(live) {
		if err := r.disarm(ctx, pod); err != nil {
			return nil, err
		}
	}
	if live.Annotations[naming.AnnotationRestarting] == "" {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationUndoTo, live.Annotations[naming.AnnotationDeploymentRevision])
	}
	// These arrive in one write with the template, so a crash cannot part them.
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationRestarting, volume.RevisionOf(next))
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationSettings, to.Annotations()[naming.AnnotationSettings])

	change, err := difference(live, next)
	if err != nil {
		return nil, errors.Wrapf(err, "compare Deployment %s with its update", objects.Server)
	}
	updated, err := r.Client.AppsV1().Deployments(live.Namespace).Patch(ctx, live.Name, types.StrategicMergePatchType, change, metav1.PatchOptions{})
	if denied(err) {
		return nil, refuse("%v", err)
	}
	return updated, errors.Wrapf(err, "update Deployment %s", objects.Server)
}

// readWhole returns what the cache has trimmed. It fails with a conflict if the caller has decided on an older version.
func (r Restarter) readWhole(ctx context.Context, cached *appsv1.Deployment) (*appsv1.Deployment, error) {
	live, err := r.Client.AppsV1().Deployments(cached.Namespace).Get(ctx, cached.Name, metav1.GetOptions{})
	if err == nil && live.ResourceVersion != cached.ResourceVersion {
		err = apierrors.NewConflict(appsv1.Resource("deployments"), cached.Name, errors.New("it has just changed"))
	}
	return live, errors.Wrapf(err, "read Deployment %s/%s", cached.Namespace, cached.Name)
}

// denied includes Bad Request, which is how an admission webhook denies unless it says otherwise.
func denied(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func refuse(format string, args ...any) error {
	return errors.Wrapf(ErrRefused, format, args...)
}

// difference returns a patch that holds only for the version that was read. Unlike an update, it keeps fields that we do not know.
func difference(live, next *appsv1.Deployment) ([]byte, error) {
	unversioned := live.DeepCopy()
	unversioned.ResourceVersion = ""
	before, beforeErr := json.Marshal(unversioned)
	after, afterErr := json.Marshal(next)
	if err := stderrors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	return strategicpatch.CreateTwoWayMergePatch(before, after, next)
}

// checkContainer reads the environment as the new server will.
func checkContainer(old, container *corev1.Container, pv *corev1.PersistentVolume) error {
	if len(container.Command)+len(container.Args) > 0 {
		return errors.New("its server has a command or arguments of its own; remove them")
	}
	env := volume.Environment(container)
	served, err := serverapi.FromEnvironment(func(name string) string { return env[name] })
	if err != nil {
		return err
	}
	if limits := volume.LegacyLimits(old); len(limits) > 0 {
		return errors.Errorf("its server sets %s, which nfsrwx does not read; say the same in CUSTOM_EXPORTS_CONFIG", limits[0])
	}
	_, err = config.MountOptions(pv.Spec.MountOptions, config.Settings{ExportsLine: served.ExportsLine})
	return errors.Wrapf(err, "PV %s", pv.Name)
}

func (r Restarter) checkPlacement(ctx context.Context, pod corev1.PodSpec, backend *corev1.PersistentVolumeClaim) error {
	return placement.Check(ctx, r.Client, pod, backend, r.Inventory.Volume(backend.Spec.VolumeName), r.Inventory.AllNodes())
}
