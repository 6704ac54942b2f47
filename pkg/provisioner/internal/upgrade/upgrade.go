// Package upgrade is the pre-upgrade phase, which brings stored objects to this release before any controller starts.
package upgrade

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/plan"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/reconciler"
)

// Phase is what the tasks work with.
type Phase struct {
	Client     kubernetes.Interface
	Cache      *cache.Cache
	Reconciler *reconciler.Reconciler
	// Home is the daemon's server namespace.
	Home string
}

// Run fills the caches and migrates every volume. It starts from the objects, so it resumes after a crash and writes nothing when there is nothing to do.
func (p Phase) Run(ctx context.Context) error {
	if err := p.prepare(ctx); err != nil {
		return errors.Wrap(err, "pre-upgrade")
	}
	p.Reconciler.Upgrade(ctx)
	return nil
}

// Print shows what Run would do.
func (p Phase) Print(ctx context.Context, out *plan.Plan) error {
	if err := p.prepare(ctx); err != nil {
		return err
	}
	for _, server := range p.Cache.Servers() {
		// No earlier release had pools.
		if volume.IsPool(server) {
			continue
		}
		preview := p.Reconciler.Preview(server)
		o, subject := preview.Objects, "PVC "+server.String()
		if o.PV != nil {
			subject = "PV " + o.PV.Name
		}
		out.About(subject)
		for _, step := range preview.Steps {
			out.Do(step, nil)
		}
		switch {
		case o.PV == nil && o.Phase() == volume.Preparing && o.Backend != nil && !volume.IsRecorded(o.Backend):
			out.Warn("its claim has never bound, so it is replaced by a new volume")
		case o.PV == nil:
		case preview.RecordErr != nil:
			out.Skip(preview.RecordErr.Error())
		case !volume.IsRecorded(o.PV):
			for _, warning := range openebs.WarningsAbout(preview.Record.Settings) {
				out.Warn(warning)
			}
		}
		if o.PV != nil && volume.LooksReleasedForDeletion(o.PV) && !volume.WasSeenBound(o.PV) {
			out.Warn("it is released, and the daemon has not seen its claim, so it is kept and reported as an orphan")
		}
		// Whoever asks for a dry run may have rights that the daemon lacks.
		if server.Namespace != p.Home && len(preview.Steps) > 0 {
			out.Warn("unless that is its server namespace, " + volume.AdviseRights(server.Namespace))
		}
	}
	return out.Finish()
}

func (p Phase) prepare(ctx context.Context) error {
	if err := p.Cache.Start(ctx); err != nil {
		return err
	}
	if err := openebs.Locate(ctx, p.Client, p.Cache, p.Home); err != nil {
		return err
	}
	namespaces, err := p.managedNamespaces(ctx)
	if err != nil {
		return err
	}
	if err := p.Cache.WatchServers(ctx, namespaces...); err != nil {
		return err
	}
	return p.checkFormats()
}

// managedNamespaces returns the daemon's own, and each other that a PV leads to and in which it has rights.
func (p Phase) managedNamespaces(ctx context.Context) ([]string, error) {
	asked, managed := sets.New(p.Home), []string{p.Home}
	for _, server := range p.Cache.Servers() {
		if asked.Has(server.Namespace) {
			continue
		}
		asked.Insert(server.Namespace)
		if allowed, err := p.Cache.MayManage(ctx, server.Namespace); err != nil {
			return nil, err
		} else if allowed {
			managed = append(managed, server.Namespace)
		}
	}
	return managed, nil
}

// checkFormats refuses to run over volumes that a later release has written. It reads no tenant's claim,
// or any tenant could stop the daemon with an annotation.
func (p Phase) checkFormats() error {
	const advice = "; run the release that wrote it, or a later one"
	for _, server := range p.Cache.Servers() {
		o := p.Cache.Objects(server)
		if o.PV != nil && volume.IsNewer(o.PV) {
			return errors.Errorf("PV %v%s", volume.CheckFormat(o.PV), advice)
		}
		if o.Backend != nil && volume.IsNewer(o.Backend) && (o.PV != nil || server.Namespace == p.Home) {
			return errors.Errorf("PVC %s/%v%s", server.Namespace, volume.CheckFormat(o.Backend), advice)
		}
	}
	return nil
}
