package servers

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// restart replaces the server of a volume in use, unless the new one could not serve as the old one does.
// Under Recreate, the new pod is made only once the old one is gone. held says that the server has the turn already.
func (s *Server) restart(wanted volume.Record, held bool) step.Verdict {
	// The new server could not start without the list.
	if objects.NeedsNodeList(wanted) && s.NodeList == nil {
		if s.LookAgain(step.SettleTime); !s.Lasted("no list", step.FaultPatience) {
			return step.Nothing
		}
		return step.Blocked("the server is not restarted, because the new one needs ConfigMap %s/%s, which is missing; see the nfsrwx daemon's log", s.Server.Namespace, naming.Nodes)
	}
	verdict := s.awaitTurn(held)
	if ready, surveying := s.awaitSurvey(wanted, verdict); !ready {
		return surveying
	}
	if verdict.WantsTurn {
		return verdict
	}
	if !verdict.HasTurn {
		verdict = verdict.Then(s.Turn.take())
	}
	var vouch []step.Action
	if s.Serves() || s.runsFormerServer() {
		vouch = s.vouchForDisk().Actions
	}
	return verdict.Then(step.Write("restart the server", func(ctx context.Context, a *step.Actor) error {
		change, err := s.prepareRestart(ctx, a, wanted)
		if err == nil {
			err = a.Do(ctx, vouch)
		}
		if err == nil {
			_, err = a.Patch(ctx, s.Deployment, change)
		}
		if step.IsDenial(err) {
			return placement.Refuse("%v", err)
		}
		return err
	}), step.Event(s.Subject, false, naming.EventServerRestarting, "restarting the server with the current image and settings; clients wait for it"))
}

// TryRestart changes nothing, and returns a refusal if the server could not be restarted for a record.
func (s *Server) TryRestart(ctx context.Context, a *step.Actor, record volume.Record) error {
	_, err := s.prepareRestart(ctx, a, record)
	return err
}

// prepareRestart returns the Deployment's patch, or a refusal.
func (s *Server) prepareRestart(ctx context.Context, a *step.Actor, wanted volume.Record) ([]byte, error) {
	whole, err := readWhole(ctx, a, s.Deployment)
	if err != nil {
		return nil, err
	}
	next, err := s.restarted(whole, wanted)
	if err != nil {
		return nil, placement.Refuse("Deployment %s: %v", s.Server, err)
	}
	s.finishTemplate(&next.Spec.Template)
	if !volume.IsRestarting(whole) && !s.Serves() {
		next.Annotations[naming.AnnotationWasDown] = "true"
	}
	if err := placement.Check(ctx, a.Client, next.Spec.Template.Spec, s.Backend, s.Disk(), s.Nodes); err != nil {
		return nil, err
	}
	return patch.Between(whole, next)
}

// restarted returns the Deployment brought to another record. It reads the environment as the new server will.
func (s *Server) restarted(whole *appsv1.Deployment, to volume.Record) (*appsv1.Deployment, error) {
	old := volume.ServerContainer(whole)
	if old == nil {
		return nil, errors.Errorf("its Deployment has no container named %s; give the server's container that name again", naming.ServerContainer)
	}
	applied := s.Record
	applied.Settings = s.appliedSettings()
	next := objects.Update(whole, applied, to, s.Environment.Image, s.Former.Template)
	container := volume.ServerContainer(next)
	if len(container.Command)+len(container.Args) > 0 {
		return nil, errors.New("its Deployment sets a command or arguments for the server; remove them")
	}
	env := volume.Environment(container)
	served, err := serverapi.FromEnvironment(func(name string) string { return env[name] })
	if err != nil {
		return nil, err
	}
	if limits := s.Former.Limits(old); len(limits) > 0 {
		return nil, errors.Errorf("its Deployment sets %s, which nfsrwx does not read; put the same limit into CUSTOM_EXPORTS_CONFIG, and remove that variable", limits[0])
	}
	if faults := settings.MountFaults(s.Record.Terms.MountOptions, settings.Settings{ExportsLine: served.ExportsLine}); len(faults) > 0 {
		return nil, errors.Errorf("PV %s: %s", s.Record.Volume, strings.Join(faults, ". Also, "))
	}
	if !volume.IsRestarting(whole) {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationUndoTo, whole.Annotations[naming.AnnotationDeploymentRevision])
	}
	// These arrive in one write with the template, so a crash cannot part them.
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationRestarting, volume.RevisionOf(next))
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, naming.AnnotationSettings, to.SettingsJSON())
	return next, nil
}
