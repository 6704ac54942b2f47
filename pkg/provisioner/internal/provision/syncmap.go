package provision

import "sync"

// syncMap is a sync.Map with types.
type syncMap[K comparable, V any] struct{ entries sync.Map }

func (m *syncMap[K, V]) get(key K) (V, bool) {
	entry, _ := m.entries.Load(key)
	value, found := entry.(V)
	return value, found
}

func (m *syncMap[K, V]) set(key K, value V) { m.entries.Store(key, value) }

func (m *syncMap[K, V]) remove(key K) { m.entries.Delete(key) }
