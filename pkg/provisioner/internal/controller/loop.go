// Package controller holds what the loops in its subpackages share.
package controller

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const syncTimeout = time.Minute

// Sync brings one server in order. A positive duration asks for another look after that long.
type Sync func(ctx context.Context, server types.NamespacedName) (time.Duration, error)

// Queue is one loop's own queue of servers, so that a slow loop holds up no other.
type Queue struct {
	workqueue.TypedRateLimitingInterface[types.NamespacedName]
}

// NewQueue returns an empty queue.
func NewQueue() Queue {
	return Queue{workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](250*time.Millisecond, 10*time.Second))}
}

// Run works through the queue, and returns once ctx has ended and every worker has stopped.
func (q Queue) Run(ctx context.Context, name string, workers int, work Sync) {
	ctx = klog.NewContext(ctx, klog.LoggerWithName(klog.FromContext(ctx), name))
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for ctx.Err() == nil {
				q.next(ctx, work)
			}
		})
	}
	<-ctx.Done()
	q.ShutDown()
	running.Wait()
}

func (q Queue) next(ctx context.Context, work Sync) {
	server, stopped := q.Get()
	if stopped {
		return
	}
	defer q.Done(server)
	bounded, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	again, err := work(bounded, server)
	if err != nil {
		if ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Will try again", "server", server)
			q.AddRateLimited(server)
		}
		return
	}
	q.Forget(server)
	if again > 0 {
		q.AddAfter(server, again)
	}
}

// UnlessConflict drops a conflict. The change that caused it is on its way to the cache, and queues the server again.
func UnlessConflict(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}
