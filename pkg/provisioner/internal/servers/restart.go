package servers

import (
	"context"
	"net/http"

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
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs"
)

// restart replaces the server of a volume in use, unless the new one could not serve as the old one does.
// Under Recreate, the new pod is made only once the old one is gone.
func (p *pass) restart(wanted volume.Record) []action {
	pod, disarming := p.Pod(), openebs.Disarmed
	if pod != nil && volume.RunsLegacyServer(p.Deployment) {
		var err error
		disarming, err = openebs.Disarming(pod, p.environment.Image)
		if disarming == openebs.UnderWay && p.lasted("disarming", startPatience) {
			err = placement.Refuse("the old server is still being prepared for its stop")
		}
		if err != nil {
			return p.blocked("%v", err)
		}
	}
	// A server that is refused lets the others go on. After any other error the restart may be under way all the same.
	p.hasTurn = p.hasTurn || (p.ownTurn && !p.failures[p.step.name].refused)
	if p.wantsTurn = !p.hasTurn && !p.ownTurn && !p.freeTurn; p.wantsTurn {
		return nil
	}
	switch disarming {
	case openebs.UnderWay:
		p.inform(p.subject(), naming.EventServerRestarting, "the old server is being prepared for its stop")
		return nil
	case openebs.NotBegun:
		return []action{takeTurn(), p.disarm(pod, wanted)}
	default:
	}
	actions := []action{takeTurn(), write("restart the server", func(ctx context.Context, a *actor) error {
		change, err := p.prepareRestart(ctx, a, wanted)
		if err == nil {
			_, err = a.patch(ctx, p.Deployment, change)
		}
		if isDenial(err) {
			return placement.Refuse("%v", err)
		}
		return err
	}), event(p.subject(), false, naming.EventServerRestarting, "restarting the server with the present image and settings; clients wait for it")}
	if p.hasTurn {
		return actions[1:]
	}
	return actions
}

func (p *pass) disarm(pod *corev1.Pod, wanted volume.Record) action {
	return write("prepare "+describe(pod)+" for its stop", func(ctx context.Context, a *actor) error {
		if _, err := p.prepareRestart(ctx, a, wanted); err != nil {
			return err
		}
		_, err := a.send(ctx, a.call(http.MethodPut, pod).SubResource("ephemeralcontainers").Body(openebs.WithDisarmer(pod, p.environment.Image)))
		if isDenial(err) {
			return openebs.CannotDisarm(pod, err.Error())
		}
		return err
	})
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
	if err := placement.Check(ctx, a.Client, next.Spec.Template.Spec, p.Backend, p.Disk(), p.nodes); err != nil {
		return nil, err
	}
	return patch.Between(whole, next)
}

// restarted returns a Deployment brought from one record to another. It reads the environment as the new server will.
func restarted(whole *appsv1.Deployment, pv *corev1.PersistentVolume, from, to volume.Record, image settings.Image) (*appsv1.Deployment, error) {
	old := volume.ServerContainer(whole)
	if old == nil {
		return nil, errors.Errorf("it has no container named %s; give it that name again", naming.ServerContainer)
	}
	next := objects.Update(whole, from, to, image)
	container := volume.ServerContainer(next)
	if len(container.Command)+len(container.Args) > 0 {
		return nil, errors.New("its server has a command or arguments of its own; remove them")
	}
	env := volume.Environment(container)
	served, err := serverapi.FromEnvironment(func(name string) string { return env[name] })
	if err != nil {
		return nil, err
	}
	if limits := volume.LegacyLimits(old); len(limits) > 0 {
		return nil, errors.Errorf("its server sets %s, which nfsrwx does not read; say the same in CUSTOM_EXPORTS_CONFIG", limits[0])
	}
	if _, err := settings.MountOptions(pv.Spec.MountOptions, settings.Settings{ExportsLine: served.ExportsLine}); err != nil {
		return nil, errors.Wrapf(err, "PV %s", pv.Name)
	}
	if !volume.IsRestarting(whole) {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationUndoTo, whole.Annotations[naming.AnnotationDeploymentRevision])
	}
	// These arrive in one write with the template, so a crash cannot part them.
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationRestarting, volume.RevisionOf(next))
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationSettings, to.SettingsJSON())
	return next, nil
}
