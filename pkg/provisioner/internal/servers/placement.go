package servers

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const (
	// NoMatchingNodes is the former provisioner's wording, which people search for.
	NoMatchingNodes = "No matching nodes found for given affinity rules"
	// placementPatience is how long the backend may fail at one node.
	placementPatience = 30 * time.Second
)

func (s *Server) createFirstBackend() step.Verdict {
	request := s.Need.NewDisk
	// The volume has the library plan again.
	if request.PlannedFor != "" {
		return step.Nothing
	}
	backend := objects.BackendClaim(s.Record, request.Size)
	backend.Spec.DataSource = request.Source
	backend.Annotations[naming.AnnotationPhase], backend.Annotations[naming.AnnotationRestoreToken] = string(volume.Preparing), s.Need.Token.String()
	// A backend that waits for its first consumer hears the node from the scheduler. One that binds at once
	// would put the disk anywhere, perhaps where the server may not run.
	if s.placesDisk() {
		suitable := s.SuitableNodes()
		if len(suitable) == 0 {
			s.LookAgain(step.ReportDelay)
			return step.Verdict{Outcome: step.Outcome{Obstacle: volume.State{Reason: volume.NoMatchingNode, Message: NoMatchingNodes +
				"; label a node, or relax the class's allowedTopologies, serverNodeSelector and serverAffinity, the backend class's allowedTopologies, or the daemon's OPENEBS_IO_NFS_SERVER_NODE_AFFINITY"}}}
		}
		backend.Annotations[naming.AnnotationSelectedNode] = s.chooseNode(suitable)
	}
	if backend.Spec.DataSource != nil || s.Need.Claim == nil {
		return s.validateServer().Then(createMarked(backend))
	}
	return s.validateServer().Then(step.Create(backend))
}

// createMarked notes the backend claim's UID at once. A copy does not start blank, nor need a disk that was made by hand.
// With no user's claim that waits for it, nothing else would tell such a one from a disk that was restored.
func createMarked(backend *corev1.PersistentVolumeClaim) step.Action {
	what := "create " + step.Describe(backend)
	if backend.Spec.DataSource != nil {
		what += " as a copy"
	}
	return step.Write(what, func(ctx context.Context, a *step.Actor) error {
		made, err := a.Create(ctx, backend)
		if err == nil {
			_, err = a.Patch(ctx, made, patch.Of(made).Annotate(naming.AnnotationUID, string(made.GetUID())).JSON())
		}
		return err
	})
}

func (s *Server) bindsAtOnce() bool {
	class := s.Need.NewDisk.BackendClass
	return class != nil && *class.VolumeBindingMode == storagev1.VolumeBindingImmediate
}

func (s *Server) placesDisk() bool { return s.bindsAtOnce() && s.Record.Settings.Constrained() }

// needsPod is false while a new server's pod would come before its disk. The scheduler would turn it away, which costs more than the wait.
func (s *Server) needsPod() bool {
	return s.Backend != nil && s.Backend.DeletionTimestamp == nil && (s.Bound() || !s.bindsAtOnce() || s.Deployment != nil)
}

// SuitableNodes returns the nodes whose labels suit both the server and its new disk.
func (s *Server) SuitableNodes() []*corev1.Node {
	suitable := placement.Matching(s.serverPod(), s.Nodes)
	if request := s.Need.NewDisk; request != nil && request.BackendClass != nil && len(request.BackendClass.AllowedTopologies) > 0 {
		ofDisk := objects.TopologySelector(request.BackendClass.AllowedTopologies)
		return slices.DeleteFunc(suitable, func(node *corev1.Node) bool {
			matches, _ := schedulinghelpers.MatchNodeSelectorTerms(node, ofDisk)
			return !matches
		})
	}
	return suitable
}

// serverPod is the one that the record gives. The cache keeps no Deployment's.
func (s *Server) serverPod() corev1.PodSpec {
	return objects.Deployment(s.Record, s.Environment.Image).Spec.Template.Spec
}

func (s *Server) chooseNode(suitable []*corev1.Node) string {
	if usable := slices.DeleteFunc(slices.Clone(suitable), func(node *corev1.Node) bool {
		return !volume.Admits(node, s.Record.Settings.Tolerations) || s.avoids(node)
	}); len(usable) > 0 {
		suitable = usable
	}
	// The hash spreads volumes over the nodes, and gives each the same answer after a restart.
	rank := func(node *corev1.Node) string { return naming.Digest([]byte(s.Server.Name + node.Name)) }
	slices.SortFunc(suitable, func(a, b *corev1.Node) int { return strings.Compare(rank(a), rank(b)) })
	return suitable[s.memory.Placements%len(suitable)].Name
}

// isMisplaced reports whether to try another node: the backend keeps failing at ours,
// or it has dropped our choice and put the disk where the server may not run.
func (s *Server) isMisplaced() bool {
	reason, dropped := s.Need.State.Reason, s.Backend.Annotations[naming.AnnotationSelectedNode] == ""
	return s.placesDisk() && (reason == volume.BackendFailed || (reason == volume.ServerUnschedulable && dropped)) &&
		s.Lasted("misplaced", placementPatience) && len(s.SuitableNodes()) > 1
}
