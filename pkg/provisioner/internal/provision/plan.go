package provision

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	spec "github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// plan is the volume that a claim should get, as things stand.
type plan struct {
	record volume.Record
	terms  spec.Terms
	// size and source are what the backend is asked for.
	size   resource.Quantity
	source *corev1.TypedLocalObjectReference
	// backendClass is nil for disks that were made by hand, whose class need not exist.
	backendClass *storagev1.StorageClass
}

func (p *preparation) plan(ctx context.Context, backend *corev1.PersistentVolumeClaim) (plan, error) {
	var result plan
	if err := checkClaim(p.claim); err != nil {
		return result, err
	}
	if backend != nil {
		if err := p.checkBackend(backend); err != nil {
			return result, err
		}
	}
	var err error
	if backend != nil && !volume.IsProvisional(backend) {
		// A crash came between the hand-over and the PV, so the volume's settings are final.
		result.record, err = volume.ReadRecord(backend)
	} else {
		result, err = p.planAfresh(ctx, backend)
	}
	if err != nil {
		return result, err
	}
	result.terms = spec.Terms{
		AccessModes:   p.claim.Spec.AccessModes,
		ReclaimPolicy: *p.class.ReclaimPolicy,
		UseClusterIP:  p.Environment.UseClusterIP,
	}
	if result.terms.MountOptions, err = config.MountOptions(p.class.MountOptions, result.record.Settings); err != nil {
		return result, blocked(volume.Refused, "StorageClass %s: %v", p.class.Name, err)
	}
	return result, nil
}

func (p *preparation) planAfresh(ctx context.Context, backend *corev1.PersistentVolumeClaim) (plan, error) {
	settings, err := p.resolveSettings()
	if err != nil {
		return plan{}, err
	}
	class, err := p.findBackendClass(settings.BackendClass, backend)
	if err != nil {
		return plan{}, err
	}
	if class != nil {
		settings.BackendClass = class.Name
	}
	settings.CopyLabelsOf(p.claim.Labels)
	result := plan{backendClass: class, size: *p.claim.Spec.Resources.Requests.Storage(), record: volume.Record{
		Server:   p.server,
		Claim:    volume.Claim{NamespacedName: types.NamespacedName{Namespace: p.claim.Namespace, Name: p.claim.Name}, UID: p.claim.UID},
		Layout:   serverapi.LayoutData,
		Identity: string(p.claim.UID),
		Settings: settings,
	}}
	err = p.planCopy(ctx, &result, backend)
	return result, err
}

// resolved holds a claim's settings and what they were read from, as a claim is planned at every change of its objects.
type resolved struct {
	class      *storagev1.StorageClass
	annotation string
	settings   config.Settings
	warnings   []string
}

func (p *preparation) resolveSettings() (config.Settings, error) {
	if annotation := p.claim.Annotations[naming.AnnotationConfig]; p.resolved.class != p.class || p.resolved.annotation != annotation {
		settings, warnings, err := config.Resolve(p.Environment.Defaults, p.class, p.claim.Annotations)
		if err != nil {
			return settings, blocked(volume.Refused, "%v", err)
		}
		p.resolved = resolved{p.class, annotation, settings, warnings}
	}
	p.report.ignored(p.claim, p.resolved.warnings)
	return p.resolved.settings, nil
}

// checkClaim refuses what we cannot do, rather than hand over a volume that is not what was asked for.
func checkClaim(claim *corev1.PersistentVolumeClaim) error {
	s := claim.Spec
	switch {
	case s.VolumeMode != nil && *s.VolumeMode == corev1.PersistentVolumeBlock:
		return blocked(volume.Refused, "volumeMode Block is not possible over NFS; create the claim again with volumeMode Filesystem")
	case s.Selector != nil && len(s.Selector.MatchLabels)+len(s.Selector.MatchExpressions) > 0:
		return blocked(volume.Refused, "a selector picks among existing volumes, so none is provisioned; create the claim again without spec.selector")
	case s.VolumeAttributesClassName != nil && *s.VolumeAttributesClassName != "":
		return blocked(volume.Refused, "volumeAttributesClassName %s applies only to CSI volumes; create the claim again without it", *s.VolumeAttributesClassName)
	case volume.IsBackend(claim):
		return blocked(volume.Refused, "this is the backend claim of another volume, and its class leads back to %s; give that volume's class another backendStorageClass", naming.Provisioner)
	}
	return nil
}

func (p *preparation) checkBackend(backend *corev1.PersistentVolumeClaim) error {
	if !volume.IsBackend(backend) || !p.owns(backend) {
		return p.nameTaken("PVC")
	}
	if err := volume.CheckFormat(backend); err != nil {
		return blocked(volume.Refused, "%v; run the release that made it", err)
	}
	return nil
}

func (p *preparation) nameTaken(kind string) error {
	return blocked(volume.CreateFailed, "%s %s exists but was not made for this claim, so it is left alone; remove it, or create the claim again to get another name", kind, p.server)
}

func (p *preparation) findBackendClass(name string, backend *corev1.PersistentVolumeClaim) (*storagev1.StorageClass, error) {
	const setIt = "set backendStorageClass on StorageClass %s to a class of ReadWriteOnce disks"
	class, role := p.Inventory.Class(name), "the backend class"
	if name == "" {
		class, role = volume.DefaultClass(p.Inventory.AllClasses()), "the cluster's default class"
	}
	switch {
	case class != nil && class.Provisioner == naming.Provisioner:
		return nil, blocked(volume.Refused, "%s, %s, leads back to %s; "+setIt, role, class.Name, naming.Provisioner, p.class.Name)
	case class != nil:
		return class, nil
	case p.Inventory.HasUnusedDisk(name), backend != nil && backend.Spec.StorageClassName != nil && *backend.Spec.StorageClassName == name:
		return nil, nil
	case name == "":
		return nil, blocked(volume.NoBackendClass, "no backend class is set and the cluster has no default StorageClass; "+setIt, p.class.Name)
	}
	return nil, blocked(volume.NoBackendClass, "the backend StorageClass %s does not exist; create it, or correct backendStorageClass", yamltext.Quote(name))
}
