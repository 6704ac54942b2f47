package objects

import (
	"context"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
)

// A new pod template restarts the server, unless the Deployment is paused until its ReplicaSet has the same.
// So the scheduling gate comes and goes in three steps: BeginGating, GateReplicaSets, and EndGating once IsGatingDone.

// Gate returns the part of a pod's patch that adds our scheduling gate, or removes it.
func Gate(wanted bool) []patch.Gate {
	if wanted {
		return []patch.Gate{{Name: naming.Gate}}
	}
	return []patch.Gate{{Name: naming.Gate, Directive: "delete"}}
}

// BeginGating returns the patch that pauses a Deployment, and changes its template.
func BeginGating(deployment *appsv1.Deployment, wanted bool) *patch.Patch {
	change := patch.Of(deployment).Annotate(naming.AnnotationGating, "true")
	change.Spec.Paused, change.Spec.Template = new(true), &patch.Template{Spec: patch.Spec{Gates: Gate(wanted)}}
	return change
}

// ReplicaSets is the typed client of a server's namespace.
type ReplicaSets interface {
	patch.Client[*appsv1.ReplicaSet]
	List(ctx context.Context, options metav1.ListOptions) (*appsv1.ReplicaSetList, error)
}

// GateReplicaSets makes the same change to the one that has the server's pod.
func GateReplicaSets(ctx context.Context, client ReplicaSets, server string, wanted bool) error {
	list, err := client.List(ctx, metav1.ListOptions{LabelSelector: naming.LabelServer + "=" + server})
	if err != nil {
		return errors.Wrap(err, "list ReplicaSets")
	}
	for i := range list.Items {
		if set := &list.Items[i]; ptr.Deref(set.Spec.Replicas, 1) > 0 {
			change := patch.Of(set)
			change.Spec.Template = &patch.Template{Spec: patch.Spec{Gates: Gate(wanted)}}
			if _, err := patch.Send(ctx, client, change); err != nil {
				return errors.Wrapf(err, "patch ReplicaSet %s", set.Name)
			}
		}
	}
	return nil
}

// IsGatingDone reports whether Kubernetes takes the running pod for one of the new template.
func IsGatingDone(deployment *appsv1.Deployment) bool {
	return deployment.Status.ObservedGeneration >= deployment.Generation && deployment.Status.UpdatedReplicas == deployment.Status.Replicas
}

// EndGating returns the patch that resumes the Deployment.
func EndGating(deployment *appsv1.Deployment) *patch.Patch {
	change := patch.Of(deployment).Unannotate(naming.AnnotationGating)
	change.Spec.Paused = new(false)
	return change
}
