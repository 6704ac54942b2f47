package provision

import (
	"context"
	"fmt"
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
	// repairTime lets a repair that is under way end, as what it made after the removal would stay for ever.
	repairTime = 5 * time.Second
	// echoTime keeps the library from deleting a PV again when it sees its own deletion of it.
	echoTime = 5 * time.Second
)

// deletion is how far a released volume has come. A restart forgets it, which only lengthens the wait.
type deletion struct {
	// claim is the one whose release started it.
	claim       types.UID
	user        string
	unusedSince time.Time
	due         time.Time
	// spared says that a pod or a new claim has held the deletion up.
	spared, done bool
}

// ShouldDelete passes over a volume until its next look is due, for which a wake is already set.
func (p *Provisioner) ShouldDelete(_ context.Context, pv *corev1.PersistentVolume) bool {
	progress, _ := p.deletions.get(pv.UID)
	return !time.Now().Before(progress.due)
}

// Spares reports whether Delete is keeping a doomed PV for a pod or a new claim. Either needs the server.
func (p *Provisioner) Spares(pv *corev1.PersistentVolume) bool {
	progress, _ := p.deletions.get(pv.UID)
	return progress.spared && progress.claim == pv.Spec.ClaimRef.UID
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
	const notDoomed = "the PV is not released under the Delete policy"
	if !volume.IsDoomed(cached) {
		p.deletions.remove(cached.UID)
		return notDoomed, nil
	}
	progress, _ := p.deletions.get(cached.UID)
	if progress.claim != cached.Spec.ClaimRef.UID {
		progress = deletion{claim: cached.Spec.ClaimRef.UID}
	}
	delay, err := p.timeLeft(ctx, cached, &progress)
	if err != nil {
		return "", err
	}
	if delay > 0 {
		p.lookAgain(cached, progress, delay)
		return "a node may still have the volume mounted", nil
	}

	// The cache may not show yet that someone has just set Retain or bound the PV again.
	pv, err := p.Client.CoreV1().PersistentVolumes().Get(ctx, cached.Name, metav1.GetOptions{})
	gone := apierrors.IsNotFound(err)
	if err != nil && !gone {
		return "", errors.Wrapf(err, "read PV %s", cached.Name)
	}
	if gone || pv.UID != cached.UID || !volume.IsDoomed(pv) || pv.Spec.ClaimRef.UID != progress.claim {
		p.deletions.remove(cached.UID)
		return notDoomed, nil
	}
	if err := volume.CheckFormat(pv); err != nil {
		return "", errors.Wrap(err, "keep the disk")
	}
	if progress.done {
		p.lookAgain(pv, progress, echoTime)
		return "", nil
	}
	if wanted, err := p.wantedAgain(ctx, pv); err != nil || wanted {
		p.lookAgain(pv, deletion{claim: progress.claim, spared: progress.spared || wanted}, useCheckInterval)
		return "a new claim asks for the volume", err
	}
	if progress.spared {
		progress.spared = false
		p.lookAgain(pv, progress, repairTime)
		return "a repair may be under way", nil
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
	p.lookAgain(pv, progress, echoTime)
	p.Metrics.Deleted.Inc()
	return "", nil
}

func (p *Provisioner) lookAgain(pv *corev1.PersistentVolume, progress deletion, delay time.Duration) {
	progress.due = time.Now().Add(delay)
	p.deletions.set(pv.UID, progress)
	p.volumes.wakeAfter(delay, pv)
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
			progress.user, progress.spared = user, true
			return useCheckInterval, nil
		}
		progress.unusedSince = time.Now()
	}
	return unmountAllowance - time.Since(progress.unusedSince), nil
}
