package provision

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// waker is an informer that can put an object back on the library's queue, for which the library has no call.
type waker struct {
	cache.SharedIndexInformer
	library cache.ResourceEventHandler
}

// AddEventHandlerWithResyncPeriod keeps the handler that the library registers.
func (w *waker) AddEventHandlerWithResyncPeriod(handler cache.ResourceEventHandler, period time.Duration) (cache.ResourceEventHandlerRegistration, error) {
	w.library = handler
	return w.SharedIndexInformer.AddEventHandlerWithResyncPeriod(handler, period)
}

// wake queues the object's key. The library then reads it from the cache.
func (w *waker) wake(object metav1.Object) {
	w.library.OnUpdate(object, object)
}

func (w *waker) wakeAfter(delay time.Duration, object metav1.Object) {
	time.AfterFunc(delay, func() { w.wake(object) })
}
