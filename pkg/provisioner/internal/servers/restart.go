package servers

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// restart replaces the server of a volume in use, unless the new one could not serve as the old one does.
// Under Recreate, the new pod is made only once the old one is gone.
func (p *pass) restart(wanted volume.Record) []action {
	// The new server could not start without the list.
	if objects.NeedsNodeList(wanted) && p.nodeList == nil {
		if p.lookAgain(settleTime); p.lasted("no list", faultPatience) {
			p.blocked("the server is not restarted, because the new one needs ConfigMap %s/%s, which is missing; see the nfsrwx daemon's log", p.Server.Namespace, naming.Nodes)
		}
		return nil
	}
	if ready, actions := p.awaitSurvey(wanted); !ready || !p.awaitTurn() {
		return actions
	}
	actions := []action{takeTurn(), write("restart the server", func(ctx context.Context, a *actor) error {
		change, err := p.prepareRestart(ctx, a, wanted)
		if err == nil && (p.Serves() || p.runsLegacyServer()) {
			err = a.do(ctx, p.vouchForDisk())
		}
		if err == nil {
			_, err = a.patch(ctx, p.Deployment, change)
		}
		if isDenial(err) {
			return placement.Refuse("%v", err)
		}
		return err
	}), event(p.subject(), false, naming.EventServerRestarting, "restarting the server with the current image and settings; clients wait for it")}
	if p.hasTurn {
		return actions[1:]
	}
	return actions
}

// awaitTurn reports whether this server has the turn to restart, or can take it.
func (p *pass) awaitTurn() bool {
	// A server that is refused lets the others go on. After any other error the restart may be under way all the same.
	// A converted volume cannot be mounted before its restart, so it does not queue.
	p.hasTurn = p.hasTurn || ((p.ownTurn || p.changesKind()) && !p.failures[p.step.name].refused)
	p.wantsTurn = !p.hasTurn && !p.ownTurn && !p.freeTurn
	return !p.wantsTurn
}

// prepareRestart returns the Deployment's patch, or a refusal.
func (p *pass) prepareRestart(ctx context.Context, a *actor, wanted volume.Record) ([]byte, error) {
	whole, err := a.readWhole(ctx, p.Deployment)
	if err != nil {
		return nil, err
	}
	applied := p.record
	applied.Settings = p.appliedSettings()
	next, err := restarted(whole, p.PV, applied, wanted, p.environment.Image)
	if err != nil {
		return nil, placement.Refuse("Deployment %s: %v", p.Server, err)
	}
	p.finishTemplate(&next.Spec.Template)
	if !volume.IsRestarting(whole) && !p.Serves() {
		next.Annotations[naming.AnnotationWasDown] = "true"
	}
	if err := placement.Check(ctx, a.Client, next.Spec.Template.Spec, p.Backend, p.Disk(), p.nodes); err != nil {
		return nil, err
	}
	return patch.Between(whole, next)
}

// restarted returns a Deployment brought from one record to another. It reads the environment as the new server will.
func restarted(whole *appsv1.Deployment, pv *corev1.PersistentVolume, from, to volume.Record, image settings.Image) (*appsv1.Deployment, error) {
	old := volume.ServerContainer(whole)
	if old == nil {
		return nil, errors.Errorf("its Deployment has no container named %s; give the server's container that name again", naming.ServerContainer)
	}
	next := objects.Update(whole, from, to, image)
	container := volume.ServerContainer(next)
	if len(container.Command)+len(container.Args) > 0 {
		return nil, errors.New("its Deployment sets a command or arguments for the server; remove them")
	}
	env := volume.Environment(container)
	served, err := serverapi.FromEnvironment(func(name string) string { return env[name] })
	if err != nil {
		return nil, err
	}
	if limits := volume.LegacyLimits(old); len(limits) > 0 {
		return nil, errors.Errorf("its Deployment sets %s, which nfsrwx does not read; put the same limit into CUSTOM_EXPORTS_CONFIG, and remove that variable", limits[0])
	}
	if faults := settings.MountFaults(pv.Spec.MountOptions, settings.Settings{ExportsLine: served.ExportsLine}); len(faults) > 0 {
		return nil, errors.Errorf("PV %s: %s", pv.Name, strings.Join(faults, ". Also, "))
	}
	if !volume.IsRestarting(whole) {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationUndoTo, whole.Annotations[naming.AnnotationDeploymentRevision])
	}
	// These arrive in one write with the template, so a crash cannot part them.
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationRestarting, volume.RevisionOf(next))
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationSettings, to.SettingsJSON())
	return next, nil
}
