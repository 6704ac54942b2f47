package servers

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs/hook"
)

const (
	// noMatchingNodes is 0.11's wording, which people search for.
	noMatchingNodes = "No matching nodes found for given affinity rules"
	// placementPatience is how long the backend may fail at one node.
	placementPatience = 30 * time.Second
	// acceptanceLifetime is how long the API server's word holds that it would accept a PV.
	acceptanceLifetime = 10 * time.Minute
	// recallInterval is how often the library is reminded of a claim that it should have asked for.
	recallInterval = 10 * time.Second
)

func (p *pass) createFirstBackend() []action {
	if p.request.PlannedFor != "" {
		return p.recall(settleTime)
	}
	backend := objects.BackendClaim(p.record, p.request.Size)
	backend.Spec.DataSource = p.request.Source
	backend.Annotations[naming.AnnotationPhase] = string(volume.Preparing)
	backend.Annotations[naming.AnnotationRestoreToken] = volume.NewToken(p.record.Claim.NamespacedName, naming.Volume(p.Server), p.newSecret()).String()
	// A backend that waits for its first consumer hears the node from the scheduler. One that binds at once
	// would put the disk anywhere, perhaps where the server may not run.
	if p.placesDisk() {
		suitable := p.suitableNodes()
		if len(suitable) == 0 {
			p.obstacle = volume.State{Reason: volume.NoMatchingNode, Message: noMatchingNodes + "; label a node, or relax the class's allowedTopologies, serverNodeSelector and serverAffinity, " +
				"the backend class's allowedTopologies, or the daemon's OPENEBS_IO_NFS_SERVER_NODE_AFFINITY"}
			p.lookAgain(reportDelay)
			return nil
		}
		backend.Annotations[naming.AnnotationSelectedNode] = p.chooseNode(suitable)
	}
	if backend.Spec.DataSource != nil {
		return append(p.validateServer(), createCopy(backend))
	}
	return append(p.validateServer(), create(hook.BackendPVC, backend))
}

// createCopy notes the backend claim's UID at once. A copy does not start blank, so if the user's
// claim went before the next look, nothing else would tell it from a disk that was restored.
func createCopy(backend *corev1.PersistentVolumeClaim) action {
	return write("create "+describe(backend)+" as a copy", func(ctx context.Context, a *actor) error {
		made, err := a.send(ctx, a.call(http.MethodPost, backend).Body(hook.Born(a.Hooks, hook.BackendPVC, backend)))
		if err == nil {
			_, err = a.patch(ctx, made, patch.Of(made).Annotate(naming.AnnotationUID, string(made.GetUID())).JSON())
		}
		return err
	})
}

func (p *pass) bindsAtOnce() bool {
	class := p.request.BackendClass
	return class != nil && *class.VolumeBindingMode == storagev1.VolumeBindingImmediate
}

func (p *pass) placesDisk() bool { return p.bindsAtOnce() && p.record.Settings.Constrained() }

// needsServer is false while a pod would come before its disk. The scheduler would turn it away, which costs more than the wait.
func (p *pass) needsServer() bool {
	return p.Backend != nil && p.Backend.DeletionTimestamp == nil && (p.Bound() || !p.bindsAtOnce() || p.Deployment != nil)
}

// suitableNodes returns the nodes whose labels suit both the server and its disk.
func (p *pass) suitableNodes() []*corev1.Node {
	suitable := placement.Matching(p.serverPod(), p.nodes)
	if class := p.request.BackendClass; class != nil && len(class.AllowedTopologies) > 0 {
		ofDisk := objects.TopologySelector(class.AllowedTopologies)
		return slices.DeleteFunc(suitable, func(node *corev1.Node) bool {
			matches, _ := schedulinghelpers.MatchNodeSelectorTerms(node, ofDisk)
			return !matches
		})
	}
	return suitable
}

// serverPod is the one that the record gives. The cache keeps no Deployment's.
func (p *pass) serverPod() corev1.PodSpec {
	return objects.Deployment(p.record, p.environment.Image).Spec.Template.Spec
}

func (p *pass) chooseNode(suitable []*corev1.Node) string {
	if usable := slices.DeleteFunc(slices.Clone(suitable), func(node *corev1.Node) bool {
		return !volume.Admits(node, p.record.Settings.Tolerations) || p.avoids(node)
	}); len(usable) > 0 {
		suitable = usable
	}
	// The hash spreads volumes over the nodes, and gives each the same answer after a restart.
	rank := func(node *corev1.Node) string { return naming.Digest([]byte(p.Server.Name + node.Name)) }
	slices.SortFunc(suitable, func(a, b *corev1.Node) int { return strings.Compare(rank(a), rank(b)) })
	return suitable[p.placements%len(suitable)].Name
}

// isMisplaced reports whether to try another node: the backend keeps failing at ours,
// or it has dropped our choice and put the disk where the server may not run.
func (p *pass) isMisplaced() bool {
	reason, dropped := p.State().Reason, p.Backend.Annotations[naming.AnnotationSelectedNode] == ""
	return p.placesDisk() && (reason == volume.BackendFailed || (reason == volume.ServerUnschedulable && dropped)) &&
		p.lasted("misplaced", placementPatience) && len(p.suitableNodes()) > 1
}

// recall has the library plan the claim's volume again.
func (p *pass) recall(interval time.Duration) []action {
	if !p.elapsed(p.recalled, interval) {
		return nil
	}
	return []action{note("remind the library of the claim", func(a *actor) {
		a.recalled = a.Clock.Now()
		a.Library(p.Claim)
	})}
}

// handOver makes the disk the user's once its server serves, and then has the library save the PV. The phase goes last:
// until then a crash leaves a disk that may be collected, and from then on one that never is.
func (p *pass) handOver() []action {
	if p.PV == nil && p.ClaimWaits() && p.request == nil {
		return p.recall(recallInterval)
	}
	disk := p.Disk()
	// The library tries for ever to save a PV, but does not know if one that it has saved is removed again.
	if !p.provisioning() || p.saveErr != nil || !p.elapsed(p.returnedAt, time.Minute) || !p.Serves() || !p.hasOwnAddress() || p.nodeInDoubt || disk == nil || p.isSmallCopy() {
		return nil
	}
	terms := p.request.Record.Terms
	if p.phase != volume.Preparing {
		terms.Metadata = p.record.Terms.Metadata
	}
	p.record.Terms, p.record.Address = terms, volume.AddressOf(p.Service)
	change := p.recordOn(p.Backend, volume.InUse)
	pv := objects.PersistentVolume(p.record, p.Size())
	pv.Annotations[naming.AnnotationDisk], pv.Spec.ClaimRef = volume.IDOf(disk).String(), referenceTo(p.Claim, p.Claim.UID)
	if p.phase != volume.Preparing {
		if change.IsEmpty() && volume.IsRetainedFor(disk, p.Server) {
			p.ready = pv
		}
		return updateIfChanged("record format, phase and settings on "+describe(p.Backend), p.Backend, change)
	}
	if !p.record.HasRevision(volume.RevisionOf(p.Deployment), p.environment.Image) {
		return nil
	}

	actions := []action{tryVolume(pv, p.request.ClassVersion)}
	for _, pod := range p.Pods {
		if pod.Annotations[naming.AnnotationInitialise] != "" {
			actions = append(actions, withdrawGrant(pod))
		}
	}
	if !volume.IsRetainedFor(disk, p.Server) {
		actions = append(actions, write("set its disk, "+disk.Name+", to Retain", func(ctx context.Context, a *actor) error {
			_, err := a.patch(ctx, disk, a.Hooks.AddTo(objects.Retain(disk, p.Server, p.cluster), hook.Create, hook.BackendPV, disk).JSON())
			return err
		}))
	}
	return append(actions, update("hand over "+describe(p.Backend), p.Backend, change), note("count the volume", func(a *actor) {
		a.handedOverByUs = true
		a.Metrics.Created.Inc()
		a.Metrics.ProvisionSeconds.Observe(a.Clock.Since(a.askedAt).Seconds())
	}))
}

func referenceTo(claim *corev1.PersistentVolumeClaim, uid types.UID) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: uid}
}

// acceptanceOf returns what an admission policy is likely to tell PVs apart by.
func acceptanceOf(pv *corev1.PersistentVolume) string {
	return pv.Spec.StorageClassName + "/" + pv.Spec.ClaimRef.Namespace
}

// tryVolume asks whether the PV would be accepted. After the hand-over a refusal would leave
// a disk that is never collected, though no user has had it. One answer serves a burst of claims.
func tryVolume(pv *corev1.PersistentVolume, classVersion string) action {
	return check("try "+describe(pv), func(ctx context.Context, a *actor) error {
		if version, _ := a.accepted.Get(acceptanceOf(pv)); version == classVersion {
			return nil
		}
		if err := a.tryCreating(ctx, hook.Born(a.Hooks, hook.NFSPV, pv.DeepCopy())); err != nil {
			return refuse("%s", cannotSave(pv.Name, err))
		}
		a.accepted.Set(acceptanceOf(pv), classVersion, acceptanceLifetime)
		return nil
	})
}

func cannotSave(pv string, err error) string {
	return fmt.Sprintf("the server is ready, but PV %s cannot be saved: %v", pv, err)
}
