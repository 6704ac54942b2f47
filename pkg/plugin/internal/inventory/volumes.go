package inventory

import (
	"cmp"
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Volume is a shared claim, with as much of what stands behind it as the user may see. All but Claim may be nil.
type Volume struct {
	Claim    *corev1.PersistentVolumeClaim
	PV, Disk *corev1.PersistentVolume
	Objects  *volume.Objects
	// IsGuest says that PV is another claim's. Guests are the claims that use this one's.
	IsGuest bool
	Guests  []types.NamespacedName
	// Events are the claim's, oldest first.
	Events []*corev1.Event
	Status *serverapi.Status

	// mountFault is why a pod cannot mount it, once AddMountFaults has looked.
	mountFault string
	// daemonRuns is known only if the state on the claim counts.
	daemonRuns bool
}

// Volumes returns the shared claims of one namespace, or of all.
func (r *Reader) Volumes(ctx context.Context, namespace string) ([]*Volume, error) {
	claims, err := r.claims(ctx, namespace, metav1.ListOptions{})
	if err != nil || len(claims) == 0 {
		return nil, err
	}
	volumes, err := r.amongClaims(ctx, claims)
	if err != nil {
		return nil, err
	}
	return volumes, r.addEvents(ctx, volumes, namespace, "involvedObject.kind=PersistentVolumeClaim,type="+corev1.EventTypeWarning)
}

// Volume returns one shared claim.
func (r *Reader) Volume(ctx context.Context, name types.NamespacedName) (*Volume, error) {
	claim, err := r.Client.CoreV1().PersistentVolumeClaims(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, errors.Errorf("namespace %s has no claim %q; see kubectl nfsrwx list -A", name.Namespace, name.Name)
	} else if err != nil {
		return nil, errors.Wrapf(err, "read claim %s", name)
	}
	volumes, err := r.amongClaims(ctx, []*corev1.PersistentVolumeClaim{claim})
	switch {
	case err != nil:
		return nil, err
	case len(volumes) > 0:
		return volumes[0], r.addEvents(ctx, volumes, name.Namespace, "involvedObject.uid="+string(claim.UID))
	case volume.IsBackend(claim):
		return nil, errors.Errorf("%s is a backend claim; name the shared claim instead. It was made for %s", name, volume.ClaimOf(claim).NamespacedName)
	}
	return nil, errors.Errorf("claim %s, of class %q, is not a volume of nfsrwx; see kubectl nfsrwx list", name, storagehelpers.GetPersistentVolumeClaimClass(claim))
}

// Names returns the names of a namespace's claims that are shared, or of those that are not, from the claims alone.
func (r *Reader) Names(ctx context.Context, namespace string, shared bool) ([]string, error) {
	claims, err := r.claims(ctx, namespace, metav1.ListOptions{})
	var names []string
	for _, claim := range claims {
		if looksShared(claim) == shared {
			names = append(names, claim.Name)
		}
	}
	return names, err
}

func looksShared(claim *corev1.PersistentVolumeClaim) bool {
	return !volume.IsBackend(claim) && (naming.IsProvisioner(claim.Annotations[naming.AnnotationClaimProvisioner]) || volume.TokenOf(claim).Volume != "" || volume.PublishedState(claim).Reason != "")
}

func (r *Reader) amongClaims(ctx context.Context, claims []*corev1.PersistentVolumeClaim) ([]*Volume, error) {
	pvs, err := r.volumes(ctx, metav1.ListOptions{})
	if err := r.tolerate(err, "You may not list PVs, so volumes and disks are not shown"); err != nil {
		return nil, err
	}
	classes, err := r.Classes(ctx)
	if err := r.tolerate(err, "You may not list StorageClasses, so a claim that has yet to bind may be left out"); err != nil {
		return nil, err
	}
	ours, storage := byName(Ours(classes)), newStorage(claims, pvs, "")
	var volumes []*Volume
	for _, claim := range claims {
		v := &Volume{Claim: claim}
		shared := looksShared(claim) || ours[storagehelpers.GetPersistentVolumeClaimClass(claim)] != nil
		// The PV's own word counts: a tenant can put any volume's name in a claim.
		if pv := pvs[claim.Spec.VolumeName]; volume.Holds(claim, pv) {
			v.PV, v.Guests, shared = pv, boundClaimsOf(storage.GuestsOf(pv.Name)), volume.IsOurs(pv)
			if host := volume.HostOf(pv); host != "" {
				v.PV, v.IsGuest, shared = pvs[host], true, true
			}
		}
		if shared {
			volumes = append(volumes, v)
		}
	}
	if err := r.addObjects(ctx, volumes, storage); err != nil {
		return nil, err
	}
	return volumes, r.addPulse(ctx, volumes)
}

// boundClaimsOf needs no right to read those claims.
func boundClaimsOf(pvs []*corev1.PersistentVolume) (claims []types.NamespacedName) {
	for _, pv := range pvs {
		if pv.Status.Phase == corev1.VolumeBound {
			claims = append(claims, volume.HolderOf(pv))
		}
	}
	return claims
}

const withoutServers = ", so servers are not shown, and each state is the last that the daemon wrote on the claim"

func (r *Reader) addObjects(ctx context.Context, volumes []*Volume, storage *Storage) error {
	var home string
	if slices.ContainsFunc(volumes, func(v *Volume) bool { return v.server("").Namespace == "" }) {
		switch install, err := r.Install(ctx); {
		case err == nil:
			home = install.ServerNamespace
		case apierrors.IsForbidden(err):
			r.miss("You may not list Deployments in all namespaces" + withoutServers)
		default:
			r.miss("Some servers cannot be found: " + err.Error())
		}
	}
	tried := sets.New("")
	for _, v := range volumes {
		server := v.server(home)
		if !tried.Has(server.Namespace) {
			tried.Insert(server.Namespace)
			var name string
			if len(volumes) == 1 {
				name = server.Name
			}
			note := "You may not list all of claims, Deployments, Services, pods and events in namespace " + server.Namespace + withoutServers
			if err := r.tolerate(r.addServers(ctx, storage, server.Namespace, name), note); err != nil {
				return err
			}
		}
		if storage.running[server.Namespace] != nil {
			if v.Objects = new(volume.GatherFor(storage, v.PV, server)); v.Objects.Backend != nil {
				v.Disk = storage.PVs[v.Objects.Backend.Spec.VolumeName]
			}
		}
	}
	return nil
}

// server takes a volume that records no namespace to be in home.
func (v *Volume) server(home string) types.NamespacedName {
	switch {
	case v.PV != nil:
		return volume.ServerOf(v.PV, home)
	case v.Claim.Status.Phase == corev1.ClaimPending:
		// Until it is bound, a claim has no right to the volume that it names.
		return naming.Server(home, naming.VolumeOfClaim(v.Claim.UID))
	}
	return naming.Server(home, v.Claim.Spec.VolumeName)
}

func (r *Reader) addEvents(ctx context.Context, volumes []*Volume, namespace, selector string) error {
	events, err := r.Events(ctx, namespace, selector)
	slices.SortFunc(events, func(a, b *corev1.Event) int {
		return cmp.Or(volume.LastSeen(a).Compare(volume.LastSeen(b)), cmp.Compare(a.Name, b.Name))
	})
	of := bySubject(events)
	for _, v := range volumes {
		v.Events = of[v.Claim.UID]
	}
	return r.tolerate(err, "You may not list events, so a cause may be left out")
}

// PodsUsing returns the pods that name a claim, even those that have ended.
func (r *Reader) PodsUsing(ctx context.Context, claim types.NamespacedName) ([]volume.User, error) {
	list, err := r.Client.CoreV1().Pods(claim.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, errors.Wrapf(err, "list the pods of namespace %s", claim.Namespace)
	}
	return volume.UsersAmong(list.Items)[claim], nil
}
