package harness

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/worker"
)

const bootPatience = 5 * time.Minute

// PowerRequest is the argument of Control.Power.
type PowerRequest struct {
	Node string
	On   bool
}

// Power cuts a worker's power, or boots it and waits until it is ready.
func (c *Control) Power(request PowerRequest, _ *string) error {
	index := slices.Index(Nodes(), request.Node)
	if index < 0 {
		return errors.Errorf("there is no node %q", request.Node)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	w := worker.All[index]
	switch guest := c.guests[w]; {
	case request.On && guest == nil:
		return c.boot(context.Background(), w)
	case !request.On && guest != nil:
		guest.Kill()
		delete(c.guests, w)
	}
	return nil
}

func (c *Control) boot(ctx context.Context, workers ...worker.Worker) error {
	ctx, cancel := context.WithTimeout(ctx, bootPatience)
	defer cancel()
	for _, w := range workers {
		guest, err := w.Boot(ctx, c.system, c.family, string(c.dir), c.disks)
		if err != nil {
			return err
		}
		c.guests[w] = guest
	}
	for _, w := range workers {
		if err := c.guests[w].Await(ctx, func(ctx context.Context) error { return w.Ready(ctx, c.plane.Client) }); err != nil {
			return err
		}
	}
	return nil
}

// SetPower cuts a node's power, or boots it again and waits until it is ready.
func (c *Cluster) SetPower(ctx context.Context, node string, on bool) error {
	ctx, cancel := context.WithTimeout(ctx, bootPatience)
	defer cancel()
	_, err := call(ctx, c.dir, "Control.Power", PowerRequest{Node: node, On: on})
	return err
}

// Pause freezes the control plane, or lets it go on.
func (c *Control) Pause(paused bool, _ *string) error { return c.plane.Pause(paused) }

// PauseControlPlane freezes the control plane, or lets it go on.
func (c *Cluster) PauseControlPlane(ctx context.Context, paused bool) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	_, err := call(ctx, c.dir, "Control.Pause", paused)
	return err
}
