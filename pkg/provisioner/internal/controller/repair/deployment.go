package repair

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	spec "github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
)

func (j *job) deploymentDamage() fix {
	if j.Deployment != nil {
		return nil
	}
	return j.makeDeployment
}

func (j *job) makeDeployment(ctx context.Context) error {
	record := j.record
	if limits := record.Settings.LegacyLimits; len(limits) > 0 {
		return errors.Errorf("Deployment %s is gone, and it limited access with %s, which nfsrwx's server cannot read; restore it from a backup", j.Server, strings.Join(limits, " and "))
	}
	// A disk of 0.11 need not carry an identity, so its server would take a blank one for the volume's.
	if record.Layout == serverapi.LayoutRoot && !j.hasItsOwnDisk() {
		return errors.Errorf("Deployment %s is made again once its PVC is bound to the volume's own disk", j.Server)
	}
	// Only the rollout's last step gives an adopted Service this field.
	replacesLegacy := record.Layout == serverapi.LayoutRoot && j.Service != nil && !j.Service.Spec.PublishNotReadyAddresses
	if replacesLegacy {
		record.Settings.Durability = config.Sync
	}
	wanted := hook.Born(j.Hooks, hook.NFSDeployment, spec.Deployment(record, j.Image))
	// The rollout then sees this server through, and stays stopped if it fails as the last one did.
	if replacesLegacy || (j.Backend != nil && j.Backend.Annotations[naming.AnnotationFailedRevision] != "") {
		wanted.Annotations[naming.AnnotationRestarting] = volume.RevisionOf(wanted)
		wanted.Annotations[naming.AnnotationSettings] = record.Annotations()[naming.AnnotationSettings]
	}
	deployments := j.Client.AppsV1().Deployments(j.Server.Namespace)
	_, err := deployments.Create(ctx, wanted, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		if found, err := deployments.Get(ctx, j.Server.Name, metav1.GetOptions{}); err == nil && !volume.IsServer(found) {
			return j.nameTaken("Deployment")
		}
	}
	return j.made("Deployment", err)
}

func (j *job) hasItsOwnDisk() bool {
	if j.Backend == nil || !volume.IsBackend(j.Backend) || j.displacedDisk() != "" {
		return false
	}
	return j.Backend.Spec.VolumeName != "" || j.Backend.Spec.DataSourceRef != nil
}
