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
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs/hook"
)

// restartIntervals hold the faults for which Kubernetes backs off for many minutes, and how often we cut that short for a new volume.
var restartIntervals = map[volume.Reason]time.Duration{
	volume.ServerRefused:     8 * time.Second,
	volume.ServerImageFailed: 35 * time.Second,
	volume.ServerFailed:      35 * time.Second,
}

// ensureDeployment makes one that is missing. Edits by hand to one that exists stay.
func (p *pass) ensureDeployment() []action {
	deployment := p.Deployment
	switch needed := p.handedOver() || (p.provisioning() && p.needsServer()); {
	case !needed || p.nameTaken("Deployment"):
		return nil
	case deployment == nil && p.PV != nil:
		return p.remakeDeployment()
	case deployment == nil && p.hasOwnAddress():
		return p.remake(hook.NFSDeployment, p.newDeployment(p.record))
	case deployment == nil || deployment.DeletionTimestamp != nil:
		return nil
	// The settings were mended while the claim waited. The disk stays: one that was made by hand never binds again.
	case p.phase == volume.Preparing && !p.record.HasRevision(volume.RevisionOf(deployment), p.environment.Image):
		return append(p.validateServer(), p.remove(hook.NFSDeployment, deployment))
	case deployment.Labels[naming.LabelServer] != deployment.Name:
		return []action{update("label "+describe(deployment), deployment, patch.Of(deployment).Label(naming.LabelServer, deployment.Name))}
	case p.PV == nil:
		return p.cutBackoffShort()
	}
	return nil
}

func (p *pass) remakeDeployment() []action {
	record, backend := p.record, p.Backend
	if limits := record.Settings.LegacyLimits; len(limits) > 0 {
		return p.blocked("Deployment %s is gone. It limited access with %s, which nfsrwx's server does not support, so a new server would be open to more clients. Restore the Deployment from a backup", p.Server, strings.Join(limits, " and "))
	}
	// A disk of 0.11 need not carry an identity, so its server could take another for the volume's.
	if record.Layout == serverapi.LayoutRoot && (backend == nil || p.DisplacedDisk() != "" || (backend.Spec.VolumeName == "" && backend.Spec.DataSourceRef == nil)) {
		return p.blocked("Deployment %s is missing, and will be made again once its backend claim is bound to the volume's own disk", p.Server)
	}
	// Only the rollout's last step gives an adopted Service this field.
	replacesLegacy := record.Layout == serverapi.LayoutRoot && p.Service != nil && !p.Service.Spec.PublishNotReadyAddresses
	if replacesLegacy {
		record.Settings.Durability = settings.Sync
	}
	deployment := p.newDeployment(record)
	// The rollout then sees this server through, and stays stopped if it fails as the last one did.
	if replacesLegacy || record.Backend.Annotations[naming.AnnotationFailedRevision] != "" {
		deployment.Annotations[naming.AnnotationRestarting] = volume.RevisionOf(deployment)
	}
	if backend != nil && backend.Annotations[naming.AnnotationDeletedNode] != "" {
		deployment.Annotations[naming.AnnotationParked], deployment.Spec.Replicas = string(volume.NodeDeleted), new(int32(0))
		deployment.Annotations[naming.AnnotationDeletedNode] = backend.Annotations[naming.AnnotationDeletedNode]
	}
	if last, _ := lastServerOf(backend); last != "" {
		deployment.Spec.Template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: naming.Gate}}
	}
	if replacesLegacy {
		return append(p.vouchForDisk(), p.remake(hook.NFSDeployment, deployment)...)
	}
	return p.remake(hook.NFSDeployment, deployment)
}

func (p *pass) newDeployment(record volume.Record) *appsv1.Deployment {
	deployment := objects.Deployment(record, p.environment.Image)
	p.finishTemplate(&deployment.Spec.Template)
	return deployment
}

// finishTemplate adds what does not follow from the record.
func (p *pass) finishTemplate(template *corev1.PodTemplateSpec) {
	template.Annotations[naming.AnnotationToken] = p.newSecret()
	// Its nodes give away a Karpenter that came after the daemon.
	if p.karpenter || slices.ContainsFunc(p.nodes, func(node *corev1.Node) bool { return node.Labels[naming.LabelNodePool] != "" }) {
		objects.Pack(&template.Spec)
	}
}

// validateServer has the API server check the settings that we pass through unread, before anything is made.
func (p *pass) validateServer() []action {
	if s := p.record.Settings; s.Affinity == nil && len(s.Tolerations) == 0 {
		return nil
	}
	return []action{check("check Deployment "+p.Server.String(), func(ctx context.Context, a *actor) error {
		err := a.tryCreating(ctx, objects.Deployment(p.record, p.environment.Image))
		if apierrors.IsInvalid(err) {
			return volume.Obstacle(volume.Refused, "correct serverAffinity or serverTolerations of StorageClass %s: %v", p.record.Terms.Class, err)
		}
		return err
	})}
}

// cutBackoffShort deletes the ReplicaSet, which the Deployment makes again at once.
// So the claim goes on soon after the cause is mended, and a changed cause is seen.
func (p *pass) cutBackoffShort() []action {
	interval, backsOff := restartIntervals[p.State().Reason]
	if !backsOff || !p.lasted("backing off", reportDelay) || !p.elapsed(cmp.Or(p.restartedAt, p.askedAt), interval) {
		return nil
	}
	return []action{write("restart the server", func(ctx context.Context, a *actor) error {
		a.restartedAt = a.Clock.Now()
		return a.Client.AppsV1().ReplicaSets(p.Server.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: naming.LabelServer + "=" + p.Server.Name})
	})}
}
