package servers

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// 40 s after a Node is deleted, Kubernetes removes its pods and replaces them, though its machine may run on.
// Unless the backend fences, the Deployment is scaled to 0 before that.

const (
	// registerPatience spares the server of a kubelet that registers again at once.
	registerPatience = 5 * time.Second
	// cleanUpTime is how long a kubelet that is back gets to stop a server whose pod has been removed.
	cleanUpTime = 90 * time.Second
	// nodeCheckInterval is needed because no pod ties the server to that node any more.
	nodeCheckInterval = 5 * time.Second
)

func isDeleted(health nodes.Health) bool { return health.Node == nil }

func deletedNodeOf(deployment *appsv1.Deployment) string {
	if deployment == nil {
		return ""
	}
	return deployment.Annotations[naming.AnnotationDeletedNode]
}

// isVouchedDown reports whether an administrator has started a server that was held back for a node.
func (s *Server) isVouchedDown(node string) bool {
	return deletedNodeOf(s.Deployment) == node && ptr.Deref(s.Deployment.Spec.Replicas, 1) > 0
}

func (s *Server) holdBack(node string) step.Verdict {
	deployment, parked := s.Deployment, volume.ParkedFor(s.Deployment)
	// Only an administrator starts a server that was stopped by hand.
	if deployment == nil || parked == volume.NodeDeleted || (parked == "" && ptr.Deref(deployment.Spec.Replicas, 1) == 0) || !s.Lasted("node deleted", registerPatience) {
		return step.Nothing
	}
	change := patch.OfVersion(deployment).Annotate(naming.AnnotationParked, string(volume.NodeDeleted)).Annotate(naming.AnnotationDeletedNode, node)
	change.Spec.Replicas = new(int32(0))
	return step.Do(confirmNode(node, "is deleted", isDeleted), step.Update("hold the next server back", deployment, change))
}

// awaitDeletedNode ends the hold once the Node is back, and its kubelet answers for the old server again.
func (s *Server) awaitDeletedNode() step.Verdict {
	node := deletedNodeOf(s.Deployment)
	held := volume.ParkedFor(s.Deployment) == volume.NodeDeleted
	// The copy keeps a Deployment that is made again from starting.
	if s.Backend != nil && s.Deployment != nil && s.Backend.Annotations[naming.AnnotationDeletedNode] != node {
		return step.Annotate("note the deleted node on "+step.Describe(s.Backend), s.Backend, naming.AnnotationDeletedNode, node).EndingIf(held)
	}
	if !held {
		if node == "" || s.NodeInDoubt() {
			return step.Nothing
		}
		return step.Do(step.Update("forget the deleted node", s.Deployment, patch.OfVersion(s.Deployment).Unannotate(naming.AnnotationDeletedNode)))
	}
	if health := s.Health[node]; health.WhyOff() != "" || (!health.InDoubt() && (len(s.Pods) > 0 || s.Lasted("node is back", cleanUpTime))) {
		return step.Do(step.Update("wake the server", s.Deployment, objects.Wake(s.Deployment).Unannotate(naming.AnnotationDeletedNode))).EndingIf(true)
	}
	s.LookAgain(nodeCheckInterval)
	return step.Blocked("%s", volume.AdviseDeletedNode(s.Deployment)).EndingIf(true)
}
