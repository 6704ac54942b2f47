package servers

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// restartIntervals hold the faults for which Kubernetes backs off for many minutes, and how often we cut that short for a new volume.
var restartIntervals = map[volume.Reason]time.Duration{
	volume.ServerRefused:     8 * time.Second,
	volume.ServerImageFailed: 35 * time.Second,
	volume.ServerFailed:      35 * time.Second,
}

// ensureDeployment makes one that is missing. Edits by hand to one that exists stay.
func (s *Server) ensureDeployment() step.Verdict {
	deployment := s.Deployment
	switch needed := s.handedOver() || (s.provisioning() && s.needsPod()); {
	case !needed:
		return step.Nothing
	case s.hasStranger("Deployment"):
		return s.nameTaken("Deployment")
	case deployment == nil && s.Published():
		return s.remakeDeployment()
	case deployment == nil && s.HasOwnAddress():
		return s.remake(s.newDeployment(s.Record))
	case deployment == nil || deployment.DeletionTimestamp != nil:
		return step.Nothing
	// The settings were mended while the claim waited. The disk stays: one that was made by hand never binds again.
	case s.Need.Phase == volume.Preparing && !s.has(s.Record):
		return s.validateServer().Then(s.remove(deployment))
	case deployment.Labels[naming.LabelServer] != deployment.Name:
		return step.Do(step.Update("label "+step.Describe(deployment), deployment, patch.Of(deployment).Label(naming.LabelServer, deployment.Name)))
	case !s.Published():
		return s.cutBackoffShort()
	}
	return step.Nothing
}

func (s *Server) remakeDeployment() step.Verdict {
	record, backend := s.Record, s.Backend
	if limits := record.Settings.FormerLimits; len(limits) > 0 {
		return step.Blocked("Deployment %s is gone. It limited access with %s, which nfsrwx's server does not support, so a new server would be open to more clients. Restore the Deployment from a backup", s.Server, strings.Join(limits, " and "))
	}
	// A disk of the root layout need not carry an identity, so its server could take another for the volume's.
	if record.Layout == serverapi.LayoutRoot && (backend == nil || s.DisplacedDisk() != "" || (backend.Spec.VolumeName == "" && backend.Spec.DataSourceRef == nil)) {
		return step.Blocked("Deployment %s is missing, and will be made again once its backend claim is bound to the volume's own disk", s.Server)
	}
	// Only the rollout's last step gives an adopted Service this field.
	replacesFormer := record.Layout == serverapi.LayoutRoot && s.Service != nil && !s.Service.Spec.PublishNotReadyAddresses
	if replacesFormer {
		record.Settings.Durability = settings.Sync
	}
	deployment := s.newDeployment(record)
	// The rollout then sees this server through, and stays stopped if it fails as the last one did.
	if replacesFormer || record.Backend.Annotations[naming.AnnotationFailedRevision] != "" {
		deployment.Annotations[naming.AnnotationRestarting] = volume.RevisionOf(deployment)
	}
	if backend != nil && backend.Annotations[naming.AnnotationDeletedNode] != "" {
		deployment.Annotations[naming.AnnotationParked], deployment.Spec.Replicas = string(volume.NodeDeleted), new(int32(0))
		deployment.Annotations[naming.AnnotationDeletedNode] = backend.Annotations[naming.AnnotationDeletedNode]
	}
	if last, _ := lastServerOf(backend); last != "" {
		deployment.Spec.Template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: naming.Gate}}
	}
	if replacesFormer {
		return s.vouchForDisk().And(s.remake(deployment))
	}
	return s.remake(deployment)
}

func (s *Server) newDeployment(record volume.Record) *appsv1.Deployment {
	deployment := objects.Deployment(record, s.Environment.Image)
	s.finishTemplate(&deployment.Spec.Template)
	return deployment
}

// finishTemplate adds what does not follow from the record.
func (s *Server) finishTemplate(template *corev1.PodTemplateSpec) {
	template.Annotations[naming.AnnotationDaemonKey] = string(s.DaemonKey)
	// Its nodes give away a Karpenter that came after the daemon.
	if s.Karpenter || slices.ContainsFunc(s.Nodes, func(node *corev1.Node) bool { return node.Labels[naming.LabelNodePool] != "" }) {
		objects.Pack(&template.Spec)
	}
}

// validateServer has the API server check the settings that we pass through unread, before anything is made.
func (s *Server) validateServer() step.Verdict {
	if given := s.Record.Settings; given.Affinity == nil && len(given.Tolerations) == 0 {
		return step.Nothing
	}
	return step.Do(step.Check("check Deployment "+s.Server.String(), func(ctx context.Context, a *step.Actor) error {
		err := a.TryCreating(ctx, objects.Deployment(s.Record, s.Environment.Image))
		if apierrors.IsInvalid(err) {
			return volume.Obstacle(volume.Refused, "correct serverAffinity or serverTolerations of StorageClass %s: %v", s.Record.Terms.Class, err)
		}
		return err
	}))
}

// cutBackoffShort deletes the ReplicaSet, which the Deployment makes again at once.
// So the claim goes on soon after the cause is mended, and a changed cause is seen.
func (s *Server) cutBackoffShort() step.Verdict {
	interval, backsOff := restartIntervals[s.Need.State.Reason]
	if !backsOff || !s.Lasted("backing off", step.ReportDelay) || !s.Elapsed(cmp.Or(s.memory.RestartedAt, s.Need.NewDisk.AskedAt), interval) {
		return step.Nothing
	}
	return step.Do(step.Write("restart the server", func(ctx context.Context, a *step.Actor) error {
		s.memory.RestartedAt = a.Clock.Now()
		return a.Client.AppsV1().ReplicaSets(s.Server.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: naming.LabelServer + "=" + s.Server.Name})
	}))
}
