package pools

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const (
	// listInterval applies while the ledger is known to be behind, and growInterval while an image cannot grow.
	listInterval, growInterval = time.Second, 10 * time.Second
	// leastGrowth is a part of the disk. Clouds allow only a few changes a day.
	leastGrowth = 4
)

func (p *Pool) question() Question {
	q := Question{Serving: servingOf(p.ServerObjects), Capacity: p.Backend.Status.Capacity.Storage().Value()}
	if p.Shortage > 0 {
		q.Room = p.Room + p.Shortage
	}
	return q
}

// readContents has each server take up what its disk has gained, and say what it holds. From then on the usage loop asks too.
func (p *Pool) readContents() step.Verdict {
	if !p.takesOrders() {
		return step.Nothing
	}
	last, next := p.memory.Asked, p.question()
	grows := last.Serving != next.Serving || last.Capacity != next.Capacity || (next.Room > 0 && (last.Room != next.Room || p.Elapsed(last.At, growInterval)))
	if !grows && ((p.ListedBy == next.Serving && !p.Outdated) || !p.Elapsed(last.At, listInterval)) {
		return step.Nothing
	}
	return p.Ask("read the pool's contents", func(ctx context.Context, a *step.Actor) func(time.Time) {
		if next.GrowErr = last.GrowErr; grows {
			api, err := a.Identity.Pool(p.ServerObjects)
			if next.GrowErr = err; err == nil {
				next.GrowErr = api.Grow(ctx, next.Room)
			}
		}
		_, _ = p.orders(a).List(ctx) // The ledger keeps the error.
		return func(now time.Time) {
			next.At = now
			p.memory.Asked = next
		}
	})
}

// growTo returns the size for a disk whose pool lacks room although it has taken all that there is, or that is growing already.
func (p *Pool) growTo() *resource.Quantity {
	if !p.Published() || !p.Bound() {
		return nil
	}
	last, now := p.memory.Asked, p.question()
	// A disk whose growth brings no room must not grow for ever.
	if now.Room > 0 && last.Room == now.Room && last.Capacity == now.Capacity && last.GrowErr == nil && p.Room >= now.Capacity/2 {
		const unit = 64 << 20
		return resource.NewQuantity((now.Capacity+max(p.Shortage+p.Shortage/8, now.Capacity/leastGrowth)+unit-1)/unit*unit, resource.BinarySI)
	}
	if asked := p.Backend.Spec.Resources.Requests.Storage(); asked.Value() > now.Capacity {
		return asked
	}
	return nil
}

func (p *Pool) whyNotGrowing(d step.Decision) string {
	switch err := p.memory.Asked.GrowErr; {
	case p.Shortage == 0:
		return ""
	case err != nil:
		return err.Error()
	case p.Bound() && p.Room < p.Backend.Status.Capacity.Storage().Value()/2 && p.Lasted("no gain", step.FaultPatience):
		return fmt.Sprintf("the pool's filesystem has not taken up the size of its disk; restart its server: kubectl delete pod -n %s -l %s=%s", p.Server.Namespace, naming.LabelServer, p.Server.Name)
	}
	return d.GrowthObstacle
}
