// Package servers decides what happens to a server: its backend claim, disk, Service, Deployment and pods. Only its actions write those.
// It knows of the volume that the server holds only its Need.
package servers

import (
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// steps is what happens to a server, in order. AtUpgrade ones also run before start-up, and Last ones after the volume's.
// The volume's steps call Remove, HandOver and the methods of conversion.go.
var steps = []step.Step[*Server]{
	// An unguarded disk and a dead node come first, whatever else is going on.
	{Name: "protect", Decide: (*Server).protectDisk, AtUpgrade: true},
	{Name: "probe", Decide: (*Server).probe},
	{Name: "fence", Decide: (*Server).fence, Failure: naming.EventNodeLost},
	// The list ends here for a server that is out of reach, or on its way out.
	{Name: "rights", Decide: (*Server).checkRights},
	{Name: "daemon-key", Decide: (*Server).tellDaemonKey},
	{Name: "ungate", Decide: (*Server).openGate, Failure: naming.EventMoveHeld},
	{Name: "watcher", Decide: (*Server).watchUnmount, Failure: naming.EventMoveHeld},
	{Name: "converted", Decide: (*Server).endConversion},
	{Name: DiscardStep, Decide: (*Server).discard, Failure: naming.EventVolumeFailedDelete},
	{Name: "record", Decide: (*Server).storeRecord, AtUpgrade: true},
	{Name: "owner", Decide: (*Server).noteOwner},
	{Name: "address", Decide: (*Server).yieldAddress, AtUpgrade: true},
	// The steps that make a server also mend it.
	{Name: "disk", Decide: mending((*Server).ensureBackend)},
	{Name: "service", Decide: mending((*Server).ensureService), AtUpgrade: true},
	{Name: "deployment", Decide: mending((*Server).ensureDeployment)},
	{Name: "pods", Decide: (*Server).tendPods},
	{Name: "schedule", Decide: (*Server).replaceOverlookedPod},
	{Name: gateStep, Decide: (*Server).installGate, Failure: naming.EventMoveHeld},
	{Name: "device", Decide: (*Server).markUnattached},
	{Name: "own-node", Decide: (*Server).tellOwnNode},
	{Name: "nodes", Decide: (*Server).refreshNodeList},
	{Name: "node-key", Decide: (*Server).checkNodeKey},
	{Name: "plugin", Decide: (*Server).reportMissingPlugins},
	{Name: guardStep, Decide: (*Server).guardFormerServer, Failure: naming.EventServerOutdated},
	// The list ends here while an earlier server may run on a deleted Node.
	{Name: "hold", Decide: (*Server).awaitDeletedNode, Failure: naming.EventNodeLost},
	{Name: "modules", Decide: (*Server).avoidLackingNodes, Failure: naming.EventNodeAvoided},
	// These stop and start a server that is in use.
	{Name: growStep, Decide: (*Server).grow, Failure: naming.EventVolumeResizeFailed, Last: true},
	{Name: "idle", Decide: (*Server).parkOrWake, Failure: naming.EventNotParked, Last: true},
	{Name: "admitted", Decide: (*Server).dropDepartedClients, Last: true},
	{Name: rolloutStep, Decide: (*Server).rollOut, Failure: naming.EventRestartRefused, Last: true},
}

// DiscardStep deletes a server that has no PV. One that has goes by its volume's step "delete".
const DiscardStep = "discard"

// The failures of these steps count as facts.
const gateStep, guardStep, growStep, rolloutStep = "gate", "guard", "grow", "rollout"

// Decide is pure: it reads only the server's facts, and changes nothing.
func (s *Server) Decide() step.Decision { return step.Run(s.Round, steps, s) }

// mending has a step wait for damage to settle, and lets pause-repair stop it.
func mending(decide func(*Server) step.Verdict) func(*Server) step.Verdict {
	return func(s *Server) step.Verdict {
		verdict := decide(s)
		switch {
		case verdict.IsSilent(), !s.Published():
			return verdict
		case s.Need.Paused:
		case s.Need.Abandoned && s.Lasted("damage", unclaimedPatience), !s.Need.Abandoned && (s.Lasted("damage", step.SettleTime) || s.Upgrading):
			return verdict
		}
		return step.Nothing
	}
}

func (s *Server) checkRights() step.Verdict { return step.Verdict{Ends: s.Unwatched} }
