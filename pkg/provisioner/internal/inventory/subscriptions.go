package inventory

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

type subscriptions struct {
	mutex sync.Mutex
	// byName leaves the namespace out: a server's name holds a UID, and a needless signal is harmless.
	byName map[string][]chan struct{}
}

// Subscribe signals when a server's objects or its user's claim change, or anything that
// decides where a volume can go: classes, nodes and unused disks. Signals that pile up become one.
func (s *subscriptions) Subscribe(server types.NamespacedName) (changed <-chan struct{}, unsubscribe func()) {
	signal := make(chan struct{}, 1)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byName == nil {
		s.byName = map[string][]chan struct{}{}
	}
	s.byName[server.Name] = append(s.byName[server.Name], signal)
	return signal, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.byName[server.Name] = slices.DeleteFunc(s.byName[server.Name], func(other chan struct{}) bool { return other == signal })
		if len(s.byName[server.Name]) == 0 {
			delete(s.byName, server.Name)
		}
	}
}

func (s *subscriptions) notify(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	send(s.byName[name])
}

func (s *subscriptions) notifyAll() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, signals := range s.byName {
		send(signals)
	}
}

func send(signals []chan struct{}) {
	for _, signal := range signals {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}
