package api

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/stretchr/testify/require"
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

// restore saves the volume's objects, removes them, and creates them again as Velero does.
func (l *lane) restore(op operation) {
	l.awaitBound(l.first)
	l.awaitKey(l.first)
	backup := l.backUp()
	// The objects are lost together. With its claim still alive, the daemon would make the PV again at once.
	_, err := l.Client.CoreV1().PersistentVolumeClaims(l.namespace).Patch(l.ctx, l.first.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":["example.com/hold"]}}`), metav1.PatchOptions{})
	require.NoError(l.t, err)
	remove(l.tenant, l.claims(), l.first.Name)
	for _, object := range backup {
		l.audit.excuse(object.GetUID())
		l.erase(object)
	}
	random := rand.New(rand.NewPCG(op.seed, 0))
	random.Shuffle(len(backup), func(i, j int) { backup[i], backup[j] = backup[j], backup[i] })
	// One pause, often long enough for repair to start on what has come back so far.
	pauseAt, pause := random.IntN(6), time.Duration(random.Int64N(int64(3*time.Second)))
	// The daemon tells a copy by its age, which must not be left to the machine's speed.
	old := random.IntN(2) == 0
	for i, object := range backup {
		if annotations := object.GetAnnotations(); old && annotations[madeAnnotation] != "" {
			annotations[madeAnnotation] = time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)
			object.SetAnnotations(annotations)
		}
		if i == pauseAt {
			<-time.After(pause)
		}
		stripForRestore(object.Unstructured)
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
	disks := l.disksOf(l.first)
	require.Len(l.t, disks, 1)
	var backup []backedUp
	for _, wanted := range []struct{ group, resource, namespace, name string }{
		{"", "persistentvolumes", "", volumeName(l.first)},
		{"", "persistentvolumeclaims", l.namespace, l.first.Name},
		{"apps", "deployments", home, serverName(l.first)},
		{"", "services", home, serverName(l.first)},
		{"", "persistentvolumeclaims", home, serverName(l.first)},
		{"", "persistentvolumes", "", disks[0].Name},
	} {
		objects := l.objects.Resource(schema.GroupVersionResource{Group: wanted.group, Version: "v1", Resource: wanted.resource}).Namespace(wanted.namespace)
		object, err := objects.Get(l.ctx, wanted.name, metav1.GetOptions{})
		if !apierrors.IsNotFound(err) {
			require.NoError(l.t, err)
			backup = append(backup, backedUp{object, objects})
		}
	}
	return backup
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
