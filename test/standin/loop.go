// Package standin plays the two parts of a cluster that a control plane lacks: the kubelet, and a backend's provisioner.
package standin

import (
	"context"
	"time"

	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const workers = 8

// Loop calls sync for each object of an informer, at every change and again after an error.
type Loop struct {
	informer cache.SharedIndexInformer
	queue    workqueue.TypedRateLimitingInterface[cache.ObjectName]
}

// StartLoop runs a Loop until ctx ends.
func StartLoop[T cache.Object](ctx context.Context, informer cache.TypedSharedIndexInformer[T], sync func(context.Context, T) error) (*Loop, error) {
	l := &Loop{informer, workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](20*time.Millisecond, time.Second))}
	enqueue := func(object T) { l.queue.Add(cache.NewObjectName(object.GetNamespace(), object.GetName())) }
	_, err := informer.AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[T]{AddFunc: enqueue, UpdateFunc: func(_, object T) { enqueue(object) }})
	context.AfterFunc(ctx, l.queue.ShutDown)
	for range workers {
		go func() {
			for {
				name, stopped := l.queue.Get()
				if stopped {
					return
				}
				stored, _, _ := informer.GetStore().GetByKey(name.String())
				if object, found := stored.(T); found && sync(ctx, object) != nil {
					l.queue.AddRateLimited(name)
				}
				l.queue.Done(name)
			}
		}()
	}
	return l, err
}

func (l *Loop) syncAll() {
	for _, key := range l.informer.GetStore().ListKeys() {
		name, _ := cache.ParseObjectName(key)
		l.queue.Add(name)
	}
}
