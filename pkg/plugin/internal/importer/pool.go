package importer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

// A pool's disk needs only its backend claim. The daemon then serves it, and makes a PV for each directory.

// IsPool reports whether the disk is a pool's.
func (im *Import) IsPool() bool { return im.Layout == serverapi.LayoutPool }

func (im *Import) asPool(former types.NamespacedName) error {
	if im.request.Target.Name != "" || im.request.Layout != "" {
		return errors.Errorf("PV %s is the disk of %s, and holds many volumes; leave out --to and --layout", im.disk.Name, naming.Volume(former))
	}
	im.Server.Name, im.Layout, im.Identity = former.Name, serverapi.LayoutPool, volume.PoolIdentity(former)
	im.Target = im.Server
	return nil
}

func (im *Import) draftPool(ctx context.Context) error {
	if found, err := im.findBackend(); found {
		return err
	}
	classes, err := im.reader.Classes(ctx)
	if err != nil {
		return err
	}
	if members := im.storage.VolumesIn(im.Server.key()); len(members) > 0 {
		im.Class = cmp.Or(im.Class, members[0].Spec.StorageClassName)
	}
	wanted := cmp.Or(im.request.Class, im.Class)
	classes = slices.DeleteFunc(inventory.Ours(classes), func(class *storagev1.StorageClass) bool {
		return !settings.HasPools(class) || cmp.Or(wanted, class.Name) != class.Name
	})
	if len(classes) != 1 {
		return errors.New("give --class the StorageClass, with a poolSize, whose settings the pool is to follow")
	}
	resolved, _, err := settings.Resolve(im.install.Defaults, classes[0], nil)
	if err != nil {
		return err
	}
	resolved, _, err = resolved.ForPool()
	if resolved.BackendClass != im.disk.Spec.StorageClassName && resolved.BackendClass != "" {
		resolved = resolved.OnOtherBackend()
	}
	resolved.BackendClass, resolved.Block = im.disk.Spec.StorageClassName, ptr.Deref(im.disk.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock
	im.Class, im.backend = classes[0].Name, objects.BackendClaimFor(volume.PoolRecord(im.Server.key(), classes[0].Name, resolved), im.disk)
	return err
}

func (im *Import) poolServes(ctx context.Context) (string, error) {
	found, err := im.reader.Server(ctx, im.Server.key())
	switch {
	case err != nil || found.Serves():
		return "", err
	case !found.Bound():
		return "Kubernetes has yet to bind the backend claim", nil
	case found.Deployment != nil:
		return found.State().Message, nil
	}
	return cmp.Or(volume.LatestMessage(found.Warnings, time.Time{}, naming.EventOrphaned, naming.EventRepairBlocked), "the daemon has yet to make the server"), nil
}
