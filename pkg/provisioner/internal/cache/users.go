package cache

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// User is all that is kept of a pod: a fifth of the size of an empty one.
type User struct {
	metav1.ObjectMeta
	Claims  []string
	Sandbox volume.Sandbox
}

// GetObjectKind is for runtime.Object.
func (*User) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject is for runtime.Object.
func (u *User) DeepCopyObject() runtime.Object {
	return &User{ObjectMeta: *u.DeepCopy(), Claims: slices.Clone(u.Claims), Sandbox: u.Sandbox}
}

// users counts the pods that use each claim. That means watching every pod, so it starts only when it is first needed.
type users struct {
	start  func()
	synced func() bool
	// changed is called for a claim that gets its first user or loses its last.
	changed func(types.NamespacedName)

	mutex  sync.Mutex
	counts map[types.NamespacedName]int
}

func (u *users) prepare(ctx context.Context, c *Cache) {
	pods := c.NewUserCache("status.phase!=Succeeded,status.phase!=Failed")
	u.counts = map[types.NamespacedName]int{}
	u.changed = func(name types.NamespacedName) {
		if claim := c.Claim(name); claim != nil {
			c.claimChanged(claim)
		}
	}
	u.synced = pods.Watch(func(before, after *User) {
		u.count(after, 1)
		u.count(before, -1)
	}).HasSynced
	u.start = sync.OnceFunc(func() { go pods.Informer.RunWithContext(ctx) })
}

func (u *users) count(pod *User, change int) {
	if pod == nil {
		return
	}
	for _, name := range pod.Claims {
		claim := types.NamespacedName{Namespace: pod.Namespace, Name: name}
		u.mutex.Lock()
		before := u.counts[claim]
		if u.counts[claim] += change; before+change <= 0 {
			delete(u.counts, claim)
		}
		u.mutex.Unlock()
		if before == 0 || before+change == 0 {
			u.changed(claim)
		}
	}
}

// CountUsers starts the count that InUse reads.
func (c *Cache) CountUsers() { c.users.start() }

// InUse reports whether a pod that has not ended names any of the claims. known is false until the count has started and caught up.
func (c *Cache) InUse(claims ...types.NamespacedName) (used, known bool) {
	known = c.users.synced()
	c.users.mutex.Lock()
	defer c.users.mutex.Unlock()
	return slices.ContainsFunc(claims, func(claim types.NamespacedName) bool { return c.users.counts[claim] > 0 }), known
}

// NewUserCache returns a cache of the pods that have some fields and are no servers, which the caller starts.
func (c *Cache) NewUserCache(fields string) *Kind[*User] {
	return newKind[*User](&corev1.Pod{}, source{client: c.client.CoreV1().RESTClient(), resource: "pods", fields: fields, labels: "!" + naming.LabelServer}, trimUser)
}

func trimUser(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	pod.Spec.NodeName = shared(pod.Spec.NodeName, pod.Spec.NodeName)
	return &User{
		ObjectMeta: metav1.ObjectMeta{Namespace: shared(pod.Namespace, pod.Namespace), Name: pod.Name, ResourceVersion: pod.ResourceVersion},
		Claims:     volume.ClaimsOf(pod), Sandbox: volume.SandboxOf(pod),
	}, nil
}
