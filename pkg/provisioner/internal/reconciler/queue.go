package reconciler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// urgentFirst is the queue's order: first in, first out, but a server on a node in doubt never waits behind a burst of new claims.
type urgentFirst struct {
	isUrgent       func(types.NamespacedName) bool
	urgent, normal []types.NamespacedName
}

func (q *urgentFirst) Push(server types.NamespacedName) {
	if q.isUrgent(server) {
		q.urgent = append(q.urgent, server)
	} else {
		q.normal = append(q.normal, server)
	}
}

// Touch is called for a server that is queued already.
func (q *urgentFirst) Touch(server types.NamespacedName) {
	if !q.isUrgent(server) {
		return
	}
	if i := slices.Index(q.normal, server); i >= 0 {
		q.normal, q.urgent = slices.Delete(q.normal, i, i+1), append(q.urgent, server)
	}
}

func (q *urgentFirst) Pop() (server types.NamespacedName) {
	from := &q.normal
	if len(q.urgent) > 0 {
		from = &q.urgent
	}
	server, *from = (*from)[0], (*from)[1:]
	return server
}

func (q *urgentFirst) Len() int { return len(q.urgent) + len(q.normal) }

func (r *Reconciler) isOnNodeInDoubt(server types.NamespacedName) bool {
	return slices.ContainsFunc(r.Cache.PodsOf(server), func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != "" && r.Nodes.Health(pod.Spec.NodeName).InDoubt()
	})
}
