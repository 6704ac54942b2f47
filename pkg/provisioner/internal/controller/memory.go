package controller

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Memory holds what a loop knows about each server beyond its objects. The queue gives a server
// to one worker at a time, so an entry needs no lock of its own.
type Memory[T any] struct {
	mutex   sync.Mutex
	entries map[types.NamespacedName]*T
}

// Of returns a server's entry, which starts as the zero value.
func (m *Memory[T]) Of(server types.NamespacedName) *T {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.entries == nil {
		m.entries = map[types.NamespacedName]*T{}
	}
	if m.entries[server] == nil {
		m.entries[server] = new(T)
	}
	return m.entries[server]
}

// Forget drops a server's entry.
func (m *Memory[T]) Forget(server types.NamespacedName) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.entries, server)
}
