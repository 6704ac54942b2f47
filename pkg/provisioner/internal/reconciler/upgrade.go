package reconciler

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

// Upgrade takes, for every server and its volume, the steps that store the record in today's format and guard the disk and the address.
// It must end before Run begins. It restarts no server, and what fails is tried again and reported by Run.
func (r *Reconciler) Upgrade(ctx context.Context) {
	all := r.Cache.Servers()
	workqueue.ParallelizeUntil(ctx, workers/4, len(all), func(i int) { r.reconcile(ctx, key{Pool: all[i]}, true) })
}

// Preview is what Upgrade would do for one server and its volume.
type Preview struct {
	*volumes.Volume
	Steps []string
}

// Preview writes nothing, and takes the volume's address to be free.
func (r *Reconciler) Preview(server types.NamespacedName) Preview {
	f := r.observe(server, &memory{}, true)
	f.server.Address = &step.Finding[servers.AddressUse]{About: f.Promise.Address, At: r.Clock.Now()}
	d := decide(f, r.Clock.Now())
	preview := Preview{Volume: d.volume}
	for _, w := range d.Work {
		for _, action := range w.Actions {
			if w.AtUpgrade && action.Writes {
				preview.Steps = append(preview.Steps, action.What)
			}
		}
	}
	return preview
}

// Discard deletes a server whose claim has never bound, even if that still waits. It is for a command, with no daemon running.
func (r *Reconciler) Discard(ctx context.Context, server types.NamespacedName) error {
	m := &memory{server: servers.Memory{Discarding: true}}
	for range maxRounds {
		wanted := decide(r.observe(server, m, false), r.Clock.Now()).Work
		i := slices.IndexFunc(wanted, func(w step.Work) bool { return w.Step == servers.DiscardStep })
		if i < 0 {
			return nil
		}
		if err := r.actor(key{Pool: server}, m).Do(ctx, wanted[i].Actions); err != nil {
			return err
		}
	}
	return errors.Errorf("the objects named %s keep changing", server)
}
