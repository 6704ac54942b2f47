package servers

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const (
	// takerInterval is how often a server that cannot leave looks for a node, which no watch tells it of.
	takerInterval = 15 * time.Second
	// roomInterval is how long a server that found no room elsewhere stays. An autoscaler may answer each try with one more such node.
	roomInterval = 5 * time.Minute
)

func (s *Server) avoids(node *corev1.Node) bool {
	return volume.LacksModule(node) && s.Record.Settings.ServerType != settings.Ganesha
}

// avoidLackingNodes moves a kernel server off a node that lacks a module, if another will do.
// If none will, the server belongs on such a node: there it gives the cause, and starts once that is mended.
func (s *Server) avoidLackingNodes() step.Verdict {
	pod := s.Pod()
	switch {
	case pod == nil || s.Need.RecordErr != nil || s.Need.Paused || s.NodeInDoubt():
		return step.Nothing
	case pod.Spec.NodeName == "":
		return s.readmitLackingNodes()
	}
	status, node, disk := serverpod.ServerStatus(pod), s.Health[pod.Spec.NodeName].Node, s.Disk()
	end := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	if status.State.Running != nil || end == nil || !serverapi.BlamesNode(end.Message) || node == nil || disk == nil {
		return step.Nothing
	}
	anotherWillDo := func(disk *corev1.PersistentVolume) bool {
		return slices.ContainsFunc(placement.Takers(s.serverPod(), disk, s.Nodes), func(other *corev1.Node) bool { return other.Name != node.Name && !s.avoids(other) })
	}
	if s.LookAgain(takerInterval); !s.Lasted("lack on "+string(pod.UID), step.ReportDelay) || !s.Elapsed(s.memory.ReadmittedAt, roomInterval) || !anotherWillDo(nil) {
		return step.Nothing
	}
	var verdict step.Verdict
	if !s.avoids(node) {
		verdict = verdict.Then(step.Write("keep kernel servers off node "+node.Name, func(ctx context.Context, a *step.Actor) error { return a.Nodes.MarkLacking(ctx, node) }))
	}
	// Only a server that has served gets a watcher, so nothing would keep the next node from a disk with no attachment.
	if nodes.MountsUnattached(node, disk) || !anotherWillDo(disk) {
		return verdict
	}
	return verdict.Then(stop(pod), step.Event(s.Subject, true, naming.EventNodeAvoided, "moving the server off node %s, because %s", node.Name, end.Message))
}

// readmitLackingNodes is for a server that the scheduler can put nowhere else.
func (s *Server) readmitLackingNodes() step.Verdict {
	if !slices.ContainsFunc(s.Nodes, s.avoids) || s.Need.State.Reason != volume.ServerUnschedulable {
		return step.Nothing
	}
	takers := placement.Takers(s.serverPod(), s.Disk(), s.Nodes)
	avoided := slices.DeleteFunc(slices.Clone(takers), func(node *corev1.Node) bool { return !s.avoids(node) })
	patience, interval := step.FaultPatience, roomInterval
	if len(avoided) == len(takers) {
		patience, interval = 0, step.SettleTime
	}
	if len(avoided) == 0 || !s.Lasted("no room", patience) || !s.Elapsed(s.memory.ReadmittedAt, interval) {
		return step.Nothing
	}
	var verdict step.Verdict
	for _, node := range avoided {
		verdict = verdict.Then(step.Write("let kernel servers onto node "+node.Name, func(ctx context.Context, a *step.Actor) error {
			s.memory.ReadmittedAt = a.Clock.Now()
			return a.Nodes.UnmarkLacking(ctx, node)
		}))
	}
	return verdict
}
