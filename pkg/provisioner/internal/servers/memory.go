package servers

import (
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// memory is what the daemon knows of a server beyond its objects. Losing it lengthens a wait, repeats an event, or keeps a disk.
type memory struct {
	began    map[string]time.Time
	failures map[string]failure
	// asking holds the questions to the server's pod that are under way.
	asking sets.Set[string]

	provisionMemory
	probe  probe
	status status
	users  users
	// surveyedAt is when this daemon last asked for a survey of the clients, and keptPodsAt when it last looked for those that are pods.
	surveyedAt, keptPodsAt time.Time
	// endingPodsAt is when it last looked for pods that cannot end.
	endingPodsAt time.Time
	// ownNodes are the addresses of the nodes that had a pod of the volume at the last survey.
	ownNodes []netip.Addr
	// departing is a kept client whose pod or node was missing at the last look.
	departing string
	// convertedAt is when this daemon last ordered a conversion, and gatedAt when it gave the ReplicaSet its gate.
	convertedAt, gatedAt time.Time
	waiting              waiting
	// staleNodeList says that the server may go by an old list of nodes.
	staleNodeList bool
	// hurry and watched are the last tries to end a stopping pod's waits: for its node's clients, and for a watcher.
	hurry, watched hurry
	// overlooked is a pod that the scheduler has turned away because of its predecessor.
	overlooked types.UID
	// readmittedAt is when the server last had to be let onto nodes that lack a module.
	readmittedAt time.Time
	device       device
	// briefed and abandoned are pods of a dead node: the one whose successor has been told of that node, and the one that was removed.
	briefed, abandoned types.UID
	attachment         attachment
	// dropsAllocation says that the API server does not store a claim's allocatedResources, as by default before Kubernetes 1.32.
	dropsAllocation bool
	// counting says that the count of its claim's pods has been started.
	counting bool
	// removedFor is the PV, or the backend claim, whose order to delete has been carried out.
	removedFor types.UID
	// discarding makes a server that is not bound go although its claim waits.
	discarding bool
	// replaced is a Service whose edits by hand its successor takes over.
	replaced *corev1.Service
	// lostAddress is a recorded one that cannot be had, and yielded when the Service last gave up another volume's.
	lostAddress string
	yielded     time.Time
}

// failure is an error of a step's actions, which lasts until the step wants none.
type failure struct {
	message  string
	obstacle volume.State
	// refused marks a whole cause, and stale an error that is no fault unless it lasts.
	refused, stale bool
	since, retryAt time.Time
}
