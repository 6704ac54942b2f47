// Package deletion deletes a volume that no claim has, with its disk. The daemon removes the server, on an order from here.
package deletion

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

// Request names a PV, or else a backend claim.
type Request struct {
	PV    string
	Claim types.NamespacedName
	// MayBePV says that the claim was given as a bare name.
	MayBePV bool
	// UnusedElsewhere is a person's word that no other cluster needs a disk that came from a backup.
	UnusedElsewhere bool
}

// Target is what would be deleted. Any of its objects may be nil, and a disk that has no server is alone.
type Target struct {
	volume.Objects
	// Usage is nil unless a server is ready.
	Usage *inventory.Usage
	// Snapshots counts those in a pool that is ready.
	Snapshots int

	request Request
	reader  *inventory.Reader
	storage *inventory.Storage
}

// Find returns what a request names, or why that must not be deleted.
func Find(ctx context.Context, reader *inventory.Reader, request Request) (*Target, error) {
	var home string
	install, installErr := reader.Install(ctx)
	if installErr == nil {
		home = install.ServerNamespace
	}
	storage, err := reader.Storage(ctx, home)
	if err != nil {
		return nil, errors.Wrap(err, "this takes an administrator's rights")
	}
	t := &Target{request: request, reader: reader, storage: storage}
	if err := t.locate(home); err != nil {
		return nil, err
	}
	if err := t.checkUnclaimed(); err != nil {
		return nil, err
	}
	if err := t.checkDisk(ctx); err != nil || !t.hasServer() {
		return t, err
	}
	if installErr != nil {
		return nil, errors.Wrap(installErr, "only the daemon can delete a server")
	}
	if err := install.CheckRunning(); err != nil {
		return nil, errors.Wrap(err, "only the daemon can delete a server")
	}
	return t, t.checkServer(ctx)
}

// Disk returns the one disk that would be deleted, or nil.
func (t *Target) Disk() *corev1.PersistentVolume {
	switch {
	case t.Pooled():
		return nil
	case !t.hasServer():
		return t.Disks[0]
	}
	return t.Objects.Disk()
}

func (t *Target) hasServer() bool { return t.PV != nil || t.Backend != nil }

// locate takes no former claim's name for a volume: several can have had it, and the one that is meant may have just gone.
func (t *Target) locate(home string) error {
	name, claim := t.request.Claim, t.storage.Claims[t.request.Claim]
	var sources []string
	for _, orphan := range t.storage.Orphans() {
		if orphan.FormerClaim == name.String() {
			sources = append(sources, orphan.Source())
		}
	}
	switch {
	case t.request.PV != "":
		return t.locatePV(t.request.PV, home)
	case claim != nil && t.storage.IsBackend(claim):
		t.Objects = t.storage.ObjectsOf(name)
		return nil
	case claim != nil:
		return errors.Errorf("%s is a claim, and this command deletes only volumes that have none. To delete the claim, use kubectl delete pvc. For a kept volume, give its SOURCE from kubectl nfsrwx orphans", name)
	case len(sources) > 0:
		return errors.Errorf("a claim's name can pass from volume to volume, so name the volume itself. These had the claim %s: %s", name, strings.Join(sources, ", "))
	case t.request.MayBePV && t.storage.PVs[name.Name] != nil:
		return t.locatePV(name.Name, home)
	}
	return errors.Errorf("%q is neither a PV nor a backend claim in namespace %s; give a SOURCE from kubectl nfsrwx orphans", name.Name, name.Namespace)
}

func (t *Target) locatePV(name, home string) error {
	pv := t.storage.PVs[name]
	switch {
	case pv == nil:
		return errors.Errorf("there is no PV %q; see kubectl nfsrwx orphans", name)
	case volume.IsPooled(pv):
		t.Objects = volume.GatherFor(t.storage, pv, types.NamespacedName{})
		return nil
	case volume.IsOurs(pv):
		t.Objects = t.storage.ObjectsOf(volume.ServerOf(pv, home))
		return nil
	}
	t.Objects = t.storage.ObjectsOf(volume.HolderOf(pv))
	switch holder := t.storage.Claims[t.Server]; {
	case t.hasServer() && t.Objects.Disk() == pv:
		return nil
	case t.storage.IsBareOrphan(pv):
		t.Objects = bare(t.Server, pv)
		return nil
	case !t.hasServer() && naming.IsGeneratedServerName(t.Server.Name) && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete && holder == nil:
		return errors.Errorf("disk %s has been handed to its backend for deletion already; kubectl describe pv %[1]s shows how that goes", name)
	case volume.Holds(holder, pv):
		return errors.Errorf("claim %s has PV %s, so it is not deleted", t.Server, name)
	}
	return errors.Errorf("PV %s is not an orphan of nfsrwx, so it is not deleted; see kubectl nfsrwx orphans", name)
}

// bare returns a disk alone.
func bare(server types.NamespacedName, disk *corev1.PersistentVolume) volume.Objects {
	return volume.Objects{ServerObjects: volume.ServerObjects{Server: server, Disks: []*corev1.PersistentVolume{disk}}}
}

// checkUnclaimed also refuses a volume that a claim has lost or waits for, as during a restore.
func (t *Target) checkUnclaimed() error {
	whole := t.storage.ObjectsOf(t.Server)
	if t.Pooled() {
		whole = t.Objects
	}
	name := whole.Volume
	// A volume that still exists has replaced this disk with another.
	if !t.hasServer() && whole.Published() {
		return nil
	}
	if held := len(t.storage.VolumesIn(t.Server)); held > 0 && !t.Pooled() {
		return errors.Errorf("%s still has volumes (%d), so it is not deleted. It goes with the last of them; see kubectl nfsrwx list -A, and kubectl nfsrwx orphans", name, held)
	}
	if whole.PV == nil && whole.Backend != nil && whole.Backend.Status.Phase == corev1.ClaimPending {
		return errors.Errorf("backend claim %s is waiting for a disk, as during a restore, so nothing is deleted. If it is not wanted, delete it with kubectl delete pvc", t.Server)
	}
	if user := inventory.UserOf(whole); user != nil {
		return errors.Errorf("claim %s has volume %s, so it is not deleted. Delete the claim first, with kubectl delete pvc", volume.NameOf(user), name)
	}
	if len(whole.Guests) > 0 {
		return errors.Errorf("claim %s is a guest of volume %s, so it is not deleted. Delete that claim first, with kubectl delete pvc", volume.NameOf(whole.Guests[0]), name)
	}
	for _, key := range slices.SortedFunc(maps.Keys(t.storage.Claims), func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) }) {
		if key != t.Server && whole.WishOf(t.storage.Claims[key]) >= volume.Waits {
			return errors.Errorf("claim %s is waiting for volume %s, so it is not deleted. Delete that claim first, with kubectl delete pvc", key, name)
		}
	}
	return nil
}

func (t *Target) checkDisk(ctx context.Context) error {
	disk := t.Disk()
	if t.Pooled() {
		disk = t.Objects.Disk()
	}
	if disk == nil {
		return nil
	}
	if disk.Annotations[naming.AnnotationImport] != "" {
		return errors.Errorf("disk %s is being imported, so it is not deleted. Finish that first: kubectl nfsrwx import pv/%[1]s", disk.Name)
	}
	if !t.hasServer() && !t.CanEraseDisk() {
		return errors.New(t.AdviseErasing())
	}
	system, err := t.reader.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return errors.Wrap(err, "identify this cluster")
	}
	if volume.MayBeShared(disk, system.UID) && t.Pooled() {
		return errors.Errorf("the disk of the volume's pool came from a backup, so another cluster may still use it. If none does, first run: %s", volume.OwnCommand(disk))
	}
	if volume.MayBeShared(disk, system.UID) && !t.request.UnusedElsewhere {
		return errors.Errorf("the PV of disk %s came from a backup, so another cluster may still use that disk. If none needs its data, add --unused-elsewhere", disk.Name)
	}
	return nil
}

// CanEraseDisk reports whether some provisioner answers for the disk. Kubernetes deletes no other.
func (t *Target) CanEraseDisk() bool { return provisionerOf(t.Disk()) != "" }

// provisionerOf also knows that a CSI driver answers for a PV that was made by hand.
func provisionerOf(disk *corev1.PersistentVolume) string {
	if disk.Spec.CSI != nil {
		return disk.Spec.CSI.Driver
	}
	return cmp.Or(disk.Annotations[naming.AnnotationMigratedTo], disk.Annotations[naming.AnnotationProvisionedBy])
}

// AdviseErasing is for a disk that was made by hand.
func (t *Target) AdviseErasing() string {
	return fmt.Sprintf("no provisioner made disk %s, so none can delete its data. Erase it yourself, and then run: kubectl delete pv %[1]s", t.Disk().Name)
}

func (t *Target) checkServer(ctx context.Context) error {
	if err := t.CheckFormats(); err != nil {
		return err
	}
	found, err := t.reader.Server(ctx, t.Server)
	if err != nil {
		return err
	}
	t.Deployment, t.Service, t.Pods = found.Deployment, found.Service, found.Pods
	stop := fmt.Sprintf("stop the server, which hangs its clients: kubectl scale -n %s deployment/%s --replicas=0", t.Server.Namespace, t.Server.Name)
	var contents *serverapi.Contents
	// A pool's clients are those of all its volumes. The daemon waits for this one's pods.
	if t.Usage, contents, err = t.reader.UsageOf(ctx, t.Objects); t.Pooled() {
		return nil
	} else if err != nil {
		return errors.Errorf("the volume may still be mounted, so it is not deleted: %v. To delete it anyway, first %s", err, stop)
	}
	if contents == nil && volume.IsPool(t.Server) && t.Deployment != nil && ptr.Deref(t.Deployment.Spec.Replicas, 1) > 0 {
		return errors.Errorf("the server of %s cannot say yet which volumes its disk holds, so it is not deleted. To delete it anyway, first %s", t.Volume, stop)
	}
	if contents != nil {
		var volumes int
		if volumes, t.Snapshots, _ = contents.Totals(); volumes > 0 {
			return errors.Errorf("%s has volumes on its disk (%d), so it is not deleted. The daemon is making their PVs again; see kubectl nfsrwx orphans", t.Volume, volumes)
		}
	}
	if t.Usage != nil && t.Usage.Clients > 0 {
		return errors.Errorf("the volume is still mounted (clients: %d), so it is not deleted. Unmount it, or %s", t.Usage.Clients, stop)
	}
	return nil
}
