package servers

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
)

const (
	// faultPatience is how long a server in use must be at fault before its claim is told.
	faultPatience = 10 * time.Second
	// retryTime is for faults that we know from an event, which does not say that the next try succeeded.
	retryTime = 7 * time.Second
	// heldPatience outlasts a server pod's longest stop.
	heldPatience = 2 * time.Minute
)

// podSuffix is what tells one server pod from the next, and would make each repeat of a cause look new.
var podSuffix = regexp.MustCompile(`(nfs-pvc-[0-9a-f-]{36})-[a-z0-9]{5,10}-[a-z0-9]{5}\b`)

// reportStatus tells the claim why it waits or is not served, and reports what is kept with no claim.
func (p *pass) reportStatus() []action {
	p.reportOrphans()
	if p.request != nil && p.PV == nil && p.ClaimWaits() {
		return p.reportProgress()
	}
	if state := p.State(); p.handedOver() && state.Fault() && (p.Claim != nil || state.Reason != volume.Damaged) && p.lasted("fault", faultPatience) {
		p.warn(p.subject(), naming.EventNotServing, "%s", state.Message)
	}
	return nil
}

// stageOf counts what a new server has got from its backend and from Kubernetes.
func stageOf(o volume.Objects) (stage int) {
	pod := o.Pod()
	for _, got := range []bool{o.Bound(), pod != nil, pod != nil && pod.Spec.NodeName != "", o.Serves()} {
		if got {
			stage++
		}
	}
	return stage
}

// reportProgress tells a waiting claim each cause once, and again whenever an attempt times out.
func (p *pass) reportProgress() []action {
	for _, ignored := range p.request.Ignored {
		p.warn(p.Claim, naming.EventSettingIgnored, "%s", ignored)
	}
	if p.saveErr != nil {
		p.blocked("%s", cannotSave(naming.Volume(p.Server), p.saveErr))
	}
	state := cmp.Or(p.request.Obstacle, p.obstacle, p.State())
	if state.Reason == volume.ServerUnschedulable && len(p.suitableNodes()) == 0 {
		state.Message = noMatchingNodes + ": " + state.Message
	}
	state.Message, p.stage = podSuffix.ReplaceAllString(state.Message, "$1"), stageOf(p.Objects)
	failed := notice{subject: p.Claim, warning: true, reason: naming.EventProvisioningFailed, message: state.Message, cause: state.Reason}
	patience := reportDelay
	if state.Reason == volume.BackendFailed || state.Reason == volume.ServerStuck {
		patience = retryTime
	}
	if state.Fault() && p.lasted("fault", patience) {
		p.notices = append(p.notices, failed)
	}

	timeout := p.environment.AttemptTimeout
	stalled := p.lasted(fmt.Sprint("stage ", p.stage, " after ", p.delays, " delays"), timeout)
	// In a burst a claim waits its turn at every stage, and is not slow while those that were asked for with it move on.
	queued := !state.Fault() && p.lastPeer.askedAt.Before(p.askedAt.Add(timeout)) && !p.elapsed(p.lastPeer.at, timeout)
	if !stalled || queued || (p.Serves() && !state.Fault()) {
		return nil
	}
	switch {
	case !p.Bound() && state.Reason != volume.Refused:
		// The first words are 0.11's, which people search for.
		failed.message, failed.cause = fmt.Sprintf("timed out waiting for PVC{%s} to bind: %s", p.Server, state.Message), "TimedOut"
	case !state.Fault():
		// A first pull of the image, or the attachment of a cloud disk, can take this long.
		failed = notice{subject: p.Claim, reason: naming.EventProvisioningSlow, message: "still waiting: " + state.Message}
	}
	return []action{event(failed.subject, failed.warning, failed.reason, "%s", failed.message), note("count the delay", func(a *actor) {
		a.delays++
		a.Metrics.Reported(failed.reason, string(failed.cause))
	})}
}

func (p *pass) reportOrphans() {
	pv, backend := p.PV, p.Backend
	switch {
	case p.claimant != nil:
	case pv != nil && pv.Status.Phase == corev1.VolumeReleased && pv.Spec.ClaimRef != nil &&
		((p.Claim == nil && pv.Annotations[naming.AnnotationReclaimPolicy] != "") || (volume.LooksReleasedForDeletion(pv) && !volume.WasSeenBound(pv))):
		p.orphan(pv, "this PV was restored, or released before the daemon had seen it bound, and its claim has not come back. It is kept because it may hold data. "+
			"To delete it with its disk: kubectl patch pv %s -p '%s'", pv.Name, p.deletionByHand())
	case p.Claim != nil || pv != nil || backend == nil:
	case backend.DeletionTimestamp != nil:
		p.reportHeldBackend()
	case p.phase == volume.Preparing:
		p.orphan(backend, "this disk was made for claim %s, which has gone. It is kept because garbage collection is off", volume.ClaimOf(backend).NamespacedName)
	default:
		p.orphan(backend, "this disk was made for claim %s, and its PV %s is gone. It is kept because it may hold data", volume.ClaimOf(backend).NamespacedName, naming.Volume(p.Server))
	}
	for _, disk := range p.KeptDisks() {
		switch {
		case volume.MayBeShared(disk, p.cluster):
			p.orphan(disk, "this PV came from a backup, and may name a disk that another cluster still uses, so it is kept. To remove the PV alone: kubectl delete pv %s. If no cluster needs the disk, %s",
				disk.Name, howToDelete(disk))
		case backend == nil:
			p.orphan(disk, "this disk's PVC %s and its volume's PV %s are both gone. It is kept because it may hold data. Restore either of them, or %s",
				p.Server, naming.Volume(p.Server), howToDelete(disk))
		default:
			p.orphan(disk, "PVC %s has another disk now. This one is kept because it may hold data; to delete it, %s", p.Server, howToDelete(disk))
		}
	}
}

// deletionByHand gives a PV the evidence that the daemon lacks, and the policy that it has taken away.
func (p *pass) deletionByHand() []byte {
	change := patch.Of(p.PV).Annotate(naming.AnnotationBound, volume.Binding(p.PV)).Unannotate(naming.AnnotationReclaimPolicy)
	if p.Disk() != nil && p.DisplacedDisk() == "" {
		change.Annotate(naming.AnnotationDisk, volume.IDOf(p.Disk()).String())
	}
	change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimDelete
	return change.JSON()
}

func (p *pass) orphan(subject cache.Object, format string, args ...any) {
	if p.lasted("orphan "+string(subject.GetUID()), reportDelay) {
		p.orphans++
		p.warn(subject, naming.EventOrphaned, format, args...)
	}
}

func (p *pass) reportHeldBackend() {
	if p.lasted("held", heldPatience) {
		p.warn(p.Backend, naming.EventDeletionHeld, "this claim is being deleted, but stays while a pod uses it or it has the finalizers %s", strings.Join(p.Backend.Finalizers, ", "))
	}
}

func howToDelete(disk *corev1.PersistentVolume) string {
	const advice = "set this PV's reclaim policy to Delete"
	if !volume.NeverBound(disk) {
		return advice
	}
	// The event outlives a later restore. The version makes its command fail then, rather than release a disk in use.
	const command = `kubectl patch pv %s -p '{"metadata":{"resourceVersion":%q},"spec":{"persistentVolumeReclaimPolicy":"Delete","claimRef":{"uid":"none"}}}'`
	return advice + " and release it: " + fmt.Sprintf(command, disk.Name, disk.ResourceVersion)
}
