package inventory

import (
	"context"
	stderrors "errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const byClaim = "claim"

// users caches which pods use which claims. That means watching every pod, so it starts only when it is first asked.
type users struct {
	factory informers.SharedInformerFactory
	pods    coreinformers.TypedPodInformer
	start   func()
}

func newUsers(client kubernetes.Interface) users {
	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trimUser),
		informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.FieldSelector = "status.phase!=Succeeded,status.phase!=Failed" }))
	return users{factory: factory, pods: factory.Core().V1().Pods()}
}

func (u *users) prepare(ctx context.Context) error {
	u.start = sync.OnceFunc(func() { u.factory.StartWithContext(ctx) })
	return u.pods.TypedInformer().AddTypedIndexers(cache.TypedIndexers[*corev1.Pod]{
		byClaim: func(pod *corev1.Pod) ([]string, error) {
			var keys []string
			for _, claim := range volume.ClaimsOf(pod) {
				keys = append(keys, pod.Namespace+"/"+claim)
			}
			return keys, nil
		},
	})
}

// InUse reports whether a pod that has not ended uses a volume. known is false until the cache has filled.
func (inv *Inventory) InUse(m *Managed) (used, known bool) {
	inv.users.start()
	informer := inv.users.pods.TypedInformer()
	known = informer.HasSynced()
	if holder := m.PV.Spec.ClaimRef; holder != nil {
		pods, _ := informer.GetTypedIndexer().ByTypedIndex(byClaim, holder.Namespace+"/"+holder.Name)
		used = len(pods) > 0
	}
	return used, known
}

// OnServerOrUseChange is OnServerChange, and also calls changed when a pod that uses the volume comes or goes.
func (inv *Inventory) OnServerOrUseChange(changed func(types.NamespacedName)) error {
	return stderrors.Join(inv.OnServerChange(changed), OnChange(inv.users.pods.TypedInformer(), func(pod *corev1.Pod) {
		for _, name := range volume.ClaimsOf(pod) {
			if claim := inv.Claim(types.NamespacedName{Namespace: pod.Namespace, Name: name}); claim != nil {
				if pv := inv.Volume(claim.Spec.VolumeName); pv != nil && volume.IsOurs(pv) {
					changed(volume.ServerOf(pv, ""))
				}
			}
		}
	}))
}

// trimUser keeps a pod's name and its claims.
func trimUser(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	trimmed := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion}}
	for _, claim := range volume.ClaimsOf(pod) {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		trimmed.Spec.Volumes = append(trimmed.Spec.Volumes, corev1.Volume{VolumeSource: source})
	}
	return trimmed, nil
}
