package servers

import (
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// Memory is what the daemon knows of a server beyond its objects.
type Memory struct {
	Probe      Probe
	Attachment Attachment
	Clients    Clients
	Device     Device
	Waiting    Waiting
	// Hurry and Watched are the last tries to end a stopping pod's waits: for its node's clients, and for a watcher.
	Hurry, Watched Hurry

	// Placements counts the nodes at which the backend could not put a new disk, and RestartedAt is when its back-off was last cut short.
	Placements  int
	RestartedAt time.Time
	// SurveyedAt is when this daemon last asked for a survey of the clients. OwnNodes are the addresses of the nodes that then had a pod of the volume.
	SurveyedAt time.Time
	OwnNodes   []netip.Addr
	// Holders has the entry of whoever has each kept client's address. Departing is an entry whose node was missing from the one before.
	Holders   *step.Finding[[]string]
	Departing string
	// ConvertedAt is when this daemon last ordered a conversion, GatedAt when it gave the ReplicaSet its gate,
	// and ReadmittedAt when the server last had to be let onto nodes that lack a module.
	ConvertedAt, GatedAt, ReadmittedAt time.Time
	// StaleNodeList says that the server may go by an old list of nodes, and Counting that the count of its claim's pods has been started.
	StaleNodeList, Counting bool
	// Overlooked is a pod that the scheduler has turned away because of its predecessor.
	Overlooked types.UID
	// Briefed and Abandoned are pods of a dead node: the one whose successor has been told of that node, and the one that was removed.
	Briefed, Abandoned types.UID
	// RemovedFor is the backend claim whose order to delete has been carried out.
	RemovedFor types.UID
	// Discarding makes a server that is not bound go although its claim waits.
	Discarding bool

	// Replaced is a Service whose edits by hand its successor takes over.
	Replaced *corev1.Service
	// Address is who has the one that the Service needs. LostAddress is a recorded one that cannot be had, and Yielded when the Service last gave up another volume's.
	Address     *step.Finding[AddressUse]
	LostAddress string
	Yielded     time.Time
}

// Tidy forgets what the objects have overtaken.
func (m *Memory) Tidy(o volume.ServerObjects) {
	if m.Replaced != nil && o.Service != nil && o.Service.UID != m.Replaced.UID {
		m.Replaced = nil
	}
}
