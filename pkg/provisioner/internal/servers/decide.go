package servers

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// steps is all that can happen to a server, in order. Each step looks at the same facts, and returns the actions that it wants.
// The first step whose actions succeed ends the round, and the server is looked at afresh. One that fails holds up no other,
// so a step relies on the facts alone, or on an earlier step's having ended the pass.
var steps = []step{
	// An unguarded disk and a dead node come first, whatever else is going on.
	{name: "protect", decide: (*pass).protectDisk, atUpgrade: true},
	{name: "probe", decide: (*pass).probeServer},
	{name: "fence", decide: (*pass).fence, failure: naming.EventNodeLost},
	{name: "witness", decide: (*pass).witnessBinding, atUpgrade: true},
	// The pass ends here for a server that is out of reach, or on its way out.
	{name: "rights", decide: (*pass).checkRights},
	{name: "ungate", decide: (*pass).openGate, failure: naming.EventMoveHeld},
	{name: "unmount", decide: (*pass).watchUnmount, failure: naming.EventMoveHeld},
	{name: "ending", decide: (*pass).listEndingPods},
	{name: "converted", decide: (*pass).endConversion},
	{name: "delete", decide: (*pass).delete, failure: naming.EventVolumeFailedDelete},

	{name: "record", decide: (*pass).storeRecord, atUpgrade: true},
	{name: "owner", decide: (*pass).noteOwner},
	{name: "key", decide: (*pass).giveKey},
	{name: "options", decide: (*pass).enforceMountOptions},
	{name: "hide", decide: (*pass).hideVolume},
	{name: "address", decide: (*pass).yieldAddress, atUpgrade: true},
	// The steps that make a server also mend it.
	{name: "disk", decide: (*pass).ensureBackend, mends: true},
	{name: "service", decide: (*pass).ensureService, mends: true, atUpgrade: true},
	{name: "deployment", decide: (*pass).ensureDeployment, mends: true},
	{name: "pods", decide: (*pass).tendPods},
	{name: "schedule", decide: (*pass).replaceOverlookedPod},
	{name: "gate", decide: (*pass).installGate, failure: naming.EventMoveHeld},
	{name: "device", decide: (*pass).markUnattached},
	{name: "own-node", decide: (*pass).tellOwnNode},
	{name: "nodes", decide: (*pass).refreshNodeList},
	{name: "node-key", decide: (*pass).checkNodeKey},
	{name: "plugin", decide: (*pass).reportMissingPlugins},
	{name: "guard", decide: (*pass).guardOpenEBS, failure: naming.EventServerOutdated},
	// The pass ends here while an earlier server may run on a deleted Node.
	{name: "hold", decide: (*pass).awaitDeletedNode, failure: naming.EventNodeLost},
	{name: "modules", decide: (*pass).avoidLackingNodes, failure: naming.EventNodeAvoided},
	// A claim gets the volume only once it serves.
	{name: "hand-over", decide: (*pass).handOver},
	{name: "convert", decide: (*pass).convert, failure: naming.EventNotConverted},
	{name: "attach", decide: (*pass).attach},
	// These stop and start a server that is in use.
	{name: "grow", decide: (*pass).grow, failure: naming.EventVolumeResizeFailed},
	{name: "size", decide: (*pass).publishSize, failure: naming.EventVolumeResizeFailed},
	{name: "idle", decide: (*pass).parkOrWake, failure: naming.EventNotParked},
	{name: "admitted", decide: (*pass).dropDepartedClients},
	{name: "rollout", decide: (*pass).rollOut, failure: naming.EventRestartRefused},

	{name: "status", decide: (*pass).reportStatus},
	{name: "state", decide: (*pass).publishState, always: true},
}

type step struct {
	name   string
	decide func(*pass) []action
	// failure is the reason of the event that tells why the step cannot go on. The default is RepairBlocked.
	failure string
	// mends marks a step that waits for damage to settle, and that pause-repair stops.
	mends bool
	// atUpgrade marks a step that also runs in the pre-upgrade phase, and so restarts no server.
	atUpgrade bool
	// always marks a step that runs even after another has ended the pass.
	always bool
}

// decision is what follows from one look at a server.
type decision struct {
	work    []work
	notices []notice
	// next is how soon to look again if nothing changes, or 0.
	next time.Duration
	// timers hold since when each condition that still holds has done so.
	timers map[string]time.Time
	outcome
}

// work is what one step wants done, in order.
type work struct {
	*step
	actions []action
}

// outcome is what the rest of the daemon learns of a server.
type outcome struct {
	// ready is the PV to give to the library, and removed the UID of one that it may delete.
	ready   *corev1.PersistentVolume
	removed types.UID
	// stage counts how far a new server has come.
	stage   int
	orphans int
	// One server at a time has the turn to restart. One that fails keeps it, which stops the rollout.
	outdated, hasTurn, wantsTurn, rolloutStopped bool
}

// decide is pure: it reads nothing but its arguments, which include the source of new keys, and changes nothing.
func decide(o observed, now time.Time) decision {
	p := newPass(o, now)
	for i := range steps {
		if p.step = &steps[i]; p.ended && !p.step.always {
			continue
		}
		told := len(p.notices)
		actions := p.step.decide(p)
		if p.step.mends && (len(actions) > 0 || len(p.notices) > told) && !p.mayMend() {
			p.notices = p.notices[:told]
		} else if len(actions) > 0 {
			p.work = append(p.work, work{p.step, actions})
			p.reportFailure()
		}
	}
	return p.decision
}
