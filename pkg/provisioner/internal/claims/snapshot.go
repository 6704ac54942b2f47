package claims

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// findSnapshot takes the tenant's own snapshot of that name, or one that an administrator took for it.
func (p *planner) findSnapshot(ctx context.Context, name string) (source, error) {
	own, err := p.getSnapshot(ctx, p.claim.Namespace, name)
	switch {
	// An install with its own RBAC may let the daemon read only the servers' namespace.
	case own == nil && (err == nil || apierrors.IsForbidden(err)):
		return p.findAdministrators(ctx, name)
	case err != nil:
		return source{}, err
	}
	if other, err := p.getSnapshot(ctx, p.Record.Server.Namespace, snapshot.NameFor(p.claim.Namespace, name)); err != nil {
		return source{}, err
	} else if other != nil {
		return source{}, volume.Obstacle(volume.NoSource, "both VolumeSnapshot %s and an administrator's VolumeSnapshot %s match the name %s; delete the one that you do not mean", volume.NameOf(own), volume.NameOf(other), name)
	}
	status := snapshot.StatusOf(own)
	// The snapshot controller holds a snapshot for as long as a claim waits for it.
	if own.DeletionTimestamp != nil && !slices.Contains(own.Finalizers, naming.SourceProtection) {
		return source{}, volume.Obstacle(volume.NoSource, "snapshot %s is being deleted", name)
	} else if !status.Ready {
		return source{}, volume.Obstacle(volume.NoSource, "snapshot %s is not ready: %s", name, status.WhyUnready())
	}
	content, err := p.Snapshots.VolumeSnapshotContents().Get(ctx, status.Content, metav1.GetOptions{})
	switch {
	case err != nil:
		return source{}, errors.Wrapf(err, "read the content of VolumeSnapshot %s", volume.NameOf(own))
	// The content's own word counts, as only an administrator can write that.
	case content.Spec.VolumeSnapshotRef.UID != own.UID:
		return source{}, volume.Obstacle(volume.NoSource, "snapshot %s names a VolumeSnapshotContent that belongs to another snapshot", name)
	case !naming.IsProvisioner(content.Spec.Driver):
		return source{}, volume.Obstacle(volume.Refused, "snapshot %s was taken by the driver %s, and not of a volume of nfsrwx. Restore it to a claim of that driver's class, and then share that claim with kubectl nfsrwx import", name, content.Spec.Driver)
	}
	handle, err := snapshot.ParseHandle(snapshot.HandleOf(content))
	if err != nil {
		return source{}, volume.Obstacle(volume.Refused, "snapshot %s: %v", name, err)
	}
	if handle.Layout == serverapi.LayoutPool {
		return source{Source: handle.Source, pool: handle.Original()}, nil
	}
	return p.findOfDisk(ctx, name, content, handle)
}

func (p *planner) findOfDisk(ctx context.Context, name string, content *snapshot.Content, handle snapshot.Handle) (source, error) {
	ofDisk, err := p.getSnapshot(ctx, p.Record.Server.Namespace, handle.Name)
	if err == nil && !handle.Names(ofDisk) {
		ofDisk, err = p.getSnapshot(ctx, p.Record.Server.Namespace, snapshot.ImportName(content))
	}
	switch {
	case err != nil:
		return source{}, err
	case ofDisk == nil || ofDisk.DeletionTimestamp != nil || !snapshot.StatusOf(ofDisk).Ready:
		return source{}, volume.Obstacle(volume.NoSource, "snapshot %s is backed by a snapshot of its volume's disk, which is missing or not ready; see the status of VolumeSnapshotContent %s", name, content.Name)
	}
	return source{reference: referenceTo(ofDisk), Source: handle.OfSize(snapshot.StatusOf(ofDisk).Size)}, nil
}

func (p *planner) findAdministrators(ctx context.Context, name string) (source, error) {
	found, err := p.getSnapshot(ctx, p.Record.Server.Namespace, snapshot.NameFor(p.claim.Namespace, name))
	if err != nil {
		return source{}, err
	}
	if found == nil || volume.ClaimOf(found).Namespace != p.claim.Namespace || found.DeletionTimestamp != nil {
		return source{}, volume.Obstacle(volume.NoSource, "no snapshot named %s was taken for namespace %s", yamltext.Quote(name), p.claim.Namespace)
	}
	if err := p.checkSameTenant(ctx, found); err != nil {
		return source{}, err
	}
	if why := snapshot.StatusOf(found).WhyUnready(); why != "" {
		return source{}, volume.Obstacle(volume.NoSource, "snapshot %s is not ready: %s", name, why)
	}
	from, err := snapshot.ReadSource(found)
	if err != nil {
		return source{}, volume.Obstacle(volume.Refused, "%v", err)
	}
	return source{reference: referenceTo(found), Source: from}, nil
}

// getSnapshot returns nil for one that does not exist.
func (p *planner) getSnapshot(ctx context.Context, namespace, name string) (*snapshot.Snapshot, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, nil
	}
	found, err := p.Snapshots.Find(ctx, types.NamespacedName{Namespace: namespace, Name: name})
	if errors.Is(err, snapshot.ErrNoAPI) {
		return nil, volume.Obstacle(volume.NoSource, "%v", err)
	}
	return found, err
}

func referenceTo(s *snapshot.Snapshot) *corev1.TypedLocalObjectReference {
	return &corev1.TypedLocalObjectReference{APIGroup: new(snapshot.Group), Kind: snapshot.Kind, Name: s.Name}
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
