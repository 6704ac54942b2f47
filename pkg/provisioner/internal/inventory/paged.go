package inventory

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

const pageSize = 500

// collection is what one informer follows.
type collection struct {
	client              cache.Getter
	example             runtime.Object
	resource, namespace string
	filter              func(*metav1.ListOptions)
	// trim gets each object a second time from the factory.
	trim cache.TransformFunc
}

// registerIn must come before the factory is asked for the informer. Where the API server cannot stream a list,
// the factory's own informer would hold every object whole before it trims one.
func (c collection) registerIn(factory informers.SharedInformerFactory) {
	factory.InformerFor(c.example, func(_ kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
		source := cache.NewFilteredListWatchFromClient(c.client, c.resource, c.namespace, func(options *metav1.ListOptions) {
			if c.filter != nil {
				c.filter(options)
			}
		})
		listPage := source.ListWithContextFunc
		source.ListWithContextFunc = func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			list, err := c.listTrimmed(ctx, listPage)
			return list, errors.Wrapf(err, "list %s", c.resource)
		}
		// A namespace index would cost an entry for every object in the cluster.
		indexers := cache.Indexers{}
		if c.namespace != "" {
			indexers[cache.NamespaceIndex] = cache.MetaNamespaceIndexFunc
		}
		return cache.NewSharedIndexInformer(source, c.example, resync, indexers)
	})
}

// listTrimmed asks for the latest version, which suits any informer, as the API server does not page version 0.
func (c collection) listTrimmed(ctx context.Context, listPage cache.ListWithContextFunc) (runtime.Object, error) {
	whole, options := &metainternalversion.List{}, metav1.ListOptions{Limit: pageSize}
	for {
		page, err := listPage(ctx, options)
		if err != nil {
			return nil, err
		}
		// Without a copy, each item would keep its whole page in memory.
		err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			trimmed, err := c.trim(item)
			object, _ := trimmed.(runtime.Object)
			whole.Items = append(whole.Items, object)
			return err
		})
		if err != nil {
			return nil, err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return nil, err
		}
		if whole.ResourceVersion, options.Continue = position.GetResourceVersion(), position.GetContinue(); options.Continue == "" {
			return whole, nil
		}
	}
}
