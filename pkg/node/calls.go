package node

import (
	"context"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// callLimit is below the kubelet's two minutes, so that a pod's event has our cause and not a bare timeout.
const callLimit = 100 * time.Second

// calls gives a time limit to work that can hang in the kernel, where no context reaches.
type calls struct {
	// running holds, for each key, a channel that is closed when its work ends.
	running sync.Map
}

// run does one piece of work at a time for each key. Work that is out of time goes on, and holds its key, so a dead server costs one thread.
func (c *calls) run(ctx context.Context, key string, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	ended := make(chan struct{})
	for {
		earlier, busy := c.running.LoadOrStore(key, ended)
		if !busy {
			break
		}
		earlierEnded, _ := earlier.(chan struct{})
		select {
		case <-earlierEnded:
		case <-ctx.Done():
			return status.Error(codes.Aborted, "an earlier call still waits for the volume's server; see the claim's events")
		}
	}
	var err error
	go func() {
		defer close(ended)
		defer c.running.Delete(key)
		err = work(ctx)
	}()
	select {
	case <-ended:
		if _, hasCode := status.FromError(err); !hasCode {
			return status.Error(codes.Internal, err.Error())
		}
		return err
	case <-ctx.Done():
		// This code tells the kubelet that the work may yet succeed, so that it undoes it if the pod goes.
		return status.Error(codes.DeadlineExceeded, "the volume's server does not answer; see the claim's events")
	}
}
