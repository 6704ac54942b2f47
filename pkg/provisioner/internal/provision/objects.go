package provision

import (
	"context"
	"time"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	spec "github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
)

// cacheLag is how long an object that we made may be missing from the cache before we ask again.
const cacheLag = 10 * time.Second

// makeObjects makes whichever of the three objects is missing. The backend claim comes first, as the orphan loop starts from it.
func (p *preparation) makeObjects(ctx context.Context, plan plan, objects *volume.Objects) error {
	if err := p.replaceOutdated(ctx, plan, *objects); err != nil {
		return err
	}
	core, apps, namespace := p.Client.CoreV1(), p.Client.AppsV1(), p.server.Namespace
	var err error
	if objects.Backend == nil {
		if err := p.validateServer(ctx, plan); err != nil {
			return err
		}
		node, err := p.diskNode(plan)
		if err != nil {
			return err
		}
		wanted := hook.Born(p.Hooks, hook.BackendPVC, spec.BackendClaim(plan.record, plan.size, node))
		wanted.Spec.DataSource = plan.source
		wanted.Annotations[naming.AnnotationKey] = volume.NewKey(plan.record.Claim.NamespacedName, naming.Volume(p.server)).String()
		wanted.Annotations[naming.AnnotationMade] = volume.MadeAt(time.Now())
		if objects.Backend, err = p.backend.create(ctx, core.PersistentVolumeClaims(namespace), "PVC", wanted); err != nil {
			return err
		}
		if objects.Backend.Annotations[naming.AnnotationProvisional] != plan.record.DiskRevision() || !p.owns(objects.Backend) {
			return blocked(volume.Starting, "PVC %s has just appeared", p.server)
		}
	}
	// A pod that came before its disk would be turned away by the scheduler, which costs more than the wait.
	if objects.Deployment == nil && plan.bindsAtOnce() && !objects.Bound() && objects.Backend.DeletionTimestamp == nil {
		return nil
	}
	if objects.Deployment == nil {
		wanted := hook.Born(p.Hooks, hook.NFSDeployment, spec.Deployment(plan.record, p.Environment.Image))
		if objects.Deployment, err = p.deployment.create(ctx, apps.Deployments(namespace), "Deployment", wanted); err != nil {
			return err
		}
	}
	if !p.owns(objects.Deployment) {
		p.deployment = justMade[*appsv1.Deployment]{}
		return p.nameTaken("Deployment")
	}
	if objects.Service == nil {
		wanted := hook.Born(p.Hooks, hook.NFSService, spec.Service(plan.record))
		if objects.Service, err = p.service.create(ctx, core.Services(namespace), "Service", wanted); err != nil {
			return err
		}
	}
	if !p.owns(objects.Service) {
		p.service = justMade[*corev1.Service]{}
		return p.nameTaken("Service")
	}
	if objects.Backend.DeletionTimestamp != nil || objects.Deployment.DeletionTimestamp != nil || objects.Service.DeletionTimestamp != nil {
		return blocked(volume.Starting, "an object named %s is being deleted; see its finalizers if that lasts", p.server)
	}
	return nil
}

// replaceOutdated follows settings that were mended while the claim waited. The disk stays if it can:
// one that was made by hand never binds again.
func (p *preparation) replaceOutdated(ctx context.Context, plan plan, objects volume.Objects) error {
	backend, deployment := objects.Backend, objects.Deployment
	if backend != nil && volume.IsProvisional(backend) &&
		(backend.DeletionTimestamp != nil || backend.Annotations[naming.AnnotationProvisional] != plan.record.DiskRevision()) {
		if err := p.Remover.Discard(ctx, backend); err != nil {
			return err
		}
		return blocked(volume.Starting, "the objects named %s, which no user has had, are being replaced", p.server)
	}
	if deployment == nil || !p.owns(deployment) || deployment.DeletionTimestamp != nil ||
		volume.RevisionOf(deployment) == plan.record.Revision(p.Environment.Image) {
		return nil
	}
	if err := p.validateServer(ctx, plan); err != nil {
		return err
	}
	if err := p.Remover.RemoveDeployment(ctx, p.server, p.owns); err != nil {
		return err
	}
	return blocked(volume.Starting, "Deployment %s is being replaced", p.server)
}

// validateServer has the API server check the settings that we pass through unread, before anything is made.
func (p *preparation) validateServer(ctx context.Context, plan plan) error {
	if settings := plan.record.Settings; settings.Affinity == nil && len(settings.Tolerations) == 0 {
		return nil
	}
	_, err := p.Client.AppsV1().Deployments(p.server.Namespace).Create(ctx,
		spec.Deployment(plan.record, p.Environment.Image), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsInvalid(err) {
		return blocked(volume.Refused, "correct serverAffinity or serverTolerations of StorageClass %s: %v", p.class.Name, err)
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return errors.Wrapf(err, "check Deployment %s", p.server)
}

type object interface {
	comparable
	metav1.Object
}

type creator[T object] interface {
	Create(ctx context.Context, object T, options metav1.CreateOptions) (T, error)
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
}

// justMade stands in for the cache until that has caught up, so that nothing is created twice.
type justMade[T object] struct {
	object T
	at     time.Time
}

// create returns the new object, or the one that already has its name.
func (j *justMade[T]) create(ctx context.Context, client creator[T], kind string, wanted T) (T, error) {
	made, err := client.Create(ctx, wanted, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		made, err = client.Get(ctx, wanted.GetName(), metav1.GetOptions{})
	}
	if err != nil {
		var none T
		return none, errors.Wrapf(err, "create %s %s/%s", kind, wanted.GetNamespace(), wanted.GetName())
	}
	*j = justMade[T]{made, time.Now()}
	return made, nil
}

func (j *justMade[T]) pending() bool { return !j.at.IsZero() }

func (j *justMade[T]) over(cached T) T {
	var none T
	if j.pending() && time.Since(j.at) < cacheLag && (cached == none || cached.GetUID() != j.object.GetUID()) {
		return j.object
	}
	*j = justMade[T]{}
	return cached
}
