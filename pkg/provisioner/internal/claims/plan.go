package claims

import (
	"cmp"
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

// planner turns one claim into a request.
type planner struct {
	*Provisioner
	volumes.Request
	claim *corev1.PersistentVolumeClaim
	class *storagev1.StorageClass
	// backend is nil until it has been made.
	backend *corev1.PersistentVolumeClaim
	// sourcePool is that of a copy's source, or the zero value.
	sourcePool types.NamespacedName
}

// plan returns the volume that a claim should get as things stand, or why it can get none.
func (p *Provisioner) plan(ctx context.Context, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) *volumes.Request {
	name := naming.VolumeOfClaim(claim.UID)
	server := naming.Server(p.Environment.ServerNamespace, name)
	pl := &planner{Provisioner: p, claim: claim, class: class}
	if backend := p.Cache.Claim(server); backend != nil && volume.IsRecorded(backend) && backend.DeletionTimestamp == nil {
		pl.backend = backend
	}
	pl.Request = volumes.Request{ClassVersion: class.ResourceVersion, DiskRequest: servers.DiskRequest{Size: *claim.Spec.Resources.Requests.Storage()}, Record: volume.Record{
		Volume: name, Server: server, Claim: volume.Claim{NamespacedName: volume.NameOf(claim), UID: claim.UID}, Layout: serverapi.LayoutData, Identity: string(claim.UID),
	}}
	if pl.backend != nil {
		pl.PlannedFor = pl.backend.UID
	}
	var known volume.ObstacleError
	if err := pl.plan(ctx); errors.As(err, &known) {
		pl.Obstacle = volume.State(known)
	} else if err != nil {
		pl.Obstacle = volume.State{Reason: volume.CreateFailed, Message: err.Error()}
	}
	return new(pl.Request)
}

func (p *planner) plan(ctx context.Context) error {
	if err := checkClaim(p.claim); err != nil {
		return err
	}
	if p.backend != nil && !volume.IsProvisional(p.backend) {
		// The disk has been handed over, so its settings are final.
		stored, err := volume.ReadRecord(p.backend)
		if err = cmp.Or(volume.CheckFormat(p.backend), err); err != nil {
			return volume.Obstacle(volume.Refused, "%v; a newer nfsrwx wrote that, so upgrade nfsrwx", err)
		}
		p.Record.Settings = stored.Settings
	} else if err := p.planAfresh(ctx); err != nil {
		return err
	}
	p.Record.Terms = volume.NewTerms(p.Record, p.claim, p.class, &p.Environment)
	blank := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{naming.AnnotationProvisionedBy: p.class.Provisioner}}}
	p.Hooks.BeforeCreate(blank)
	p.Record.Terms.Metadata = volume.MetadataOf(blank)
	return p.planPool()
}

func (p *planner) planAfresh(ctx context.Context) error {
	s := &p.Record.Settings
	var err error
	if *s, p.Ignored, err = settings.Resolve(p.Environment.Defaults, p.class, p.claim.Annotations); err != nil {
		return volume.Obstacle(volume.Refused, "%v", err)
	}
	if p.BackendClass, err = p.findBackendClass(s.BackendClass); err != nil {
		return err
	}
	if p.BackendClass != nil {
		s.BackendClass = p.BackendClass.Name
	}
	s.CopyLabelsOf(p.claim.Labels)
	return p.planCopy(ctx)
}

// checkClaim refuses what we cannot do, rather than hand over a volume that is not what was asked for.
func checkClaim(claim *corev1.PersistentVolumeClaim) error {
	s := claim.Spec
	switch {
	case s.VolumeMode != nil && *s.VolumeMode == corev1.PersistentVolumeBlock:
		return volume.Obstacle(volume.Refused, "volumeMode Block is not possible over NFS; create the claim again with volumeMode Filesystem")
	case s.Selector != nil && len(s.Selector.MatchLabels)+len(s.Selector.MatchExpressions) > 0:
		return volume.Obstacle(volume.Refused, "a claim with a selector can only bind to an existing PV, so nfsrwx makes no volume for it; create the claim again without spec.selector")
	case s.VolumeAttributesClassName != nil && *s.VolumeAttributesClassName != "":
		return volume.Obstacle(volume.Refused, "volumeAttributesClassName %s is not supported; create the claim again without it", *s.VolumeAttributesClassName)
	case volume.IsBackend(claim):
		return volume.Obstacle(volume.Refused, "this claim is meant to be the disk of a shared volume, but its own class is also served by %s. Set backendStorageClass in that volume's class to a class of ReadWriteOnce disks", naming.Provisioner)
	}
	return nil
}

func (p *planner) findBackendClass(name string) (*storagev1.StorageClass, error) {
	const setIt = "set backendStorageClass on StorageClass %s to a class of ReadWriteOnce disks"
	class, role := p.Cache.Classes.Get("", name), "the backend class"
	if name == "" {
		class, role = volume.DefaultClass(p.Cache.Classes.List()), "the cluster's default class"
	}
	switch {
	case class != nil && naming.IsProvisioner(class.Provisioner):
		return nil, volume.Obstacle(volume.Refused, "%s, %s, is also served by %s, and so gives no disks; "+setIt, role, class.Name, class.Provisioner, p.class.Name)
	case class != nil:
		return class, nil
	case len(p.Cache.FreeDisks(name)) > 0, p.backend != nil && storagehelpers.GetPersistentVolumeClaimClass(p.backend) == name:
		return nil, nil
	case name == "":
		return nil, volume.Obstacle(volume.NoBackendClass, "no backend class is set and the cluster has no default StorageClass; "+setIt, p.class.Name)
	}
	return nil, volume.Obstacle(volume.NoBackendClass, "the backend StorageClass %s does not exist; create it, or correct backendStorageClass", yamltext.Quote(name))
}
