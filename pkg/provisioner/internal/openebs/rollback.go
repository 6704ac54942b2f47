package openebs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/plan"
)

// Rollback undoes what 0.11 would trip over, in every namespace. Records stay, as 0.11 ignores them and a later return needs them.
type Rollback struct {
	Client kubernetes.Interface
	Cache  *cache.Cache
	// Home is the daemon's server namespace.
	Home string
	// Discard removes a server that no user has had.
	Discard func(context.Context, types.NamespacedName) error
	Plan    *plan.Plan
}

// checkStopped refuses to go on while a daemon leads, as it would put back what the rollback takes away.
func (r Rollback) checkStopped(ctx context.Context) error {
	if r.Plan.DryRun {
		return nil
	}
	leases, err := r.Client.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + naming.Lock})
	if err != nil {
		return errors.Wrap(err, "look for a running daemon")
	}
	for i := range leases.Items {
		// A minute allows for clocks that differ.
		if lock := leases.Items[i].Spec; ptr.Deref(lock.HolderIdentity, "") != "" && lock.RenewTime != nil && time.Since(lock.RenewTime.Time) < time.Minute {
			return errors.Errorf("nfsrwx is still running in namespace %s; scale its Deployment to 0, wait until its pods are gone, and try again", leases.Items[i].Namespace)
		}
	}
	return nil
}

// checkKinds refuses to leave volumes behind that 0.11 could not manage.
func (r Rollback) checkKinds() error {
	var names []string
	for _, pv := range r.Cache.Volumes.List() {
		if volume.IsOurs(pv) && volume.IsCSI(pv) {
			names = append(names, pv.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return errors.Errorf("0.11 cannot manage csi volumes, and PV %s is one (%d in all). With the daemon running, convert them first: kubectl nfsrwx convert -A --to nfs. One that has no claim must be undeleted, imported or deleted; see kubectl nfsrwx orphans", slices.Min(names), len(names))
}

// Run takes orphans first: if the rollback is cut short, they are what 0.11 would destroy.
func (r Rollback) Run(ctx context.Context) error {
	if err := r.checkStopped(ctx); err != nil {
		return err
	}
	if err := r.Cache.Start(ctx); err != nil {
		return err
	}
	if err := r.checkKinds(); err != nil {
		return err
	}
	if err := Locate(ctx, r.Client, r.Cache, r.Home); err != nil {
		return err
	}
	namespaces := sets.New[string]()
	for _, claim := range r.Cache.Claims.List() {
		if volume.IsBackend(claim) {
			namespaces.Insert(claim.Namespace)
		}
	}
	if err := r.Cache.WatchServers(ctx, sets.List(namespaces)...); err != nil {
		return err
	}
	var volumes []volume.Objects
	for _, server := range r.Cache.Servers() {
		if o := r.Cache.Objects(server); volume.IsPool(server) {
			r.Plan.About("PVC " + server.String())
			r.Plan.Skip("it is a pool, which 0.11 cannot serve and leaves alone; copy its volumes' files to claims of a class with no poolSize")
		} else if o.PV != nil {
			volumes = append(volumes, o)
		} else if o.Backend != nil && r.Cache.Volume(o.Volume) == nil {
			r.handleLeftover(ctx, o)
		}
	}
	for _, o := range volumes {
		r.handleVolume(ctx, o)
	}
	for _, class := range r.Cache.Classes.List() {
		if class.Provisioner == naming.Driver {
			r.Plan.About("StorageClass " + class.Name)
			r.Plan.Warn("0.11 gives its claims no volume; create it again with the provisioner " + naming.Provisioner)
		}
	}
	return nil
}

func (r Rollback) handleLeftover(ctx context.Context, o volume.Objects) {
	backend := o.Backend
	r.Plan.About("PVC " + o.Server.String())
	switch {
	case backend.DeletionTimestamp != nil && volume.HasDeletionOrder(backend):
	case volume.CheckFormat(backend) == nil && volume.IsRecorded(backend) && (o.ClaimWaits() || (o.Claim == nil && o.IsUnused())):
		// 0.11 would take these objects over by name, and hand out a path that our server does not export.
		r.Plan.Do("remove it and its server, which no user has had", func() error { return r.Discard(ctx, o.Server) })
		return
	case backend.Labels[naming.LabelCASType] != "":
		change := hide(patch.Of(backend), backend)
		send(ctx, r.Plan, "remove the label "+naming.LabelCASType+", or 0.11 would delete this orphan as it starts", r.Client.CoreV1().PersistentVolumeClaims(backend.Namespace), change)
	}
	r.wake(ctx, o)
}

func (r Rollback) handleVolume(ctx context.Context, o volume.Objects) {
	pv, volumes := o.PV, r.Client.CoreV1().PersistentVolumes()
	r.Plan.About("PV " + pv.Name)
	if slices.Contains(pv.Finalizers, naming.LibraryFinalizer) {
		change := patch.Of(pv)
		change.Metadata.RemoveFinalizers = []string{naming.LibraryFinalizer}
		send(ctx, r.Plan, "remove the finalizer that 0.11 never would", volumes, change)
	}
	if pv.Annotations[naming.AnnotationProvisionedBy] != naming.Provisioner {
		send(ctx, r.Plan, "name the provisioner that 0.11 answers to", volumes, patch.Of(pv).Annotate(naming.AnnotationProvisionedBy, naming.Provisioner))
	}
	if claim := o.Claim; claim != nil && volume.PublishedState(claim).Reason != "" {
		send(ctx, r.Plan, "remove the state from its claim, as 0.11 would not keep it true", r.Client.CoreV1().PersistentVolumeClaims(claim.Namespace), patch.Of(claim).Unannotate(naming.AnnotationState))
	}
	switch disk := o.Disk(); {
	case disk == nil || !volume.IsMarked(disk):
	// With its own policy back, a disk that has lost its claim would be deleted at once.
	case o.Backend == nil || o.Backend.DeletionTimestamp != nil || disk.Status.Phase != corev1.VolumeBound:
		r.Plan.Warn("its disk, " + disk.Name + ", stays at Retain, as it is losing its backend claim")
	case o.Phase() == volume.Orphaned || o.Phase() == volume.Restored:
		r.Plan.Warn("its disk, " + disk.Name + ", stays at Retain, as its claim has not come back")
	case volume.MayBeShared(disk, r.Cache.Cluster):
		r.Plan.Warn("its disk, " + disk.Name + ", stays at Retain, as it came from a backup and another cluster may use it")
	default:
		send(ctx, r.Plan, fmt.Sprintf("give its disk, %s, the policy %s back", disk.Name, volume.OwnPolicy(disk)), volumes, objects.Release(disk))
	}
	if record, err := volume.ReadVolumeRecord(pv); err == nil && record.Settings.Allowed().Nodes {
		r.Plan.Warn("its server admits only today's nodes, and 0.11 adds no new one. To open it, run nfsrwx with nfsServer.allowedClients=all until its rollout has finished")
	}
	if volume.LooksReleasedForDeletion(pv) {
		r.Plan.Warn("it is released under the Delete policy, so 0.11 deletes it as it starts; set it to Retain to keep it")
	}
	r.wake(ctx, o)
}

// removeGate restarts no server.
func (r Rollback) removeGate(ctx context.Context, o volume.Objects) error {
	apps := r.Client.AppsV1()
	deployments := apps.Deployments(o.Server.Namespace)
	deployment, err := patch.Send(ctx, deployments, objects.BeginGating(o.Deployment, false))
	if err != nil {
		return err
	}
	if err := objects.GateReplicaSets(ctx, apps.ReplicaSets(o.Server.Namespace), o.Server.Name, false); err != nil {
		return err
	}
	if err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		live, err := deployments.Get(ctx, o.Server.Name, metav1.GetOptions{})
		return err == nil && objects.IsGatingDone(live), err
	}); err != nil {
		return err
	}
	if pod := o.Pod(); pod != nil && volume.IsGated(pod.Spec) {
		r.Plan.Warn("its next server waits at a scheduling gate. Once the last one's node has unmounted the disk: kubectl delete pod -n " + pod.Namespace + " " + pod.Name)
	}
	_, err = patch.Send(ctx, deployments, objects.EndGating(deployment))
	return err
}

func (r Rollback) wake(ctx context.Context, o volume.Objects) {
	if parked := volume.ParkedFor(o.Deployment); parked == volume.NodeDeleted {
		r.Plan.Warn(o.State().Message)
	} else if parked != "" {
		send(ctx, r.Plan, "start its server, which 0.11 would never wake", r.Client.AppsV1().Deployments(o.Server.Namespace), objects.Wake(o.Deployment))
	}
	if d := o.Deployment; d != nil && (volume.IsGated(d.Spec.Template.Spec) || d.Annotations[naming.AnnotationGating] != "") {
		r.Plan.Do("remove its server's scheduling gate, which 0.11 would never open", func() error { return r.removeGate(ctx, o) })
	}
}

func send[T metav1.Object](ctx context.Context, p *plan.Plan, what string, client patch.Client[T], change *patch.Patch) {
	p.Do(what, func() error {
		_, err := patch.Send(ctx, client, change)
		return err
	})
}
