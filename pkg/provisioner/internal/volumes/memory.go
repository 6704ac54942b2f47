package volumes

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// Request asks for a claim's volume.
type Request struct {
	Record volume.Record
	servers.DiskRequest
	// Permissions are those of a directory in a pool.
	Permissions serverapi.Permissions
	// ClassVersion is the resourceVersion of the claim's class.
	ClassVersion string
	// Obstacle says why nothing can be made yet. Only the record's names are set then.
	Obstacle volume.State
	// Ignored describes settings that have no effect.
	Ignored []string
}

// Memory is what the daemon knows of a volume beyond its objects.
type Memory struct {
	Provisioning
	// User is a pod that may have a released volume mounted, or "". Ending has those that are overdue to end.
	User   *step.Finding[string]
	Ending *step.Finding[[]string]
	// Trial is what stands in the way of a conversion.
	Trial *step.Finding[Trial]
	// DropsAllocation says that the API server does not store a claim's allocatedResources, as by default before Kubernetes 1.32.
	DropsAllocation bool
	// Manifest is that of a directory with no PV, and Refusal the last order that its pool could not carry out yet.
	Manifest *step.Finding[Manifest]
	Refusal  *step.Finding[error]
	// RemovedFor is the PV whose order to delete has been carried out.
	RemovedFor types.UID
}

// Provisioning is what is remembered from the library's first call until the PV is seen bound.
type Provisioning struct {
	Request *Request
	// ReturnedAt is when the library got the PV, and RecalledAt when it was last reminded of the claim.
	AskedAt, ReturnedAt, RecalledAt time.Time
	// Delays counts the reports of one.
	Delays int
	// HandedOverByUs says that this process has handed the volume over, and Returned that the library has had its PV.
	HandedOverByUs, Returned bool
	SaveErr                  error
	// Saved is the PV that the library has made for a disk that this process handed over, and so no copy from a backup.
	Saved types.UID
}

// Tidy forgets what the objects have overtaken.
func (m *Memory) Tidy(o volume.Objects) {
	if o.PV != nil && volume.WasSeenBound(o.PV) {
		m.Provisioning = Provisioning{}
	} else if o.PV != nil || !o.ClaimWaits() {
		m.Request, m.ReturnedAt, m.SaveErr = nil, time.Time{}, nil
	}
}
