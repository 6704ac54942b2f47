package api

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

type operationKind string

const (
	createClaim      operationKind = "create"
	createRetained   operationKind = "create under Retain"
	deleteClaim      operationKind = "delete"
	removeService    operationKind = "remove the Service"
	removeDeployment operationKind = "remove the Deployment"
	removePod        operationKind = "remove the pod"
	removeBackend    operationKind = "remove the backend claim"
	removePV         operationKind = "remove the PV"
	restoreObjects   operationKind = "restore"
	restoreStale     operationKind = "restore with the old UIDs"
	applySaved       operationKind = "apply saved YAML"
	stripLabels      operationKind = "take labels off"
	stripDisk        operationKind = "take the disk's annotations off"
	editService      operationKind = "edit the Service"
	convertVolume    operationKind = "convert"
	convertUnderPod  operationKind = "convert under a pod"
	shareVolume      operationKind = "share"
	undeleteClaim    operationKind = "delete and undelete"
	lastingSnapshot  operationKind = "take a snapshot"
	passingSnapshot  operationKind = "take a snapshot and delete it"

	killLeader       operationKind = "kill the leader"
	rejectWrites     operationKind = "reject writes"
	pauseControllers operationKind = "pause the controller manager"
	stallWatch       operationKind = "stall a watch"
)

const (
	operationCount = 500
	// An operation does not wait for the daemon to finish with the last, so damage meets repairs that are under way.
	operationPace = 80 * time.Millisecond
	// operationsAtOnce makes a slow machine take longer, instead of falling ever further behind.
	operationsAtOnce = 32
	// fewestVolumes keeps the operations from queueing up on a few.
	fewestVolumes = 24
	// A new leader starts Delete's allowance afresh. Without a lull in the kills, no volume would be deleted until the end.
	lullStart = 10 * time.Second
)

// planeLanes holds the operations that disturb the whole plane. Every other lane is a volume.
var planeLanes = map[operationKind]string{killLeader: "leader", rejectWrites: "writes", pauseControllers: "controllers", stallWatch: "watches"}

var operationShares = []struct {
	kind    operationKind
	percent int
}{
	{createClaim, 14}, {createRetained, 2}, {deleteClaim, 13}, {undeleteClaim, 3}, {shareVolume, 3}, {convertUnderPod, 2}, {restoreObjects, 4}, {restoreStale, 4}, {applySaved, 4},
	{removeService, 5}, {removeDeployment, 4}, {removePod, 4}, {removeBackend, 6}, {removePV, 3},
	{stripLabels, 4}, {stripDisk, 2}, {editService, 4}, {convertVolume, 4}, {lastingSnapshot, 4}, {passingSnapshot, 3},
	{killLeader, 4}, {rejectWrites, 1}, {pauseControllers, 1}, {stallWatch, 2},
}

type operation struct {
	number int
	kind   operationKind
	// lane names operations that follow one another. Lanes run side by side.
	lane string
	// seed decides the operation's own choices, such as the order and the pauses of a restore.
	seed uint64
	// saves says that a later operation applies saved YAML to this volume, so this one saves some.
	saves bool
}

func (op operation) random() *rand.Rand { return rand.New(rand.NewPCG(op.seed, 0)) }

func drawKind(random *rand.Rand) operationKind {
	i := 0
	for draw := random.IntN(100); draw >= operationShares[i].percent; i++ {
		draw -= operationShares[i].percent
	}
	return operationShares[i].kind
}

// planOperations depends on the seed alone.
func planOperations(seed uint64) []operation {
	random := rand.New(rand.NewPCG(seed, 0))
	var operations []operation
	retained := map[string]bool{}
	var live []string
	for len(operations) < operationCount {
		op := operation{number: len(operations), kind: drawKind(random), seed: random.Uint64()}
		switch {
		case op.kind == killLeader && inLull(op):
			continue
		case planeLanes[op.kind] != "":
			op.lane = planeLanes[op.kind]
		case op.kind == createClaim || op.kind == createRetained:
			op.lane = fmt.Sprintf("volume-%d", op.number)
			live, retained[op.lane] = append(live, op.lane), op.kind == createRetained
		case len(live) < fewestVolumes:
			continue
		default:
			op.lane = live[random.IntN(len(live))]
		}
		// Under Retain, deleting the PV hands the volume to the administrator: repair ends with it.
		if op.kind == removePV && retained[op.lane] {
			continue
		}
		if op.kind == deleteClaim {
			live = slices.DeleteFunc(live, func(lane string) bool { return lane == op.lane })
		}
		operations = append(operations, op)
	}
	markSaves(operations)
	return operations
}

func inLull(op operation) bool {
	due := time.Duration(op.number) * operationPace
	return due > lullStart && due < lullStart+pastAllowance
}

func markSaves(operations []operation) {
	applied := map[string]bool{}
	for i, op := range slices.Backward(operations) {
		operations[i].saves = applied[op.lane]
		applied[op.lane] = applied[op.lane] || op.kind == applySaved
	}
}
