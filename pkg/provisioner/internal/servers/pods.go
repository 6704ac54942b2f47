package servers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

// recheckInterval is for what no watch tells of: that a server has been signalled, or that the count of a claim's pods has caught up.
const recheckInterval = 500 * time.Millisecond

// keyPatience allows for a daemon that has just started.
const keyPatience = time.Minute

var shieldAnnotations = map[string]string{naming.AnnotationShielded: "true", naming.AnnotationSafeToEvict: "false", naming.AnnotationDoNotDisrupt: "true"}

// hurry is the last try to end a stopping pod's wait. early says that the pod had not been signalled yet.
type hurry struct {
	pod   types.UID
	early bool
	at    time.Time
}

// tendPods changes live pods and never their template, so it restarts nothing that should run.
func (p *pass) tendPods() (actions []action) {
	for _, pod := range p.Pods {
		grant := pod.Annotations[naming.AnnotationInitialise]
		switch granted := grant != "" && grant != serverapi.GrantDenied; {
		case volume.Ended(pod):
		case pod.DeletionTimestamp != nil:
			actions = append(actions, p.hurryPod(pod)...)
		// Without its label nothing keeps a second server off the disk, and its ReplicaSet is starting one.
		case pod.Labels[naming.LabelServer] != p.Server.Name && !p.paused():
			actions = append(actions, stop(pod), p.repaired(pod, "had lost its label, and has been replaced"))
		case granted && p.phase != volume.Preparing && !p.acceptsDisk():
			actions = append(actions, withdrawGrant(pod))
		case !granted && ((p.phase == volume.Preparing && p.provisioning()) || p.acceptsDisk()) && pod == p.Pod() && volume.PodCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue:
			actions = append(actions, update("permit "+describe(pod)+" to initialise its disk", pod, patch.Of(pod).Annotate(naming.AnnotationInitialise, p.record.Identity)))
		// A server waits for this answer only if its disk is not the volume's, so most pods are spared the write.
		case grant == "" && p.phase != volume.Preparing && !p.acceptsDisk() && isStarting(pod) && p.lasted("start of "+string(pod.UID), faultPatience):
			actions = append(actions, update("forbid "+describe(pod)+" to initialise a disk", pod, patch.Of(pod).Annotate(naming.AnnotationInitialise, serverapi.GrantDenied)))
		}
	}
	if p.acceptsDisk() && p.Serves() {
		actions = append(actions, update("stop vouching for the disk", p.Backend, patch.OfVersion(p.Backend).Unannotate(naming.AnnotationAcceptDisk)))
	}
	return append(actions, p.shield()...)
}

// isStarting reports whether a server runs, and has yet to pass its startup probe.
func isStarting(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil && !ptr.Deref(c.Started, true) })
}

// tellOwnNode lets a stopping server recognise its own node's clients under OVN-Kubernetes, where they come from neither the node's address nor a gateway's.
func (p *pass) tellOwnNode() []action {
	pod := p.Pod()
	if pod == nil || !p.handedOver() || !volume.RunsOVN(p.health[pod.Spec.NodeName].Node) {
		return nil
	}
	var addresses []string
	for _, address := range volume.AddressesOf(p.health[pod.Spec.NodeName].Node) {
		addresses = append(addresses, address.String())
	}
	return updateIfChanged("tell "+describe(pod)+" its node's addresses", pod, patch.Of(pod).Ensure(pod, map[string]string{naming.AnnotationOwnNode: strings.Join(addresses, ",")}, nil))
}

// refreshNodeList changes the pod, at which the kubelet renews its ConfigMaps. Otherwise that takes up to 90 s.
func (p *pass) refreshNodeList() (actions []action) {
	if !p.staleNodeList {
		return nil
	}
	if pod := p.Pod(); pod != nil && p.nodeList != nil {
		actions = updateIfChanged("have the kubelet pass the list of nodes on", pod, patch.Of(pod).Ensure(pod, map[string]string{naming.AnnotationNodeList: p.nodeList.ResourceVersion}, nil))
	}
	return append(actions, note("note that the server was prompted", func(a *actor) { a.staleNodeList = false }))
}

// checkNodeKey explains why the pods of a csi volume cannot start.
func (p *pass) checkNodeKey() []action {
	if p.handedOver() && p.record.Terms.CSI && (p.nodeList == nil || p.nodeList.Data[serverapi.KeysFile] == "") && p.lasted("no key", keyPatience) {
		return p.blocked("no node can mount this volume, because ConfigMap %s/%s lacks the public key with which servers recognise nodes. Set the chart's nodePlugin.enabled to true, and let the daemon create, list and watch Secret %s; see its log",
			p.Server.Namespace, naming.Nodes, naming.NodeKey)
	}
	return nil
}

// acceptsDisk reports whether the next server may take its root-layout disk for the volume's own, even if that is blank or holds another's state file.
func (p *pass) acceptsDisk() bool {
	return p.record.Layout == serverapi.LayoutRoot && p.Bound() && p.Backend.Annotations[naming.AnnotationAcceptDisk] == p.Backend.Spec.VolumeName
}

// vouchForDisk is for a disk that the last server had, and may not have marked as the volume's.
func (p *pass) vouchForDisk() []action {
	if p.record.Layout != serverapi.LayoutRoot || p.Backend.Spec.VolumeName == "" || p.DisplacedDisk() != "" {
		return nil
	}
	return updateIfChanged("vouch for the disk", p.Backend, patch.Of(p.Backend).Ensure(p.Backend, map[string]string{naming.AnnotationAcceptDisk: p.Backend.Spec.VolumeName}, nil))
}

// withdrawGrant makes a blank disk a replaced disk from now on, which the server refuses.
func withdrawGrant(pod *corev1.Pod) action {
	return update("withdraw the permission to initialise from "+describe(pod), pod, patch.Of(pod).Unannotate(naming.AnnotationInitialise))
}

// hurryPod spares a stopping server the wait for its node's clients, if its replacement can run on that very node.
// A server that cannot be reached merely serves a little longer.
func (p *pass) hurryPod(pod *corev1.Pod) []action {
	stays := func(health nodes.Health) bool {
		return !health.Leaving() && volume.Admits(health.Node, pod.Spec.Tolerations)
	}
	if p.PV == nil || pod.Status.PodIP == "" || p.now.After(pod.DeletionTimestamp.Time) || !stays(p.health[pod.Spec.NodeName]) ||
		(p.hurry.pod == pod.UID && (!p.hurry.early || !p.elapsed(p.hurry.at, recheckInterval))) {
		return nil
	}
	question := p.ask("hurry the stopping server", func(ctx context.Context) func(*memory, time.Time) {
		early := errors.Is(serverpod.Hurry(ctx, pod), serverpod.ErrNotStopping)
		return func(m *memory, now time.Time) { m.hurry = hurry{pod.UID, early, now} }
	})
	if question == nil {
		return nil
	}
	// A drain cordons the node only a moment before it evicts.
	return append([]action{confirmNode(pod.Spec.NodeName, "stays", stays)}, question...)
}

// shield keeps autoscalers off a server that is in use. It is lifted from a node that is leaving anyway, or Karpenter would wait for the pod for ever.
func (p *pass) shield() []action {
	pod := p.Pod()
	if !p.handedOver() || pod == nil || p.Deployment == nil || (!p.live.Shield && pod.Annotations[naming.AnnotationShielded] == "") {
		return nil
	}
	if p.live.Shield && !p.useKnown {
		return p.countUsers()
	}
	wanted, change := p.live.Shield && p.inUse && !p.health[pod.Spec.NodeName].Leaving(), patch.Of(pod)
	for key, value := range shieldAnnotations {
		_, byOperator := p.Deployment.Spec.Template.Annotations[key]
		switch _, present := pod.Annotations[key]; {
		case byOperator || present == wanted:
		case wanted:
			change.Annotate(key, value)
		default:
			change.Unannotate(key)
		}
	}
	return updateIfChanged(fmt.Sprintf("set the shield of %s to %t", describe(pod), wanted), pod, change)
}

func (p *pass) countUsers() []action {
	if p.lookAgain(recheckInterval); p.counting {
		return nil
	}
	return []action{note("count the pods of each claim", func(a *actor) {
		a.counting = true
		a.Cache.CountUsers()
	})}
}
