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
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// recheckInterval is for what no watch tells of: that a server has been signalled, or that the count of a claim's pods has caught up.
const recheckInterval = 500 * time.Millisecond

// keyPatience allows for a daemon that has just started.
const keyPatience = time.Minute

var shieldAnnotations = map[string]string{naming.AnnotationShielded: "true", naming.AnnotationSafeToEvict: "false", naming.AnnotationDoNotDisrupt: "true"}

// Hurry is the last try to end a stopping pod's wait. Early says that the pod had not been signalled yet.
type Hurry struct {
	Pod   types.UID
	Early bool
	At    time.Time
}

// tendPods changes live pods and never their template, so it restarts nothing that should run.
func (s *Server) tendPods() (verdict step.Verdict) {
	for _, pod := range s.Pods {
		grant := pod.Annotations[naming.AnnotationInitialise]
		switch granted := grant != "" && grant != serverapi.GrantDenied; {
		case volume.Ended(pod):
		case pod.DeletionTimestamp != nil:
			verdict = verdict.And(s.hurryPod(pod))
		// Without its label nothing keeps a second server off the disk, and its ReplicaSet is starting one.
		case pod.Labels[naming.LabelServer] != s.Server.Name && !s.Need.Paused:
			verdict = verdict.Then(stop(pod), s.repaired(pod, "had lost its label, and has been replaced"))
		case granted && s.Need.Phase != volume.Preparing && !s.acceptsDisk():
			verdict = verdict.Then(withdrawGrant(pod))
		case !granted && ((s.Need.Phase == volume.Preparing && s.provisioning()) || s.acceptsDisk()) && pod == s.Pod() && volume.PodCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue:
			verdict = verdict.Then(step.Update("permit "+step.Describe(pod)+" to initialise its disk", pod, patch.Of(pod).Annotate(naming.AnnotationInitialise, s.Record.Identity)))
		// A server waits for this answer only if its disk is not the volume's, so most pods are spared the write.
		case grant == "" && s.Need.Phase != volume.Preparing && !s.acceptsDisk() && isStarting(pod) && s.Lasted("start of "+string(pod.UID), step.FaultPatience):
			verdict = verdict.Then(step.Update("forbid "+step.Describe(pod)+" to initialise a disk", pod, patch.Of(pod).Annotate(naming.AnnotationInitialise, serverapi.GrantDenied)))
		}
	}
	if s.acceptsDisk() && s.Serves() {
		verdict = verdict.Then(step.Update("stop vouching for the disk", s.Backend, patch.OfVersion(s.Backend).Unannotate(naming.AnnotationAcceptDisk)))
	}
	return verdict.And(s.shield())
}

// isStarting reports whether a server runs, and has yet to pass its startup probe.
func isStarting(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil && !ptr.Deref(c.Started, true) })
}

// tellOwnNode lets a stopping server recognise its own node's clients under OVN-Kubernetes, where they come from neither the node's address nor a gateway's.
func (s *Server) tellOwnNode() step.Verdict {
	pod := s.Pod()
	if pod == nil || !s.handedOver() || !volume.RunsOVN(s.Health[pod.Spec.NodeName].Node) {
		return step.Nothing
	}
	var addresses []string
	for _, address := range volume.AddressesOf(s.Health[pod.Spec.NodeName].Node) {
		addresses = append(addresses, address.String())
	}
	return step.Annotate("tell "+step.Describe(pod)+" its node's addresses", pod, naming.AnnotationOwnNode, strings.Join(addresses, ","))
}

// refreshNodeList changes the pod, at which the kubelet renews its ConfigMaps. Otherwise that takes up to 90 s.
func (s *Server) refreshNodeList() (verdict step.Verdict) {
	if !s.memory.StaleNodeList {
		return step.Nothing
	}
	if pod := s.Pod(); pod != nil && s.NodeList != nil {
		verdict = step.Annotate("have the kubelet pass the list of nodes on", pod, naming.AnnotationNodeList, s.NodeList.ResourceVersion)
	}
	return verdict.Then(step.Note("note that the server was prompted", func(*step.Actor) { s.memory.StaleNodeList = false }))
}

// checkNodeKey explains why the pods of a csi volume cannot start.
func (s *Server) checkNodeKey() step.Verdict {
	if s.handedOver() && s.Record.Terms.CSI && (s.NodeList == nil || s.NodeList.Data[serverapi.KeysFile] == "") && s.Lasted("no key", keyPatience) {
		return step.Blocked("no node can mount this volume, because ConfigMap %s/%s lacks the public key with which servers recognise nodes. Set the chart's nodePlugin.enabled to true, and let the daemon create, list and watch Secret %s; see its log",
			s.Server.Namespace, naming.Nodes, naming.NodeKey)
	}
	return step.Nothing
}

// acceptsDisk reports whether the next server may take its root-layout disk for the volume's own, even if that is blank or holds another's state file.
func (s *Server) acceptsDisk() bool {
	return s.Record.Layout == serverapi.LayoutRoot && s.Bound() && s.Backend.Annotations[naming.AnnotationAcceptDisk] == s.Backend.Spec.VolumeName
}

// vouchForDisk is for a disk that the last server had, and may not have marked as the volume's.
func (s *Server) vouchForDisk() step.Verdict {
	if s.Record.Layout != serverapi.LayoutRoot || s.Backend.Spec.VolumeName == "" || s.DisplacedDisk() != "" {
		return step.Nothing
	}
	return step.Annotate("vouch for the disk", s.Backend, naming.AnnotationAcceptDisk, s.Backend.Spec.VolumeName)
}

// stop asks a pod to end. Its replacement waits until the kubelet says that it has.
func stop(pod *corev1.Pod) step.Action {
	return step.Write("stop "+step.Describe(pod), func(ctx context.Context, a *step.Actor) error { return a.Delete(ctx, pod, step.Exactly(pod)) })
}

// withdrawGrant makes a blank disk a replaced disk from now on, which the server refuses.
func withdrawGrant(pod *corev1.Pod) step.Action {
	return step.Update("withdraw the permission to initialise from "+step.Describe(pod), pod, patch.Of(pod).Unannotate(naming.AnnotationInitialise))
}

// hurryPod spares a stopping server the wait for its node's clients, if its replacement can run on that very node.
// A server that cannot be reached merely serves a little longer.
func (s *Server) hurryPod(pod *corev1.Pod) step.Verdict {
	stays := func(health nodes.Health) bool {
		return !health.Leaving() && volume.Admits(health.Node, pod.Spec.Tolerations)
	}
	if !s.Published() || pod.Status.PodIP == "" || s.Now.After(pod.DeletionTimestamp.Time) || !stays(s.Health[pod.Spec.NodeName]) ||
		(s.memory.Hurry.Pod == pod.UID && (!s.memory.Hurry.Early || !s.Elapsed(s.memory.Hurry.At, recheckInterval))) {
		return step.Nothing
	}
	question := s.Ask("hurry the stopping server", func(ctx context.Context, a *step.Actor) func(time.Time) {
		early := errors.Is(a.Identity.API(pod).Hurry(ctx), serverapi.ErrNotStopping)
		return func(now time.Time) { s.memory.Hurry = Hurry{pod.UID, early, now} }
	})
	if question.IsSilent() {
		return step.Nothing
	}
	// A drain cordons the node only a moment before it evicts.
	return step.Do(confirmNode(pod.Spec.NodeName, "stays", stays)).And(question)
}

// shield keeps autoscalers off a server that is in use. It is lifted from a node that is leaving anyway, or Karpenter would wait for the pod for ever.
func (s *Server) shield() step.Verdict {
	pod := s.Pod()
	if !s.handedOver() || pod == nil || s.Deployment == nil || (!s.Need.Live.Shield && pod.Annotations[naming.AnnotationShielded] == "") {
		return step.Nothing
	}
	if s.Need.Live.Shield && !s.Need.UseKnown {
		return s.countUsers()
	}
	wanted, change := s.Need.Live.Shield && s.Need.InUse && !s.Health[pod.Spec.NodeName].Leaving(), patch.Of(pod)
	for key, value := range shieldAnnotations {
		_, byOperator := s.Deployment.Spec.Template.Annotations[key]
		switch _, present := pod.Annotations[key]; {
		case byOperator || present == wanted:
		case wanted:
			change.Annotate(key, value)
		default:
			change.Unannotate(key)
		}
	}
	return step.UpdateIfChanged(fmt.Sprintf("set the shield of %s to %t", step.Describe(pod), wanted), pod, change)
}

func (s *Server) countUsers() step.Verdict {
	if s.LookAgain(recheckInterval); s.memory.Counting {
		return step.Nothing
	}
	return step.Do(step.Note("count the pods of each claim", func(a *step.Actor) {
		s.memory.Counting = true
		a.Cache.CountUsers()
	}))
}

// tellDaemonKey comes early, as a volume's deletion rests on its server's answers. The template keeps the key that the daemon had then.
func (s *Server) tellDaemonKey() (verdict step.Verdict) {
	for _, pod := range s.Pods {
		if _, takesKey := pod.Annotations[naming.AnnotationDaemonKey]; takesKey && s.DaemonKey != "" && !volume.Ended(pod) {
			verdict = verdict.And(step.Annotate("tell "+step.Describe(pod)+" the daemon's key", pod, naming.AnnotationDaemonKey, string(s.DaemonKey)))
		}
	}
	return verdict
}
