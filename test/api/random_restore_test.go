package api

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// backedUp is one object in a backup.
type backedUp struct {
	*unstructured.Unstructured
	client dynamic.ResourceInterface
}

// restore saves the volume's objects, removes them, and creates them again as Velero does, or with the old UIDs in their claimRefs.
func (l *lane) restore(op operation) {
	l.awaitBound(l.first)
	l.awaitKey(l.first)
	l.explainOrphan()
	require.Len(l.t, l.disksOf(l.first), 1)
	backup := l.backUp()
	// The objects are lost together. With its claim still alive, the daemon would make the PV again at once.
	_, err := l.Client.CoreV1().PersistentVolumeClaims(l.namespace).Patch(l.ctx, l.first.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":["example.com/hold"]}}`), metav1.PatchOptions{})
	require.NoError(l.t, err)
	remove(l.tenant, l.claims(), l.first.Name)
	for _, object := range backup {
		l.audit.excuse(object.GetUID())
		l.erase(object)
	}
	random := op.random()
	random.Shuffle(len(backup), func(i, j int) { backup[i], backup[j] = backup[j], backup[i] })
	// One pause, often long enough for repair to start on what has come back so far.
	pauseAt, pause := random.IntN(6), time.Duration(random.Int64N(int64(3*time.Second)))
	for i, object := range backup {
		if i == pauseAt {
			<-time.After(pause)
		}
		holder, held, _ := unstructured.NestedMap(object.Object, "spec", "claimRef")
		stripForRestore(object.Unstructured)
		if held && op.kind == restoreStale {
			require.NoError(l.t, unstructured.SetNestedMap(object.Object, holder, "spec", "claimRef"))
		}
		made, err := object.client.Create(l.ctx, object.Unstructured, metav1.CreateOptions{})
		l.note(op, fmt.Sprintf("%s %s: %v", object.GetKind(), object.GetName(), err))
		if !apierrors.IsAlreadyExists(err) {
			require.NoError(l.t, err)
			if made.GetKind() == "Service" {
				l.audit.excuse(made.GetUID())
			}
		}
	}
	// A claim that is deleted before this would never release its PV.
	l.awaitBound(l.first)
}

// backUp returns what exists of the volume. The PV comes first, so that removing them in order neither releases nor repairs it.
func (l *lane) backUp() []backedUp {
	type place struct{ group, resource, namespace, name string }
	places := []place{
		{"", "persistentvolumes", "", volumeName(l.first)},
		{"", "persistentvolumeclaims", l.namespace, l.first.Name},
		{"apps", "deployments", home, serverName(l.first)},
		{"", "services", home, serverName(l.first)},
		{"", "persistentvolumeclaims", home, serverName(l.first)},
	}
	for _, disk := range l.disksOf(l.first) {
		// With another policy and an old UID, its own backend would delete it on sight.
		if disk.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
			places = append(places, place{"", "persistentvolumes", "", disk.Name})
		}
	}
	var backup []backedUp
	for _, wanted := range places {
		objects := l.objects.Resource(schema.GroupVersionResource{Group: wanted.group, Version: "v1", Resource: wanted.resource}).Namespace(wanted.namespace)
		object, err := objects.Get(l.ctx, wanted.name, metav1.GetOptions{})
		if !apierrors.IsNotFound(err) {
			require.NoError(l.t, err)
			backup = append(backup, backedUp{object, objects})
		}
	}
	return backup
}

// applySaved merges an earlier copy of the volume's objects into the live ones, as `kubectl apply` does.
func (l *lane) applySaved(op operation) {
	l.awaitBound(l.first)
	l.explainOrphan()
	for _, saved := range l.saved[op.random().IntN(len(l.saved))] {
		object := saved.DeepCopy()
		delete(object.Object, "status")
		for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "finalizers", "managedFields"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
		patch, err := object.MarshalJSON()
		require.NoError(l.t, err)
		live, err := saved.client.Patch(l.ctx, saved.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
		l.note(op, fmt.Sprintf("%s %s of version %s: %v", saved.GetKind(), saved.GetName(), saved.GetResourceVersion(), err))
		// An object may be under repair, or differ in a field that cannot change.
		if apierrors.IsNotFound(err) || apierrors.IsInvalid(err) {
			continue
		}
		require.NoError(l.t, err)
		// A restored Service's wrong address comes along, if the live one has none.
		if saved.GetKind() == "Service" && l.audit.excuses(saved.GetUID()) {
			l.audit.excuse(live.GetUID())
		}
	}
}

// erase removes an object past its finalizers.
func (l *lane) erase(object backedUp) {
	err := object.client.Delete(l.ctx, object.GetName(), metav1.DeleteOptions{})
	if err == nil {
		_, err = object.client.Patch(l.ctx, object.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
	if !apierrors.IsNotFound(err) {
		require.NoError(l.t, err)
	}
}
