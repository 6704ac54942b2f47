package upgrade

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// survey is a live reading of all PVs, and of the claims that look like backends in any namespace.
type survey struct {
	volumes map[string]*corev1.PersistentVolume
	ours    []*corev1.PersistentVolume
	// retained holds the disks that we retain, by their server.
	retained map[string][]*corev1.PersistentVolume
	// backends include those that a rollback has hidden from 0.11.
	backends   []*corev1.PersistentVolumeClaim
	backendsOf map[string][]*corev1.PersistentVolumeClaim
}

func takeSurvey(ctx context.Context, client kubernetes.Interface) (survey, error) {
	s := survey{volumes: map[string]*corev1.PersistentVolume{}, backendsOf: map[string][]*corev1.PersistentVolumeClaim{}}
	claims, err := client.CoreV1().PersistentVolumeClaims("").List(ctx, metav1.ListOptions{LabelSelector: naming.LabelVolume})
	if err != nil {
		return s, errors.Wrap(err, "list backend claims")
	}
	for i := range claims.Items {
		if claim := &claims.Items[i]; volume.IsBackend(claim) || isHidden(claim) {
			s.backends = append(s.backends, claim)
			s.backendsOf[naming.Volume(nameOf(claim))] = append(s.backendsOf[naming.Volume(nameOf(claim))], claim)
		}
	}
	volumes, err := client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return s, errors.Wrap(err, "list PVs")
	}
	s.retained = map[string][]*corev1.PersistentVolume{}
	for i := range volumes.Items {
		pv := &volumes.Items[i]
		if holder := pv.Spec.ClaimRef; holder != nil {
			if server := (types.NamespacedName{Namespace: holder.Namespace, Name: holder.Name}); volume.IsRetainedFor(pv, server) {
				s.retained[server.String()] = append(s.retained[server.String()], pv)
			}
		}
		if s.volumes[pv.Name] = pv; volume.IsOurs(pv) {
			s.ours = append(s.ours, pv)
		}
	}
	return s, nil
}

func (s survey) volumeOf(backend *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	return s.volumes[naming.Volume(nameOf(backend))]
}

func (s survey) backendAt(server types.NamespacedName) *corev1.PersistentVolumeClaim {
	for _, backend := range s.backendsOf[naming.Volume(server)] {
		if backend.Namespace == server.Namespace {
			return backend
		}
	}
	return nil
}

// diskOf returns the PV that a backend claim is bound to, or nil.
func (s survey) diskOf(backend *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	if disk := s.volumes[backend.Spec.VolumeName]; disk != nil && volume.IsDiskOf(disk, nameOf(backend)) {
		return disk
	}
	return nil
}

func isHidden(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Annotations[naming.AnnotationHidden] != "" && naming.Server("", claim.Labels[naming.LabelVolume]).Name == claim.Name
}

func nameOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
