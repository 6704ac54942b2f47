package cache

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"
)

// recent holds values that cached objects have in common: keys, settings, sizes, and the names of a volume's objects.
// The package unique would forget a value at the next garbage collection, as objects cannot hold its handles.
var recent = lru.New(1024)

// shared returns an earlier value with the same key, if there is one.
func shared[K comparable, V any](key K, value V) V {
	cached, _ := recent.Get(key)
	if earlier, found := cached.(V); found {
		return earlier
	}
	recent.Add(key, value)
	return value
}

func sharedStrings(entries map[string]string) map[string]string {
	if len(entries) == 0 {
		return nil
	}
	result := make(map[string]string, len(entries))
	for key, value := range entries {
		result[shared(key, key)] = shared(value, value)
	}
	return result
}

type sizeKey string

// sharedSize saves most of a kilobyte, which is what a map with one quantity takes.
func sharedSize(resources corev1.ResourceList) corev1.ResourceList {
	size, found := resources[corev1.ResourceStorage]
	if !found || len(resources) > 1 {
		return resources
	}
	return shared(sizeKey(size.String()), resources)
}
