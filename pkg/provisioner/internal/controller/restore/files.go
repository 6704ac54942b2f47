package restore

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
)

// startEmptyForFiles lets the claim be provisioned if Velero is waiting to copy files into it. Only a pod shows that.
// A tenant who imitates such a pod gains an empty volume.
func (j *job) startEmptyForFiles(ctx context.Context) (bool, error) {
	restore := j.claim.Labels[naming.LabelRestore]
	if restore == "" || j.claim.Spec.VolumeName != "" {
		return false, nil
	}
	pods, err := j.Client.CoreV1().Pods(j.claim.Namespace).List(ctx, metav1.ListOptions{LabelSelector: naming.LabelRestore + "=" + restore, ResourceVersion: "0"})
	if err != nil {
		return false, errors.Wrapf(err, "list the pods of namespace %s", j.claim.Namespace)
	}
	index := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return awaitsFiles(pod.Spec, j.claim.Name) })
	if index < 0 {
		return false, nil
	}
	change := patch.OfVersion(j.claim).Annotate(naming.AnnotationStartEmpty, "true")
	if _, err := patch.Send(ctx, j.Client.CoreV1().PersistentVolumeClaims(j.claim.Namespace), change); err != nil {
		return false, errors.Wrapf(err, "let PVC %s start empty", nameOf(j.claim))
	}
	j.Events.Inform(j.claim, events.Restored, "this claim gets a new volume, because Velero is restoring its files through pod "+pods.Items[index].Name)
	return true, nil
}

func awaitsFiles(pod corev1.PodSpec, claim string) bool {
	index := slices.IndexFunc(pod.InitContainers, func(c corev1.Container) bool { return c.Name == naming.FileRestoreContainer })
	return index >= 0 && slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim &&
			slices.ContainsFunc(pod.InitContainers[index].VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == v.Name })
	})
}
