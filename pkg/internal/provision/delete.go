package provision

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const (
	// unmountAllowance is for pods that were force-deleted, which leave the API before their node has unmounted.
	// Without its server that unmount hangs until the node reboots.
	unmountAllowance = 15 * time.Second
	// useCheckInterval applies only while a pod outlives its claim, which takes a finalizer removed by hand.
	useCheckInterval = 3 * time.Second
)

// deletion is how far a released volume has come. A restart forgets it, which only lengthens the wait.
type deletion struct {
	// claim is the one whose release started it.
	claim       types.UID
	user        string
	unusedSince time.Time
	due         time.Time
	done        bool
}

// ShouldDelete passes over a volume until its next look is due, for which a wake is already set.
func (p *Provisioner) ShouldDelete(_ context.Context, pv *corev1.PersistentVolume) bool {
	progress, _ := p.deletions.get(pv.UID)
	return !time.Now().Before(progress.due)
}

// Delete removes a released volume's server and disk, once nothing can have it mounted.
func (p *Provisioner) Delete(ctx context.Context, cached *corev1.PersistentVolume) error {
	wait, err := p.delete(ctx, cached)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.Canceled):
		return later("the daemon is stopping")
	case err != nil:
		p.Metrics.DeleteFailed.Inc()
		return err
	case wait != "":
		return later(wait)
	}
	return nil
}

// delete returns a reason if the volume must stay for now.
func (p *Provisioner) delete(ctx context.Context, cached *corev1.PersistentVolume) (string, error) {
	// The cache may not show yet that someone has just set Retain or bound the PV again.
	pv, err := p.Client.CoreV1().PersistentVolumes().Get(ctx, cached.Name, metav1.GetOptions{})
	gone := apierrors.IsNotFound(err)
	if err != nil && !gone {
		return "", errors.Wrapf(err, "read PV %s", cached.Name)
	}
	if gone || pv.UID != cached.UID || !volume.IsDoomed(pv) {
		p.deletions.remove(cached.UID)
		return "the PV is not released under the Delete policy", nil
	}
	if err := volume.CheckFormat(pv); err != nil {
		return "", errors.Wrap(err, "keep the disk")
	}

	progress, _ := p.deletions.get(pv.UID)
	if progress.claim != pv.Spec.ClaimRef.UID {
		progress = deletion{claim: pv.Spec.ClaimRef.UID}
	}
	if progress.done {
		return "", nil
	}
	delay, err := p.timeLeft(ctx, pv, &progress)
	if err != nil {
		return "", err
	}
	if delay > 0 {
		progress.due = time.Now().Add(delay)
		p.deletions.set(pv.UID, progress)
		p.volumes.wakeAfter(delay, pv)
		return "a node may still have the volume mounted", nil
	}

	if wanted, err := p.wantedAgain(ctx, pv); err != nil || wanted {
		p.deletions.set(pv.UID, deletion{claim: progress.claim, due: time.Now().Add(useCheckInterval)})
		p.volumes.wakeAfter(useCheckInterval, pv)
		return "a new claim asks for the volume", err
	}

	server, err := p.serverOf(pv)
	if err != nil {
		return "", err
	}
	if err := p.Remover.Remove(ctx, pv, server); apierrors.IsForbidden(err) && server.Namespace != p.Environment.ServerNamespace {
		return "", errors.Errorf("%v; %s", err, volume.AdviseRights(server.Namespace))
	} else if err != nil {
		return "", err
	}
	progress.done = true
	p.deletions.set(pv.UID, progress)
	p.Metrics.Deleted.Inc()
	return "", nil
}

// wantedAgain reports whether a new claim of the old name asks for this very PV. So it is when saved objects are
// applied again, or a claim that was deleted by mistake is put back: Kubernetes releases the PV, but nobody wants it gone.
func (p *Provisioner) wantedAgain(ctx context.Context, pv *corev1.PersistentVolume) (bool, error) {
	old := pv.Spec.ClaimRef
	claim, err := p.Client.CoreV1().PersistentVolumeClaims(old.Namespace).Get(ctx, old.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, errors.Wrapf(err, "read PVC %s/%s", old.Namespace, old.Name)
	}
	if claim.Spec.VolumeName != pv.Name || claim.DeletionTimestamp != nil {
		return false, nil
	}
	p.Events.Warn(claim, events.VolumeInUse, fmt.Sprintf("PV %s belonged to an earlier claim of this name, and is kept as long as this one asks for it. "+
		`To bind them: kubectl patch pv %[1]s -p '{"spec":{"claimRef":{"uid":"%s"}}}'`, pv.Name, claim.UID))
	return true, nil
}

// serverOf refuses to guess for a volume of 0.11 that was not adopted, as that would leave its server behind unseen.
func (p *Provisioner) serverOf(pv *corev1.PersistentVolume) (types.NamespacedName, error) {
	server := volume.ServerOf(pv, p.Environment.ServerNamespace)
	if !volume.IsRecorded(pv) && p.Inventory.Claim(server) == nil {
		if backends := p.Inventory.Backends(pv.Name); len(backends) > 0 {
			return server, errors.Errorf("the volume was not adopted, and its disk may be PVC %s/%s; restart the daemon to adopt it, or delete that claim by hand",
				backends[0].Namespace, backends[0].Name)
		}
	}
	return server, nil
}

// timeLeft returns how long to wait before looking again. No pod can start to use a claim that is gone,
// so once there is none, only the allowance is left.
func (p *Provisioner) timeLeft(ctx context.Context, pv *corev1.PersistentVolume, progress *deletion) (time.Duration, error) {
	if progress.unusedSince.IsZero() {
		user, err := p.findUser(ctx, pv.Spec.ClaimRef)
		if err != nil {
			return 0, err
		}
		if user != "" {
			if user != progress.user {
				p.Events.Inform(pv, events.VolumeInUse, fmt.Sprintf("the server stays up until pod %s, which still uses the volume, is gone", user))
			}
			progress.user = user
			return useCheckInterval, nil
		}
		progress.unusedSince = time.Now()
	}
	return unmountAllowance - time.Since(progress.unusedSince), nil
}

// findUser returns a pod that may have the claim's volume mounted, or "".
func (p *Provisioner) findUser(ctx context.Context, claim *corev1.ObjectReference) (string, error) {
	pods, err := p.Client.CoreV1().Pods(claim.Namespace).List(ctx, metav1.ListOptions{
		FieldSelector: "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed",
	})
	if err != nil {
		return "", errors.Wrapf(err, "list the pods of namespace %s", claim.Namespace)
	}
	successor := p.Inventory.Claim(types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name})
	for i := range pods.Items {
		pod := &pods.Items[i]
		// A StatefulSet gives its next claim the same name.
		usesSuccessor := successor != nil && successor.UID != claim.UID && !scheduledAt(pod).Before(successor.CreationTimestamp.Time)
		if slices.Contains(volume.ClaimsOf(pod), claim.Name) && !usesSuccessor {
			return pod.Namespace + "/" + pod.Name, nil
		}
	}
	return "", nil
}

func scheduledAt(pod *corev1.Pod) time.Time {
	return cmp.Or(volume.PodCondition(pod, corev1.PodScheduled).LastTransitionTime.Time, pod.CreationTimestamp.Time)
}
