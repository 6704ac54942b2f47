package claims

import (
	"cmp"
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// source is what a new volume's disk is copied from.
type source struct {
	reference *corev1.TypedLocalObjectReference
	record    volume.Record
	// asked is what the source's claim asked for, and size what its backend made of that.
	asked, size resource.Quantity
}

// planCopy makes the request that of a clone or a restored snapshot, if the claim has a data source.
func (p *planner) planCopy(ctx context.Context) error {
	if p.claim.Spec.DataSourceRef == nil {
		return nil
	}
	// A copied tree keeps its own permissions.
	s := &p.Record.Settings
	s.UID, s.GID, s.Mode, s.FSGroup = nil, nil, "", nil
	if p.backend != nil {
		// The source may be gone by now.
		made, err := volume.ReadRecord(p.backend)
		p.Record.Layout, p.Record.Origin = made.Layout, made.Origin
		return err
	}

	from, err := p.findSource(ctx)
	if err != nil {
		return err
	}
	if p.Size.Cmp(from.asked) < 0 {
		return volume.Obstacle(volume.Refused, "the claim asks for %s, and its data source for %s; create the claim again with at least that", &p.Size, &from.asked)
	}
	if theirs := p.Cache.Classes.Get("", from.record.Settings.BackendClass); theirs != nil && p.BackendClass != nil && theirs.Provisioner != p.BackendClass.Provisioner {
		return volume.Obstacle(volume.Refused, "the data source is on the backend class %s, whose disks %s cannot copy; use a class with that backendStorageClass", theirs.Name, p.BackendClass.Name)
	}
	// Longhorn refuses a copy of any other size, so that grows afterwards.
	if p.Size.Cmp(from.size) < 0 || (p.BackendClass != nil && p.BackendClass.Provisioner == naming.Longhorn && !from.size.IsZero()) {
		p.Size = from.size
	}
	p.Source, p.Record.Layout, p.Record.Origin = from.reference, from.record.Layout, from.record.Identity
	return nil
}

func (p *planner) findSource(ctx context.Context) (source, error) {
	ref := p.claim.Spec.DataSourceRef
	switch group := ptr.Deref(ref.APIGroup, ""); {
	case ptr.Deref(ref.Namespace, p.claim.Namespace) != p.claim.Namespace:
		return source{}, volume.Obstacle(volume.Refused, "a data source in another namespace is not supported; create the claim in namespace %s", *ref.Namespace)
	case group == "" && ref.Kind == "PersistentVolumeClaim":
		return p.findClaim(ref.Name)
	case group == snapshot.Group && ref.Kind == snapshot.Kind:
		return p.findSnapshot(ctx, ref.Name)
	}
	return source{}, volume.Obstacle(volume.Refused, "a data source of kind %s is not supported, and the volume would be empty; create the claim again with a claim or a VolumeSnapshot of group %s",
		yamltext.Quote(ref.Kind), snapshot.Group)
}

func (p *planner) findClaim(name string) (source, error) {
	claim := p.Cache.Claim(types.NamespacedName{Namespace: p.claim.Namespace, Name: name})
	if claim == nil || claim.Status.Phase != corev1.ClaimBound || claim.DeletionTimestamp != nil {
		return source{}, volume.Obstacle(volume.NoSource, "the claim to clone, %s, does not exist or is not bound", yamltext.Quote(name))
	}
	// The PV's own word counts: a tenant can put any volume's name in a claim.
	o := p.Cache.Objects(naming.Server(p.Record.Server.Namespace, claim.Spec.VolumeName))
	if o.PV == nil || o.Claim == nil || o.Claim.UID != claim.UID {
		return source{}, volume.Obstacle(volume.Refused, "the claim to clone, %s, is not a volume of %s with its server in namespace %s; copy its files instead", name, naming.Provisioner, p.Record.Server.Namespace)
	}
	if !o.Bound() {
		return source{}, volume.Obstacle(volume.NoSource, "the claim to clone, %s, has lost its disk; see its events", name)
	}
	record, err := volume.ReadRecord(o.Backend)
	return source{
		reference: &corev1.TypedLocalObjectReference{Kind: "PersistentVolumeClaim", Name: o.Backend.Name},
		record:    record, asked: *claim.Spec.Resources.Requests.Storage(), size: *o.Backend.Status.Capacity.Storage(),
	}, err
}

func (p *planner) findSnapshot(ctx context.Context, name string) (source, error) {
	stored := types.NamespacedName{Namespace: p.Record.Server.Namespace, Name: snapshot.Name(p.claim.Namespace, name)}
	var found *snapshot.Snapshot
	if len(validation.IsDNS1123Subdomain(stored.Name)) == 0 {
		var err error
		if found, err = snapshot.Get(ctx, p.Client, stored); errors.Is(err, snapshot.ErrNoAPI) {
			return source{}, volume.Obstacle(volume.NoSource, "%v", snapshot.ErrNoAPI)
		} else if err != nil {
			return source{}, err
		}
	}
	if found == nil || volume.ClaimOf(found).Namespace != p.claim.Namespace || found.DeletionTimestamp != nil {
		return source{}, volume.Obstacle(volume.NoSource, "no snapshot named %s was taken for namespace %s. An administrator takes one with kubectl nfsrwx snapshot; a VolumeSnapshot of your own claim holds no data",
			yamltext.Quote(name), p.claim.Namespace)
	}
	if err := p.checkSameTenant(ctx, found); err != nil {
		return source{}, err
	}
	if !found.Status.ReadyToUse {
		return source{}, volume.Obstacle(volume.NoSource, "snapshot %s is not ready: %s", name, cmp.Or(found.Status.Error.Message, "the backend is still taking it"))
	}
	if err := volume.CheckFormat(found); err != nil {
		return source{}, volume.Obstacle(volume.Refused, "VolumeSnapshot %v", err)
	}
	record, err := volume.ReadRecord(found)
	if err != nil {
		return source{}, volume.Obstacle(volume.Refused, "VolumeSnapshot %s lacks its volume's record; take it again with kubectl nfsrwx snapshot", stored)
	}
	asked, err := resource.ParseQuantity(found.Annotations[naming.AnnotationSize])
	if err != nil {
		asked = found.Status.RestoreSize
	}
	return source{
		reference: &corev1.TypedLocalObjectReference{APIGroup: new(snapshot.Group), Kind: snapshot.Kind, Name: stored.Name},
		record:    record, asked: asked, size: found.Status.RestoreSize,
	}, nil
}

// checkSameTenant keeps a snapshot from whoever has been given its namespace's name since.
func (p *planner) checkSameTenant(ctx context.Context, found *snapshot.Snapshot) error {
	namespace, err := p.Client.CoreV1().Namespaces().Get(ctx, p.claim.Namespace, metav1.GetOptions{})
	if err != nil {
		return errors.Wrapf(err, "read namespace %s", p.claim.Namespace)
	}
	if found.CreationTimestamp.Before(&namespace.CreationTimestamp) && found.Annotations[naming.AnnotationNamespaceUID] != string(namespace.UID) {
		return volume.Obstacle(volume.NoSource, "that snapshot was taken for an earlier namespace of this name. To allow it, an administrator runs: kubectl annotate --overwrite -n %s volumesnapshot %s %s=%s",
			found.Namespace, found.Name, naming.AnnotationNamespaceUID, namespace.UID)
	}
	return nil
}
