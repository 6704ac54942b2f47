package claims

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
)

// The library has no option for what these types do, so they stand between it and its informers and client.

// libraryInformer shows the library only our claims, as it would queue and index every other, and can put an object back on its queue.
type libraryInformer struct {
	toolscache.SharedIndexInformer
	handler toolscache.ResourceEventHandler
}

func concernsLibrary(object any) bool {
	claim, isClaim := object.(*corev1.PersistentVolumeClaim)
	return !isClaim || naming.IsProvisioner(claim.Annotations[naming.AnnotationClaimProvisioner]) || naming.IsProvisioner(claim.Annotations[storagehelpers.AnnBetaStorageProvisioner])
}

func (l *libraryInformer) AddEventHandlerWithResyncPeriod(handler toolscache.ResourceEventHandler, period time.Duration) (toolscache.ResourceEventHandlerRegistration, error) {
	l.handler = toolscache.FilteringResourceEventHandler{FilterFunc: concernsLibrary, Handler: handler}
	return l.SharedIndexInformer.AddEventHandlerWithResyncPeriod(l.handler, period)
}

func (l *libraryInformer) AddIndexers(indexers toolscache.Indexers) error {
	narrowed := toolscache.Indexers{}
	for name, keys := range indexers {
		narrowed[name] = func(object any) ([]string, error) {
			if !concernsLibrary(object) {
				return nil, nil
			}
			return keys(object)
		}
	}
	return l.SharedIndexInformer.AddIndexers(narrowed)
}

// wake queues the object's key. The library then reads it from the cache.
func (l *libraryInformer) wake(object cache.Object) { l.handler.OnUpdate(object, object) }

type (
	libraryClient struct {
		kubernetes.Interface
		*Provisioner
	}
	libraryCore struct {
		typedcorev1.CoreV1Interface
		*Provisioner
	}
	libraryVolumes struct {
		typedcorev1.PersistentVolumeInterface
		provisioner *Provisioner
	}
	libraryEvents struct{ typedcorev1.EventInterface }
)

func (c libraryClient) CoreV1() typedcorev1.CoreV1Interface {
	return libraryCore{c.Interface.CoreV1(), c.Provisioner}
}

func (c libraryCore) PersistentVolumes() typedcorev1.PersistentVolumeInterface {
	return libraryVolumes{c.CoreV1Interface.PersistentVolumes(), c.Provisioner}
}

func (c libraryCore) Events(namespace string) typedcorev1.EventInterface {
	return libraryEvents{c.CoreV1Interface.Events(namespace)}
}

// Create passes on what the library keeps to itself: which PV it made, or why it could not.
func (v libraryVolumes) Create(ctx context.Context, pv *corev1.PersistentVolume, options metav1.CreateOptions) (*corev1.PersistentVolume, error) {
	saved, err := v.PersistentVolumeInterface.Create(ctx, pv, options)
	v.provisioner.Reconciler.Saved(pv, saved, err)
	return saved, err
}

// Delete deletes only the very PV whose server has gone, and not one that has been restored under its name since.
func (v libraryVolumes) Delete(ctx context.Context, name string, _ metav1.DeleteOptions) error {
	pv := v.provisioner.Cache.Volumes.Get("", name)
	switch {
	case pv == nil:
		return nil
	case !v.provisioner.mayRemove(pv):
		return errors.Errorf("PV %s has changed, and is kept", name)
	case pv.DeletionTimestamp != nil:
		return nil
	}
	return v.PersistentVolumeInterface.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(pv.UID)))
}

// The library sends this event before every call of Provision. A claim that waits gets the reason from us.
const reasonProvisioning = "Provisioning"

func (e libraryEvents) CreateWithEventNamespace(event *corev1.Event) (*corev1.Event, error) {
	if event.Reason == reasonProvisioning {
		return event, nil
	}
	return e.EventInterface.CreateWithEventNamespace(event) //nolint:staticcheck // The library's sink calls this one.
}

func (e libraryEvents) PatchWithEventNamespace(event *corev1.Event, patch []byte) (*corev1.Event, error) {
	if event.Reason == reasonProvisioning {
		return event, nil
	}
	return e.EventInterface.PatchWithEventNamespace(event, patch) //nolint:staticcheck // The library's sink calls this one.
}
