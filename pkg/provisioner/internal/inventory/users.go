package inventory

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// user is all that is kept of a pod: a fifth of the size of an empty one.
type user struct {
	metav1.ObjectMeta
	claims []string
}

func (*user) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

func (u *user) DeepCopyObject() runtime.Object {
	return &user{ObjectMeta: *u.DeepCopy(), claims: slices.Clone(u.claims)}
}

// users counts the pods that use each claim. That means watching every pod, so it starts only when it is first asked.
type users struct {
	factory informers.SharedInformerFactory
	start   func()
	synced  func() bool

	mutex     sync.Mutex
	counts    map[types.NamespacedName]int
	listeners listeners
}

func newUsers(client kubernetes.Interface) *users {
	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trimUser))
	collection{client: client.CoreV1().RESTClient(), example: &corev1.Pod{}, resource: "pods", trim: trimUser, filter: func(o *metav1.ListOptions) {
		o.FieldSelector, o.LabelSelector = "status.phase!=Succeeded,status.phase!=Failed", "!"+naming.LabelServer
	}}.registerIn(factory)
	return &users{counts: map[types.NamespacedName]int{}, factory: factory}
}

func (u *users) prepare(ctx context.Context) error {
	u.start = sync.OnceFunc(func() { u.factory.StartWithContext(ctx) })
	registration, err := u.factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(pod any) { u.count(pod, 1) },
		// After a gap in the watch, it may be another pod of the same name.
		UpdateFunc: func(before, after any) {
			u.count(after, 1)
			u.count(before, -1)
		},
		DeleteFunc: func(pod any) {
			if unseen, ok := pod.(cache.DeletedFinalStateUnknown); ok {
				pod = unseen.Obj
			}
			u.count(pod, -1)
		},
	})
	if err == nil {
		u.synced = registration.HasSynced
	}
	return err
}

// count tells the listeners of each claim that gets its first user or loses its last.
func (u *users) count(object any, change int) {
	pod, ok := object.(*user)
	if !ok {
		return
	}
	for _, name := range pod.claims {
		claim := types.NamespacedName{Namespace: pod.Namespace, Name: name}
		u.mutex.Lock()
		before := u.counts[claim]
		if u.counts[claim] += change; before+change <= 0 {
			delete(u.counts, claim)
		}
		u.mutex.Unlock()
		if before == 0 || before+change == 0 {
			u.listeners.tell(claim)
		}
	}
}

// InUse reports whether a pod that has not ended uses a volume. known is false until the cache has filled.
func (inv *Inventory) InUse(m *Managed) (used, known bool) {
	u := inv.users
	u.start()
	known = u.synced()
	u.mutex.Lock()
	defer u.mutex.Unlock()
	holder := m.PV.Spec.ClaimRef
	return holder != nil && u.counts[types.NamespacedName{Namespace: holder.Namespace, Name: holder.Name}] > 0, known
}

// OnVolumeOrUseChange is OnVolumeChange, and also calls changed when a volume gets its first pod or loses its last.
func (inv *Inventory) OnVolumeOrUseChange(changed func(types.NamespacedName)) {
	inv.users.listeners.add(func(name types.NamespacedName) {
		if claim := inv.Claim(name); claim != nil {
			if pv := inv.Volume(claim.Spec.VolumeName); pv != nil && volume.IsOurs(pv) {
				changed(volume.ServerOf(pv, ""))
			}
		}
	})
	inv.OnVolumeChange(changed)
}

func trimUser(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	return &user{ObjectMeta: metav1.ObjectMeta{Namespace: shared(pod.Namespace, pod.Namespace), Name: pod.Name, ResourceVersion: pod.ResourceVersion}, claims: volume.ClaimsOf(pod)}, nil
}
