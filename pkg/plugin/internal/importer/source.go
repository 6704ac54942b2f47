package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// errShared means that there is nothing to do, as after an import that has finished.
var errShared = errors.New("it is shared already")

// findSource sets the disk, and what the source says of the journal.
func (im *Import) findSource() error {
	if im.request.PV == "" {
		return im.fromClaim(im.request.Claim)
	}
	pv := im.storage.PVs[im.request.PV]
	if pv == nil {
		return errors.Errorf("there is no PV %q; see kubectl nfsrwx orphans, or kubectl get pv", im.request.PV)
	}
	if !volume.IsOurs(pv) {
		return im.fromDisk(pv)
	}
	server := volume.ServerOf(pv, im.install.ServerNamespace)
	if backend := im.storage.Claims[server]; backend != nil {
		if volume.IsPooled(pv) {
			im.pooled = pv
		}
		return im.fromBackend(backend)
	}
	return errors.Errorf("PV %s is a shared volume whose backend claim, %s, is missing; see kubectl describe pv %[1]s", pv.Name, server)
}

func (im *Import) fromClaim(source types.NamespacedName) error {
	// The claim may be gone by now, or its name be the new claim's.
	for _, key := range slices.Sorted(maps.Keys(im.storage.PVs)) {
		if pv := im.storage.PVs[key]; hasJournal(pv) {
			if j, err := readJournal(pv); err == nil && j.Source.key() == source {
				return im.resume(pv)
			}
		}
	}
	claim := im.storage.Claims[source]
	if claim == nil {
		return errors.Errorf("namespace %s has no claim %q; for a PV, write pv/%[2]s", source.Namespace, source.Name)
	}
	if im.storage.IsBackend(claim) {
		return im.fromBackend(claim)
	}
	pv := im.storage.PVs[claim.Spec.VolumeName]
	switch {
	case !volume.Holds(claim, pv):
		return errors.Errorf("claim %s is %s, so it has no disk to import. To go on with the import of a PV, name that PV", source, claim.Status.Phase)
	case !volume.IsOurs(pv):
		return im.fromDisk(pv)
	case im.request.Target.Name != "" && im.request.Target != source:
		return errors.Errorf("claim %s is shared already, so it cannot be imported as %s; clone it instead", source, im.request.Target)
	}
	return errShared
}

func (im *Import) fromBackend(backend *corev1.PersistentVolumeClaim) error {
	server := volume.NameOf(backend)
	pv := im.storage.PVs[backend.Spec.VolumeName]
	switch {
	case hasJournal(pv) && im.pooled == nil:
		return im.resume(pv)
	case volume.IsPool(server) && im.pooled == nil:
		return errors.Errorf("claim %s is that of a pool, which has its disk. To import one of its volumes, give its SOURCE from kubectl nfsrwx orphans", server)
	case im.request.Pool != "":
		return errors.Errorf("backend claim %s knows what its disk holds; leave out --pool", server)
	case !im.storage.IsBackend(backend):
		return errors.Errorf("claim %s is named like a backend claim, but lacks the labels or is not in a servers' namespace, so it is left alone", server)
	case im.request.Layout != "":
		return errors.Errorf("backend claim %s knows its layout; leave out --layout", server)
	}
	im.backend, im.Server, im.Target = backend, name(server), name(volume.ClaimOf(backend).NamespacedName)
	if shared := im.storage.PVs[im.volumeName()]; shared != nil {
		im.Target, im.Class = name(volume.HolderOf(shared)), shared.Spec.StorageClassName
	}
	return errors.Wrap(volume.CheckFormat(backend), "use the plugin of the release that made it")
}

func (im *Import) fromDisk(pv *corev1.PersistentVolume) error {
	if hasJournal(pv) {
		return im.resume(pv)
	}
	holder := volume.HolderOf(pv)
	claim := im.storage.Claims[holder]
	former := im.formerServer(pv)
	if claim != nil && claim.Spec.VolumeName == pv.Name && (former.Name == claim.Name || volume.IsBackend(claim)) {
		return im.fromBackend(claim)
	}
	if im.request.Pool != "" {
		former = naming.Server(im.install.ServerNamespace, im.request.Pool)
	}
	if err := checkDisk(pv, claim, volume.IsPool(former)); err != nil {
		return err
	}
	im.disk, im.Layout, im.Identity = pv, serverapi.LayoutRoot, uuid.NewString()
	im.Server = name(naming.Server(im.install.ServerNamespace, naming.VolumeOfClaim(types.UID(im.Identity))))
	// No claim has the identity as its UID, so that reserves a disk that is free.
	im.Holder = types.UID(im.Identity)
	if pv.Spec.ClaimRef != nil {
		im.Holder = cmp.Or(pv.Spec.ClaimRef.UID, im.Holder)
	}
	if volume.Holds(claim, pv) {
		im.Source, im.Labels = name(holder), maps.Clone(claim.Labels)
		// It would make the new claim wait for a restore.
		delete(im.Labels, naming.LabelRestore)
	}
	if volume.IsPool(former) {
		return im.asPool(former)
	}
	if former.Name != "" {
		return im.asFormerDisk(former)
	}
	if im.request.Layout == serverapi.LayoutData {
		return errors.Errorf("PV %s does not name a volume of nfsrwx, so it has no identity for the layout data; leave out --layout", pv.Name)
	}
	im.Target = name(holder)
	return nil
}

// formerServer returns the server whose disk a PV is or was, or the zero value.
func (im *Import) formerServer(pv *corev1.PersistentVolume) types.NamespacedName {
	if namespace, server, marked := strings.Cut(pv.Annotations[naming.AnnotationDiskOf], "/"); marked {
		return types.NamespacedName{Namespace: namespace, Name: server}
	}
	// The mark goes when a volume is deleted, and OpenEBS set none.
	holder := volume.HolderOf(pv)
	if shared := im.storage.PVs[naming.Volume(holder)]; identityIn(holder) != "" || volume.IsPool(holder) || (shared != nil && volume.IsOurs(shared)) {
		return holder
	}
	return types.NamespacedName{}
}

func identityIn(server types.NamespacedName) string {
	text, found := strings.CutPrefix(server.Name, naming.Server("", naming.VolumeOfClaim("")).Name)
	if id, err := uuid.Parse(text); found && err == nil {
		return id.String()
	}
	return ""
}

// asFormerDisk keeps the volume's name and identity, which the disk has on it.
func (im *Import) asFormerDisk(former types.NamespacedName) error {
	identity := identityIn(former)
	switch {
	case im.storage.PVs[naming.Volume(former)] != nil:
		return errors.Errorf("PV %s is the disk of the shared volume %s, which still exists, so it is left alone; see kubectl describe pv %[2]s", im.disk.Name, naming.Volume(former))
	case im.request.Layout == "":
		return errors.Errorf("PV %s was the disk of %s, and the record of its layout is gone. Add --layout=data if nfsrwx made the volume, or --layout=root if OpenEBS made it or it was imported",
			im.disk.Name, former)
	case identity != "":
		im.Identity, im.Server.Name = identity, former.Name
	case im.request.Layout == serverapi.LayoutData:
		return errors.Errorf("the name %s holds no identity, so the disk cannot have the layout data; use --layout=root", former.Name)
	}
	im.Layout = im.request.Layout
	return nil
}

// checkDisk takes the claim that has the name in the PV's claimRef, or nil.
func checkDisk(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim, isPool bool) error {
	s := pv.Spec
	released := s.ClaimRef != nil && s.ClaimRef.UID != "" && !volume.Holds(claim, pv)
	switch {
	case pv.DeletionTimestamp != nil:
		return errors.Errorf("PV %s is being deleted; copy its files instead", pv.Name)
	case s.VolumeMode != nil && *s.VolumeMode == corev1.PersistentVolumeBlock && !isPool:
		return errors.Errorf("PV %s has volumeMode Block, and NFS can share only a filesystem. If it is the disk of a pool, add --pool with that pool's name", pv.Name)
	case s.HostPath != nil && s.NodeAffinity == nil:
		return errors.Errorf("PV %s is a hostPath with no nodeAffinity, so its server could land on a node that lacks the files; give it one that names its node", pv.Name)
	case s.NFS != nil, volume.HostOf(pv) != "":
		return errors.Errorf("PV %s is an NFS mount itself, which cannot be exported again; copy its files instead", pv.Name)
	case !slices.Contains(s.AccessModes, corev1.ReadWriteOnce) && !slices.Contains(s.AccessModes, corev1.ReadWriteOncePod):
		return errors.Errorf("PV %s has the access modes %v, and a disk must be ReadWriteOnce; copy its files instead", pv.Name, s.AccessModes)
	case released && s.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return errors.Errorf("PV %s was released under the policy %s, so its backend may be erasing it. Set it to Retain, check that the disk still exists, and try again", pv.Name, s.PersistentVolumeReclaimPolicy)
	case claim != nil && s.ClaimRef.UID == "":
		return errors.Errorf("PV %s is reserved for claim %s; try again once that is bound", pv.Name, volume.NameOf(claim))
	}
	return nil
}

func (im *Import) resume(pv *corev1.PersistentVolume) error {
	var err error
	if im.journal, err = readJournal(pv); err != nil {
		return err
	}
	im.disk, im.resumed = pv, true
	if began := naming.Volume(im.Server.key()); im.IsPool() && cmp.Or(im.request.Pool, began) != began {
		return errors.Errorf("this import began with --pool %s. To change that, first remove what it made, which keeps the disk: "+
			"kubectl delete -n %s deployment,service,pvc %s --ignore-not-found; kubectl annotate pv %s %s-", began, im.Server.Namespace, im.Server.Name, pv.Name, naming.AnnotationImport)
	}
	if layout := im.request.Layout; layout != "" && layout != im.Layout {
		if im.storage.Claims[im.Server.key()] != nil || im.storage.PVs[im.volumeName()] != nil {
			return errors.Errorf("this import began with the layout %s. To change that, first remove what it made, which keeps the disk: "+
				"kubectl delete -n %s pvc/%s pv/%s; kubectl delete -n %s deployment,service,pvc %s",
				im.Layout, im.Target.Namespace, im.Target.Name, im.volumeName(), im.Server.Namespace, im.Server.Name)
		}
		im.Layout = layout
	}
	return im.checkHolder(pv)
}

// checkHolder refuses a disk that someone has given away since the import began.
func (im *Import) checkHolder(pv *corev1.PersistentVolume) error {
	if volume.HolderOf(pv) == im.Server.key() || (pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == im.Holder) {
		return nil
	}
	return errors.Errorf("the claimRef of PV %s was changed after its import began, so it is left alone. To start again: kubectl annotate pv %[1]s %s- %s-",
		pv.Name, naming.AnnotationImport, naming.AnnotationDiskOf)
}
