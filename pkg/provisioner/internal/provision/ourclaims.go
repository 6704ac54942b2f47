package provision

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	storagevolume "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// ourClaims shows the library only the claims that ask for us. It would do nothing with the others, but queue each, and index it at the cost of a map.
type ourClaims struct{ cache.SharedIndexInformer }

func asksForUs(object any) bool {
	claim, ok := object.(*corev1.PersistentVolumeClaim)
	return ok && (claim.Annotations[naming.AnnotationClaimProvisioner] == naming.Provisioner ||
		claim.Annotations[storagevolume.AnnBetaStorageProvisioner] == naming.Provisioner)
}

func (o ourClaims) AddEventHandlerWithResyncPeriod(handler cache.ResourceEventHandler, period time.Duration) (cache.ResourceEventHandlerRegistration, error) {
	return o.SharedIndexInformer.AddEventHandlerWithResyncPeriod(cache.FilteringResourceEventHandler{FilterFunc: asksForUs, Handler: handler}, period)
}

func (o ourClaims) AddIndexers(indexers cache.Indexers) error {
	narrowed := cache.Indexers{}
	for name, keys := range indexers {
		narrowed[name] = func(object any) ([]string, error) {
			if !asksForUs(object) {
				return nil, nil
			}
			return keys(object)
		}
	}
	return o.SharedIndexInformer.AddIndexers(narrowed)
}
