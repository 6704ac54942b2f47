package rollout

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
)

// assessment is how one volume's server stands against the present image and class.
type assessment struct {
	*inventory.Managed

	running, wanted volume.Record
	revision        string
	// problem is a setting that cannot be followed.
	problem string
	// requested says that the operator allows a restart, and excluded that they have taken the volume out of rollouts.
	requested, excluded bool
}

// assess returns nil for a server that is not this loop's business.
func (c *Controller) assess(server types.NamespacedName) *assessment {
	a := &assessment{Managed: c.Inventory.Managed(server)}
	if a.Managed == nil || volume.IsDoomed(a.PV) {
		return nil
	}
	if a.Backend == nil || !volume.IsBackend(a.Backend) || volume.IsProvisional(a.Backend) || volume.CheckFormat(a.Backend) != nil ||
		a.Deployment == nil || !volume.IsServer(a.Deployment) || a.Deployment.DeletionTimestamp != nil {
		return nil
	}
	var err error
	if a.running, err = a.readRunning(); err != nil {
		return nil
	}
	c.readWanted(a)
	c.readPermission(a)
	return a
}

// readRunning prefers the Deployment's copy of the settings, as the record follows only once a new server serves.
func (a *assessment) readRunning() (volume.Record, error) {
	record, err := volume.ReadRecord(a.Backend)
	if text := a.Deployment.Annotations[naming.AnnotationSettings]; err == nil && text != "" {
		record.Settings = config.Settings{}
		err = json.Unmarshal([]byte(text), &record.Settings)
	}
	return record, err
}

func (c *Controller) readWanted(a *assessment) {
	a.wanted = a.running
	// 0.11 was async by accident, not by choice.
	if volume.RunsLegacyServer(a.Deployment) {
		a.wanted.Settings.Durability, a.wanted.Settings.LegacyLimits = config.Sync, nil
	}
	if class := c.Inventory.Class(a.PV.Spec.StorageClassName); class != nil && class.Provisioner == naming.Provisioner {
		if settings, err := config.Refresh(a.running.Settings, c.Environment.Defaults, class); err == nil {
			a.wanted.Settings = settings
		} else {
			a.problem = fmt.Sprintf("the volume keeps its settings, as its class's cannot be used: %v", err)
		}
	}
	a.revision = a.wanted.Revision(c.Environment.Image)
}

func (c *Controller) readPermission(a *assessment) {
	a.requested = c.Environment.AutoRollout
	if a.Claim != nil {
		if text, given := a.Claim.Annotations[naming.AnnotationRollout]; given {
			auto, err := config.ParseRollout(text)
			if a.requested = a.requested || auto; err != nil {
				a.problem = fmt.Sprintf("annotation %s is %.40q; write auto", naming.AnnotationRollout, text)
			}
		}
	}
	if text, given := a.Backend.Annotations[naming.AnnotationRollout]; given {
		auto, _ := config.ParseRollout(text)
		a.requested, a.excluded = auto, !auto
	}
	if *a.Deployment.Spec.Replicas == 0 || a.Deployment.Spec.Paused {
		a.requested, a.excluded = false, true
	}
}

func (a *assessment) outdated() bool { return volume.RevisionOf(a.Deployment) != a.revision }

// restarting reports whether the last restart has yet to be seen serving.
func (a *assessment) restarting() bool {
	return a.Deployment.Annotations[naming.AnnotationRestarting] != ""
}

// undone reports whether the wanted revision failed here, and someone has put the old server back.
func (a *assessment) undone() bool {
	return a.outdated() && a.Backend.Annotations[naming.AnnotationFailedRevision] == a.revision
}

// holdsLane reports whether no other server may restart.
func (a *assessment) holdsLane() bool {
	return !a.excluded && (a.restarting() || a.undone())
}
