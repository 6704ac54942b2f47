package election

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

type endpoints = corev1.Endpoints //nolint:staticcheck // Deprecated, but it is where 0.11 looks.

// endpointsLock is the lock of OpenEBS 0.11, a type that client-go no longer has. Only the holder of the Lease takes it.
type endpointsLock struct {
	client    typedcorev1.EndpointsInterface
	namespace string
	identity  string
	last      *endpoints
}

func (l *endpointsLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	found, err := l.client.Get(ctx, naming.Lock, metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	l.last = found
	var record resourcelock.LeaderElectionRecord
	raw := []byte(found.Annotations[resourcelock.LeaderElectionRecordAnnotationKey])
	// 0.11 cannot hold a record that it cannot read.
	if json.Unmarshal(raw, &record) != nil {
		record = resourcelock.LeaderElectionRecord{}
	}
	// Another of our replicas has already been waited out, through the Lease.
	if record.HolderIdentity != l.identity && strings.HasPrefix(record.HolderIdentity, identityPrefix) {
		record.HolderIdentity = ""
	}
	return &record, raw, nil
}

func (l *endpointsLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(&endpoints{ObjectMeta: metav1.ObjectMeta{Name: naming.Lock}}, record, func(object *endpoints) (*endpoints, error) {
		return l.client.Create(ctx, object, metav1.CreateOptions{})
	})
}

func (l *endpointsLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if l.last == nil {
		return errors.Errorf("update the lock %s before reading it", l.Describe())
	}
	return l.write(l.last.DeepCopy(), record, func(object *endpoints) (*endpoints, error) {
		return l.client.Update(ctx, object, metav1.UpdateOptions{})
	})
}

func (l *endpointsLock) write(object *endpoints, record resourcelock.LeaderElectionRecord, send func(*endpoints) (*endpoints, error)) error {
	raw, err := json.Marshal(record)
	if err != nil {
		return errors.Wrap(err, "encode the leader record")
	}
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, resourcelock.LeaderElectionRecordAnnotationKey, string(raw))
	if object, err = send(object); err == nil {
		l.last = object
	}
	return err
}

func (*endpointsLock) RecordEvent(string) {}

func (l *endpointsLock) Identity() string { return l.identity }

func (l *endpointsLock) Describe() string { return "Endpoints " + l.namespace + "/" + naming.Lock }
