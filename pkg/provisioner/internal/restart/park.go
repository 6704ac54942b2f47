package restart

import (
	"context"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Park stops a server and keeps its address, if it could start again. change may already hold edits of the Deployment.
func (r Restarter) Park(ctx context.Context, objects volume.Objects, purpose volume.Purpose, change *patch.Patch) error {
	if volume.RunsLegacyServer(objects.Deployment) {
		return refuse("it is still OpenEBS's; replace it first by annotating this claim with %s=auto", naming.AnnotationRollout)
	}
	live, err := r.readWhole(ctx, objects.Deployment)
	if err != nil {
		return err
	}
	if err := r.checkPlacement(ctx, live.Spec.Template.Spec, objects.Backend); err != nil {
		return err
	}
	change.Annotate(naming.AnnotationParked, string(purpose)).Spec.Replicas = new(int32(0))
	_, err = patch.Send(ctx, r.Client.AppsV1().Deployments(objects.Server.Namespace), change)
	return errors.Wrapf(err, "stop the server of Deployment %s", objects.Server)
}

// Wake undoes Park.
func Wake(ctx context.Context, client kubernetes.Interface, deployment *appsv1.Deployment) error {
	change := patch.OfVersion(deployment).Unannotate(naming.AnnotationParked)
	change.Spec.Replicas = new(int32(1))
	_, err := patch.Send(ctx, client.AppsV1().Deployments(deployment.Namespace), change)
	return errors.Wrapf(err, "start the server of Deployment %s/%s", deployment.Namespace, deployment.Name)
}
