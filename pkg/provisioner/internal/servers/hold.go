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
func (p *pass) isVouchedDown(node string) bool {
	return deletedNodeOf(p.Deployment) == node && ptr.Deref(p.Deployment.Spec.Replicas, 1) > 0
}

func (p *pass) holdBack(node string) []action {
	deployment, parked := p.Deployment, volume.ParkedFor(p.Deployment)
	// Only an administrator starts a server that was stopped by hand.
	if deployment == nil || parked == volume.NodeDeleted || (parked == "" && ptr.Deref(deployment.Spec.Replicas, 1) == 0) || !p.lasted("node deleted", registerPatience) {
		return nil
	}
	change := patch.OfVersion(deployment).Annotate(naming.AnnotationParked, string(volume.NodeDeleted)).Annotate(naming.AnnotationDeletedNode, node)
	change.Spec.Replicas = new(int32(0))
	return []action{confirmNode(node, "is deleted", isDeleted), update("hold the next server back", deployment, change)}
}

// awaitDeletedNode ends the hold once the Node is back, and its kubelet answers for the old server again.
func (p *pass) awaitDeletedNode() []action {
	node := deletedNodeOf(p.Deployment)
	p.ended = volume.ParkedFor(p.Deployment) == volume.NodeDeleted
	// The copy keeps a Deployment that is made again from starting.
	if p.Backend != nil && p.Deployment != nil && p.Backend.Annotations[naming.AnnotationDeletedNode] != node {
		return updateIfChanged("note the deleted node on "+describe(p.Backend), p.Backend, patch.Of(p.Backend).Ensure(p.Backend, map[string]string{naming.AnnotationDeletedNode: node}, nil))
	}
	if !p.ended {
		if node == "" || p.nodeInDoubt {
			return nil
		}
		return []action{update("forget the deleted node", p.Deployment, patch.OfVersion(p.Deployment).Unannotate(naming.AnnotationDeletedNode))}
	}
	if health := p.health[node]; health.WhyOff() != "" || (!health.InDoubt() && (len(p.Pods) > 0 || p.lasted("node is back", cleanUpTime))) {
		return []action{update("wake the server", p.Deployment, objects.Wake(p.Deployment).Unannotate(naming.AnnotationDeletedNode))}
	}
	p.lookAgain(nodeCheckInterval)
	return p.blocked("%s", volume.AdviseDeletedNode(p.Deployment))
}
