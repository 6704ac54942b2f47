package upgrade

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/pager"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// survey is a live reading of the claims that look like backends in any namespace, and of the PVs that concern us.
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
	s.retained = map[string][]*corev1.PersistentVolume{}
	volumes := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.CoreV1().PersistentVolumes().List(ctx, options)
	})
	volumes.PageBufferSize = 0
	err = volumes.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		if pv, ok := item.(*corev1.PersistentVolume); ok {
			s.addVolume(pv)
		}
		return nil
	})
	return s, errors.Wrap(err, "list PVs")
}

// addVolume passes over a PV that nothing will ask for, as a cluster may have very many.
func (s *survey) addVolume(pv *corev1.PersistentVolume) {
	holder := pv.Spec.ClaimRef
	isDisk := holder != nil && naming.IsServerName(holder.Name)
	if isDisk {
		if server := (types.NamespacedName{Namespace: holder.Namespace, Name: holder.Name}); volume.IsRetainedFor(pv, server) {
			s.retained[server.String()] = append(s.retained[server.String()], pv)
		}
	}
	if volume.IsOurs(pv) {
		s.ours = append(s.ours, pv)
	}
	if isDisk || volume.IsOurs(pv) || len(s.backendsOf[pv.Name]) > 0 {
		s.volumes[pv.Name] = pv
	}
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
