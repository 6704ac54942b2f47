package provision

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	spec "github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// noMatchingNodes is 0.11's wording, which people search for.
const noMatchingNodes = "No matching nodes found for given affinity rules"

const placementPatience = 30 * time.Second

// diskNode returns the node near which the backend must put the disk, or "" if it need not be told.
// A backend that waits for its first consumer hears it from the scheduler. One that binds at once
// would put the disk anywhere, perhaps where the server may not run.
func (p *preparation) diskNode(plan plan) (string, error) {
	if !plan.placesDisk() {
		return "", nil
	}
	nodes := p.nodesFor(plan)
	if len(nodes) == 0 {
		return "", blocked(volume.NoMatchingNode, "%s; label a node, or relax the class's allowedTopologies, serverNodeSelector and serverAffinity, "+
			"the backend class's allowedTopologies, or the daemon's OPENEBS_IO_NFS_SERVER_NODE_AFFINITY", noMatchingNodes)
	}
	usable := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return !volume.Admits(node, plan.record.Settings.Tolerations) })
	if len(usable) > 0 {
		nodes = usable
	}
	// The hash spreads volumes over the nodes, and gives each the same answer after a restart.
	rank := func(node *corev1.Node) string { return naming.Digest([]byte(p.server.Name + node.Name)) }
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(rank(a), rank(b)) })
	return nodes[p.placements%len(nodes)].Name, nil
}

func (plan plan) placesDisk() bool {
	return plan.bindsAtOnce() && plan.record.Settings.Constrained()
}

func (plan plan) bindsAtOnce() bool {
	return plan.backendClass != nil && *plan.backendClass.VolumeBindingMode == storagev1.VolumeBindingImmediate
}

// misplaced reports whether to try another node: the backend keeps failing at ours,
// or it has dropped our choice and put the disk where the server may not run.
func (p *preparation) misplaced(plan plan, state volume.State, backend *corev1.PersistentVolumeClaim) bool {
	dropped := backend.Annotations[naming.AnnotationSelectedNode] == ""
	return plan.placesDisk() && volume.IsProvisional(backend) && p.report.faultAge() >= placementPatience &&
		(state.Reason == volume.BackendFailed || (state.Reason == volume.ServerUnschedulable && dropped)) && len(p.nodesFor(plan)) > 1
}

// nodesFor returns the nodes whose labels suit both the server and its disk.
func (p *preparation) nodesFor(plan plan) []*corev1.Node {
	pod := &corev1.Pod{Spec: spec.Deployment(plan.record, p.Environment.Image).Spec.Template.Spec}
	ofServer := nodeaffinity.GetRequiredNodeAffinity(pod)
	var ofDisk *corev1.NodeSelector
	if plan.backendClass != nil {
		ofDisk = spec.TopologySelector(plan.backendClass.AllowedTopologies)
	}
	return slices.DeleteFunc(p.Inventory.AllNodes(), func(node *corev1.Node) bool {
		// A rule that cannot be parsed matches nothing.
		matches, _ := ofServer.Match(node)
		if matches && ofDisk != nil {
			matches, _ = schedulinghelpers.MatchNodeSelectorTerms(node, ofDisk)
		}
		return !matches
	})
}
