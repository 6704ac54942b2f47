package claims

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// source is what a new volume's disk is copied from.
type source struct {
	reference *corev1.TypedLocalObjectReference
	snapshot.Source
	// pool stands in for the reference, if the source is a directory.
	pool types.NamespacedName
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

	var made bool
	if p.sourcePool, made = p.Reconciler.Ledger.Holder(p.Record.Identity); made {
		// The source may be gone by now. Should the copy be lost meanwhile, no empty volume takes its place.
		p.Record.Origin = p.Record.Identity
		return nil
	}
	from, err := p.findSource(ctx)
	if err != nil {
		return err
	}
	if p.Size.Cmp(from.Asked) < 0 {
		return volume.Obstacle(volume.Refused, "the claim asks for %s, but its data source has %s; create the claim again with at least that size", &p.Size, &from.Asked)
	}
	if from.Layout == serverapi.LayoutPool {
		return p.planCopyInPool(from)
	}
	if err := checkBackends(p.Cache.Classes.Get("", from.BackendClass), p.BackendClass); err != nil {
		return err
	}
	// Longhorn refuses a copy of any other size, so that grows afterwards.
	if p.Size.Cmp(from.Size) < 0 || (p.BackendClass != nil && p.BackendClass.Provisioner == naming.Longhorn && !from.Size.IsZero()) {
		p.Size = from.Size
	}
	p.Source, p.Record.Layout, p.Record.Origin = from.reference, from.Layout, from.Identity
	return nil
}

// checkBackends takes nil for a class that does not exist.
func checkBackends(theirs, ours *storagev1.StorageClass) error {
	if theirs == nil || ours == nil {
		return nil
	}
	const fix = "Create the claim again in a class whose backendStorageClass is %[1]s, or copy the files"
	switch from, to := filesystemOf(theirs), filesystemOf(ours); {
	case theirs.Provisioner != ours.Provisioner:
		return volume.Obstacle(volume.Refused, "the data source's disk is of class %s, and this claim's backend class, %s, has another driver and cannot copy it. "+fix, theirs.Name, ours.Name)
	// The driver's default cannot be known, so there the mount tells.
	case from != to && from != "" && to != "":
		return volume.Obstacle(volume.Refused, "the data source's disk is of class %s and holds %[3]s. A copy does too, and this claim's backend class, %[2]s, would mount it as %[4]s. "+fix, theirs.Name, ours.Name, from, to)
	}
	return nil
}

// filesystemOf also knows the parameter's older name.
func filesystemOf(class *storagev1.StorageClass) string {
	for name, value := range class.Parameters {
		if name == settings.FSTypeParameter || strings.EqualFold(name, "fstype") {
			return strings.ToLower(value)
		}
	}
	return ""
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
	var o volume.Objects
	pv := p.Cache.Volume(claim.Spec.VolumeName)
	if pv != nil && (volume.IsPooled(pv) || p.Cache.ServerOf(pv).Namespace == p.Record.Server.Namespace) {
		o = p.Cache.ObjectsOf(pv)
	}
	if volume.HostOf(pv) != "" {
		return source{}, volume.Obstacle(volume.Refused, "the claim to clone, %s, is a guest of another claim's volume; clone that claim, or copy the files", name)
	}
	if o.PV == nil || o.Claim == nil || o.Claim.UID != claim.UID {
		return source{}, volume.Obstacle(volume.Refused, "the claim to clone, %s, is not a volume of %s with its server in namespace %s; copy its files instead", name, naming.Provisioner, p.Record.Server.Namespace)
	}
	if o.Pooled() {
		return source{Source: snapshot.Source{Layout: serverapi.LayoutPool, Identity: o.Identity, Asked: o.Size()}, pool: o.Server}, nil
	}
	if !o.Bound() {
		return source{}, volume.Obstacle(volume.NoSource, "the claim to clone, %s, has lost its disk; see its events", name)
	}
	record, err := volume.ReadRecord(o.Backend)
	return source{
		reference: &corev1.TypedLocalObjectReference{Kind: "PersistentVolumeClaim", Name: o.Backend.Name},
		Source:    snapshot.SourceOf(record, *claim.Spec.Resources.Requests.Storage()).OfSize(*o.Backend.Status.Capacity.Storage()),
	}, err
}
