package claims

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

const (
	restoreWorkers = 4
	// No cache holds a tenant's init containers, so a claim that waits is looked at again, less often as it ages.
	shortestRetry, longestRetry = time.Second, 30 * time.Second
	// namedDisks is as many as fit in an event beside their commands.
	namedDisks = 2
)

// waiting is what is remembered of a restored claim.
type waiting struct {
	since    time.Time
	reminder events.Reminder
}

// watchRestored looks after the restored claims that no server takes. It writes none of a server's objects.
func (p *Provisioner) watchRestored(ctx context.Context) {
	queue := loop.New[types.NamespacedName](nil)
	p.Cache.Claims.Watch(func(before, claim *corev1.PersistentVolumeClaim) {
		switch {
		case claim == nil:
		case before == nil && claim.Spec.VolumeName == "" && volume.AwaitsDataMover(claim) && p.lacksVolume(claim):
			p.Events.Inform(claim, naming.EventRestoreWaiting, "this claim waits for Velero's data mover to bring its data. If it stays Pending, look for the cause with kubectl get datadownloads -A, then delete the claim and restore it again")
		case before == nil && volume.AwaitedPopulator(claim) != "" && p.lacksVolume(claim) && p.Cache.Classes.Get("", storagehelpers.GetPersistentVolumeClaimClass(claim)) != nil:
			p.Events.Inform(claim, naming.EventRestoreWaiting, volume.AwaitedPopulator(claim))
		case volume.IsBackend(claim) && claim.Annotations[naming.AnnotationAttachTo] != "":
			for _, name := range volume.ClaimsNamedBy(claim) {
				queue.Add(name)
			}
		case claim.Status.Phase != corev1.ClaimBound && volume.AwaitsRestore(claim):
			queue.Add(volume.NameOf(claim))
		}
	})
	memories := utilcache.NewExpiring()
	queue.Run(ctx, "restored", restoreWorkers, func(ctx context.Context, name types.NamespacedName) (time.Duration, error) {
		claim := p.Cache.Claim(name)
		if claim == nil || !p.lacksVolume(claim) {
			return 0, nil
		}
		p.Reconciler.Ledger.WakeUnlisted()
		remembered, _ := memories.Get(claim.UID)
		w, known := remembered.(*waiting)
		if !known {
			w = &waiting{since: time.Now()}
		}
		memories.Set(claim.UID, w, events.ReminderInterval)
		why, err := p.whyWaiting(ctx, claim)
		if why != "" && time.Since(w.since) >= volumes.RestorePatience {
			w.reminder.Warn(p.Events, claim, naming.EventRestoreWaiting, why+volume.AdviseStartingEmpty(claim))
		}
		return min(max(time.Since(w.since)/10, shortestRetry), longestRetry), err
	})
}

// lacksVolume reports whether a claim has no PV, and may be ours.
func (p *Provisioner) lacksVolume(claim *corev1.PersistentVolumeClaim) bool {
	class, pv := p.Cache.Classes.Get("", storagehelpers.GetPersistentVolumeClaimClass(claim)), p.Cache.Volumes.Get("", claim.Spec.VolumeName)
	return claim.DeletionTimestamp == nil && !volume.IsBackend(claim) && (class == nil || naming.IsProvisioner(class.Provisioner)) &&
		(pv == nil || (volume.IsOurs(pv) && !storagehelpers.IsVolumeBoundToClaim(pv, claim)))
}

// whyWaiting returns "" for a claim that a server will take, or that will get a new volume.
func (p *Provisioner) whyWaiting(ctx context.Context, claim *corev1.PersistentVolumeClaim) (string, error) {
	related, token := p.relatedVolumes(claim), volume.TokenOf(claim)
	if given := slices.DeleteFunc(slices.Clone(related), func(o volume.Objects) bool { return !o.IsGivenTo(claim) }); len(given) > 1 {
		return fmt.Sprintf("an administrator has attached two backend claims to this claim, %s and %s; remove the annotation %s from one", klog.KObj(given[0].Keeper()), klog.KObj(given[1].Keeper()), naming.AnnotationAttachTo), nil
	}
	taken := slices.ContainsFunc(related, func(o volume.Objects) bool {
		return o.WishOf(claim) >= volume.PutBack || (o.Claim != nil && o.Claim.UID == claim.UID)
	})
	// Nothing says yet that such a claim is ours, but its class may be restored later.
	unknown := len(related) == 0 && token.Volume == "" && (claim.Spec.VolumeName != "" || p.Cache.Classes.Get("", storagehelpers.GetPersistentVolumeClaimClass(claim)) == nil)
	if taken || unknown || !volume.AwaitsRestore(claim) {
		return "", nil
	}
	if started, err := p.startEmptyForFiles(ctx, claim); started || err != nil {
		return "", err
	}
	var offers []string
	for _, o := range related {
		if len(offers) < namedDisks && o.UserBesides(claim) == nil {
			offers = append(offers, fmt.Sprintf("To give it the data in %s, last used by %s, an administrator runs `%s`", o.Whereabouts(), o.NamedClaims()[0], o.AttachCommand(claim)))
		}
	}
	switch {
	case len(offers) > 0:
		return "this claim was restored, and a disk was found for it, but nothing proves that the disk is this claim's. " + strings.Join(offers, ". "), nil
	case len(related) > 0:
		return fmt.Sprintf("this claim was restored or copied, and the data that it had, in %s, is in use by another claim", related[0].Whereabouts()), nil
	case token.Volume != "" && !p.isOfPooledClass(claim):
		return fmt.Sprintf("this claim was restored, and waits for its disk. Restore the backend claim %s, with its data, into the servers' namespace", naming.Server("", token.Volume).Name), nil
	}
	if p.isOfPooledClass(claim) {
		return "this claim was restored, and waits for its disk. Restore the backend claim of its pool or its server, with its data, into the servers' namespace", nil
	}
	return "this claim was restored, and waits for its disk. Restore its backend claim, with its data, into the servers' namespace", nil
}

// relatedVolumes returns those whose backend claim names the claim or shares its token, newest first.
func (p *Provisioner) relatedVolumes(claim *corev1.PersistentVolumeClaim) (related []volume.Objects) {
	named, token := sets.New(p.Cache.ServersNaming(volume.NameOf(claim))...), volume.TokenOf(claim)
	candidates := named.Clone()
	for namespace := range p.Cache.Namespaces {
		candidates.Insert(naming.Server(namespace, token.Volume))
	}
	for server := range candidates {
		o := p.Cache.Objects(server)
		if o.Backend == nil || o.Backend.DeletionTimestamp != nil || o.IsUnused() || !volume.CanTake(claim, o.Volume) {
			continue
		}
		// One that has gone to another claim still explains why this one waits.
		if named.Has(server) || volume.TokenOf(o.Backend) == token || o.UserBesides(claim) != nil {
			related = append(related, o)
		}
	}
	pooled := p.Cache.PooledNaming(volume.NameOf(claim))
	if pv := p.Cache.Volume(token.Volume); volume.IsPooled(pv) && !slices.Contains(pooled, pv) {
		pooled = append(pooled, pv)
	}
	for _, pv := range pooled {
		if o := p.Cache.ObjectsOf(pv); volume.CanTake(claim, o.Volume) && (slices.Contains(o.NamedClaims(), volume.NameOf(claim)) || o.UserBesides(claim) != nil ||
			token.Digest() == pv.Annotations[naming.AnnotationTokenDigest]) {
			related = append(related, o)
		}
	}
	slices.SortFunc(related, func(a, b volume.Objects) int {
		return cmp.Or(b.Keeper().GetCreationTimestamp().Compare(a.Keeper().GetCreationTimestamp().Time), cmp.Compare(a.Keeper().GetUID(), b.Keeper().GetUID()))
	})
	return related
}

// startEmptyForFiles lets the claim be provisioned if Velero is waiting to copy files into it. Only a pod shows that.
// A tenant who imitates such a pod gains an empty volume.
func (p *Provisioner) startEmptyForFiles(ctx context.Context, claim *corev1.PersistentVolumeClaim) (bool, error) {
	restore := claim.Labels[naming.LabelRestore]
	if restore == "" || claim.Spec.VolumeName != "" {
		return false, nil
	}
	pods, err := p.Client.CoreV1().Pods(claim.Namespace).List(ctx, metav1.ListOptions{LabelSelector: naming.LabelRestore + "=" + restore, ResourceVersion: "0"})
	if err != nil {
		return false, errors.Wrapf(err, "list the pods of namespace %s", claim.Namespace)
	}
	index := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return awaitsFiles(pod.Spec, claim.Name) })
	if index < 0 {
		return false, nil
	}
	change := patch.OfVersion(claim).Annotate(naming.AnnotationStartEmpty, "true")
	if _, err := patch.Send(ctx, p.Client.CoreV1().PersistentVolumeClaims(claim.Namespace), change); err != nil {
		return false, errors.Wrapf(err, "let PVC %s start empty", volume.NameOf(claim))
	}
	p.Events.Inform(claim, naming.EventRestored, "this claim gets a new volume, because Velero is restoring its files through pod "+pods.Items[index].Name)
	return true, nil
}

func awaitsFiles(pod corev1.PodSpec, claim string) bool {
	index := slices.IndexFunc(pod.InitContainers, func(c corev1.Container) bool { return c.Name == naming.FileRestoreContainer })
	return index >= 0 && slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim &&
			slices.ContainsFunc(pod.InitContainers[index].VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == v.Name })
	})
}
