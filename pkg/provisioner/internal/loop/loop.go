// Package loop runs a work queue.
package loop

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const syncTimeout = time.Minute

// Queue gives each key to one worker at a time.
type Queue[K comparable] struct {
	workqueue.TypedRateLimitingInterface[K]
}

// New returns an empty queue. order may be nil, for first in, first out.
func New[K comparable](order workqueue.Queue[K]) Queue[K] {
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[K]{
		Queue: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[K]{Queue: order}),
	})
	return Queue[K]{workqueue.NewTypedRateLimitingQueueWithConfig(ShortBackoff[K](), workqueue.TypedRateLimitingQueueConfig[K]{DelayingQueue: delaying})}
}

// ShortBackoff lets work go on soon after its obstacle is removed, which no watch may tell of.
func ShortBackoff[K comparable]() workqueue.TypedRateLimiter[K] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[K](250*time.Millisecond, 10*time.Second)
}

// Run calls sync for each key, and returns once ctx has ended and every worker has stopped.
// A positive duration asks for another call after that long.
func (q Queue[K]) Run(ctx context.Context, name string, workers int, sync func(context.Context, K) (time.Duration, error)) {
	ctx = klog.NewContext(ctx, klog.LoggerWithName(klog.FromContext(ctx), name))
	var running wait.Group
	for range workers {
		running.Start(func() {
			for ctx.Err() == nil {
				q.next(ctx, sync)
			}
		})
	}
	<-ctx.Done()
	q.ShutDown()
	running.Wait()
}

func (q Queue[K]) next(ctx context.Context, sync func(context.Context, K) (time.Duration, error)) {
	key, stopped := q.Get()
	if stopped {
		return
	}
	defer q.Done(key)
	bounded, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	again, err := sync(bounded, key)
	if err != nil {
		if ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Will try again", "key", key)
			q.AddRateLimited(key)
		}
		return
	}
	q.Forget(key)
	if again > 0 {
		q.AddAfter(key, again)
	}
}
