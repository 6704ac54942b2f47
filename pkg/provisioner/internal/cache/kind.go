package cache

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind caches the objects of one kind. It shows the daemon's own writes at once, so that nothing is done twice while a watch lags.
type Kind[T Object] struct {
	Informer toolscache.SharedIndexInformer

	mutex   sync.Mutex
	written map[string]T
}

// source says which objects a Kind holds.
type source struct {
	client              toolscache.Getter
	resource, namespace string
	fields, labels      string
}

func newKind[T Object](example runtime.Object, from source, trim toolscache.TransformFunc) *Kind[T] {
	lister := toolscache.NewFilteredListWatchFromClient(from.client, from.resource, from.namespace, func(options *metav1.ListOptions) {
		options.FieldSelector, options.LabelSelector = from.fields, from.labels
	})
	// Where the API server cannot stream a list, the informer alone would hold every object whole before it trims one.
	pages := pager.New(trimmingPages(lister.ListWithContextFunc, trim))
	lister.ListWithContextFunc = func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
		// The latest version suits any informer, and the API server does not page version 0.
		list, _, err := pages.List(ctx, metav1.ListOptions{})
		return list, errors.Wrapf(err, "list %s", from.resource)
	}
	informer := toolscache.NewSharedIndexInformer(lister, example, 0, toolscache.Indexers{})
	_ = informer.SetTransform(trim) // It fails only once the informer runs.
	return &Kind[T]{Informer: informer, written: map[string]T{}}
}

func trimmingPages(list toolscache.ListWithContextFunc, trim toolscache.TransformFunc) pager.ListPageFunc {
	return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := list(ctx, options)
		if err != nil {
			return nil, err
		}
		position, _ := page.(metav1.ListInterface)
		trimmed := &metainternalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: position.GetResourceVersion(), Continue: position.GetContinue()}}
		// Without a copy, each item would keep its whole page in memory.
		return trimmed, meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			small, err := trim(item)
			object, _ := small.(runtime.Object)
			trimmed.Items = append(trimmed.Items, object)
			return err
		})
	}
}

// index must come before the informer runs. Empty keys are left out.
func (k *Kind[T]) index(name string, keys func(T) []string) {
	_ = k.Informer.AddIndexers(toolscache.Indexers{name: func(stored any) ([]string, error) {
		object, _ := stored.(T)
		return slices.DeleteFunc(keys(object), func(key string) bool { return key == "" }), nil
	}})
}

// Get returns an object, or nil. Objects are shared, and must not be changed.
func (k *Kind[T]) Get(namespace, name string) T {
	key := toolscache.NewObjectName(namespace, name).String()
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if written, found := k.written[key]; found && k.lacks(key, written) {
		return written
	}
	stored, _, _ := k.Informer.GetStore().GetByKey(key)
	object, _ := stored.(T)
	return object
}

// List returns every object, in no order.
func (k *Kind[T]) List() []T { return k.latest(k.Informer.GetStore().List()) }

func (k *Kind[T]) indexed(index, key string) []T {
	stored, _ := k.Informer.GetIndexer().ByIndex(index, key)
	return k.latest(stored)
}

func (k *Kind[T]) latest(stored []any) []T {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	objects := make([]T, len(stored))
	for i := range stored {
		objects[i], _ = stored[i].(T)
		if len(k.written) > 0 {
			key := toolscache.MetaObjectToName(objects[i]).String()
			if written, found := k.written[key]; found && isNewer(written, objects[i]) {
				objects[i] = written
			}
		}
	}
	return objects
}

// wrote notes the result of a write. For a delete, that is the object as it was, with a deletion time.
func (k *Kind[T]) wrote(object T) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.written[toolscache.MetaObjectToName(object).String()] = object
	maps.DeleteFunc(k.written, func(key string, written T) bool { return !k.lacks(key, written) })
}

// lacks reports whether the watch has yet to bring a write.
func (k *Kind[T]) lacks(key string, written T) bool {
	store := k.Informer.GetStore()
	if order, _ := resourceversion.CompareResourceVersion(store.LastStoreSyncResourceVersion(), written.GetResourceVersion()); order < 0 {
		return true
	}
	stored, _, _ := store.GetByKey(key)
	cached, found := stored.(T)
	return found && isNewer(written, cached)
}

func isNewer(written, cached metav1.Object) bool {
	order, _ := resourceversion.CompareResourceVersion(written.GetResourceVersion(), cached.GetResourceVersion())
	return order > 0 || (written.GetUID() == cached.GetUID() && written.GetDeletionTimestamp() != nil && cached.GetDeletionTimestamp() == nil)
}

// Watch calls changed for every object, and then for each change. before is nil for a new object, and after for a deleted one.
// changed must not block.
func (k *Kind[T]) Watch(changed func(before, after T)) toolscache.ResourceEventHandlerRegistration {
	call := func(before, after any) {
		if unseen, ok := before.(toolscache.DeletedFinalStateUnknown); ok {
			before = unseen.Obj
		}
		old, _ := before.(T)
		object, _ := after.(T)
		changed(old, object)
	}
	// It fails only once the informer has stopped, and so the daemon.
	registration, _ := k.Informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { call(nil, object) }, UpdateFunc: call, DeleteFunc: func(object any) { call(object, nil) },
	})
	return registration
}
