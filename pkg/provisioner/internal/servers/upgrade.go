package servers

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs"
)

// Upgrade takes, for every server, the steps that store its record in today's format and guard its disk and its address.
// It must end before Run begins. It restarts no server, and what fails is tried again and reported by Run.
func (r *Reconciler) Upgrade(ctx context.Context) {
	servers := r.Cache.Servers()
	workqueue.ParallelizeUntil(ctx, workers/4, len(servers), func(i int) { r.reconcile(ctx, servers[i], true) })
}

// Preview is what Upgrade would do for one server.
type Preview struct {
	// Subject is the PV or, without one, the backend claim.
	Subject string
	Steps   []string
	// Problem says why the volume cannot be adopted.
	Problem  string
	Warnings []string
}

// Preview writes nothing.
func (r *Reconciler) Preview(server types.NamespacedName) Preview {
	o := r.observe(server, memory{})
	o.upgrading = true
	preview := Preview{Subject: "PVC " + server.String()}
	for _, w := range decide(o, r.Clock.Now()).work {
		for _, action := range w.actions {
			if w.atUpgrade && action.writes {
				preview.Steps = append(preview.Steps, action.what)
			}
		}
	}
	p := newPass(o, r.Clock.Now())
	switch {
	case o.PV == nil && p.phase == volume.Preparing && o.Backend != nil && !volume.IsRecorded(o.Backend):
		preview.Warnings = []string{"its claim has never bound, so it is replaced by a new volume"}
	case o.PV == nil:
		return preview
	case p.recordErr != nil:
		preview.Problem = p.recordErr.Error()
	case !volume.IsRecorded(o.PV):
		preview.Warnings = openebs.WarningsAbout(p.record.Settings)
	}
	if o.PV != nil {
		preview.Subject = describe(o.PV)
		if volume.LooksReleasedForDeletion(o.PV) && !volume.WasSeenBound(o.PV) {
			preview.Warnings = append(preview.Warnings, "it is released, and the daemon has not seen its claim, so it is kept and reported as an orphan")
		}
	}
	return preview
}

// Discard deletes a server whose claim has never bound, even if that still waits. It is for a command, with no daemon running.
func (r *Reconciler) Discard(ctx context.Context, server types.NamespacedName) error {
	a := &actor{Reconciler: r, server: server, memory: &memory{discarding: true}}
	for range maxRounds {
		wanted := decide(r.observe(server, *a.memory), r.Clock.Now()).work
		i := slices.IndexFunc(wanted, func(w work) bool { return w.name == "delete" })
		if i < 0 {
			return nil
		}
		if err := a.do(ctx, wanted[i].actions); err != nil {
			return err
		}
	}
	return errors.Errorf("the objects named %s keep changing", server)
}
