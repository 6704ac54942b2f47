// Package snapshot describes the VolumeSnapshots of disks, in an API that a cluster need not have.
package snapshot

import (
	"cmp"
	"context"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	typed "github.com/kubernetes-csi/external-snapshotter/client/v8/clientset/versioned/typed/volumesnapshot/v1"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// Group and Kind are how a data source names a snapshot.
const (
	Group = snapshotv1.GroupName
	Kind  = "VolumeSnapshot"
)

// ErrNoAPI means that the cluster has no snapshots.
var ErrNoAPI = errors.New("this cluster has no VolumeSnapshot API; install the CSI snapshot controller with its CRDs")

type (
	// Snapshot is what a user asks for.
	Snapshot = snapshotv1.VolumeSnapshot
	// Content is to a Snapshot what a PV is to a claim.
	Content = snapshotv1.VolumeSnapshotContent
	// Class names the driver that takes a Snapshot.
	Class = snapshotv1.VolumeSnapshotClass
)

// Client reaches the snapshot API.
type Client struct{ typed.SnapshotV1Interface }

// NewClient sends no request.
func NewClient(config *rest.Config) (Client, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeJSON
	client, err := typed.NewForConfig(config)
	return Client{client}, errors.Wrapf(err, "make a client for the snapshots of %s", config.Host)
}

// Detect returns ErrNoAPI if the cluster has no snapshots. It asks each time, so they can be installed later.
func (c Client) Detect(ctx context.Context) error {
	err := c.RESTClient().Get().Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return ErrNoAPI
	}
	return errors.Wrap(err, "look for the VolumeSnapshot API")
}

// Find returns nil for a snapshot that does not exist.
func (c Client) Find(ctx context.Context, name types.NamespacedName) (*Snapshot, error) {
	found, err := c.VolumeSnapshots(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, c.Detect(ctx)
	case err != nil:
		return nil, errors.Wrapf(err, "read VolumeSnapshot %s", name)
	}
	return found, nil
}

// NameFor returns the name, in the servers' namespace, of a snapshot that an administrator takes for a tenant. A namespace holds no dot, so no two collide.
func NameFor(tenant, name string) string { return tenant + "." + name }

// OfDisk returns a snapshot of a claim's backend, with the record that a restore needs. An empty class is the driver's default.
func OfDisk(name, class string, claim, backend *corev1.PersistentVolumeClaim) *Snapshot {
	s := &Snapshot{ObjectMeta: metav1.ObjectMeta{
		Namespace: backend.Namespace, Name: name, Annotations: map[string]string{},
		Labels: map[string]string{naming.LabelClaimNamespace: claim.Namespace, naming.LabelClaimName: naming.LabelValue(claim.Name)},
	}}
	for _, key := range []string{naming.AnnotationFormat, naming.AnnotationLayout, naming.AnnotationIdentity, naming.AnnotationSettings} {
		s.Annotations[key] = backend.Annotations[key]
	}
	size := Source{Asked: *claim.Spec.Resources.Requests.Storage()}.OfSize(*backend.Status.Capacity.Storage()).Asked
	s.Annotations[naming.AnnotationClaimName], s.Annotations[naming.AnnotationSize] = claim.Name, size.String()
	s.Spec.Source.PersistentVolumeClaimName = &backend.Name
	if class != "" {
		s.Spec.VolumeSnapshotClassName = &class
	}
	return s
}

// Status is a snapshot's status, with zero for what is missing.
type Status struct {
	Content, Error string
	Ready          bool
	Size           resource.Quantity
}

// StatusOf returns a snapshot's status.
func StatusOf(s *Snapshot) Status {
	status := ptr.Deref(s.Status, snapshotv1.VolumeSnapshotStatus{})
	return Status{
		Content: ptr.Deref(status.BoundVolumeSnapshotContentName, ""), Error: MessageOf(status.Error),
		Ready: ptr.Deref(status.ReadyToUse, false), Size: ptr.Deref(status.RestoreSize, resource.Quantity{}),
	}
}

// WhyUnready returns "" for a snapshot that is ready.
func (s Status) WhyUnready() string {
	if s.Ready {
		return ""
	}
	return cmp.Or(s.Error, "the backend is still taking it")
}

// MessageOf returns "" for no error.
func MessageOf(err *snapshotv1.VolumeSnapshotError) string {
	if err == nil {
		return ""
	}
	return ptr.Deref(err.Message, "")
}

// HandleOf returns the text by which a content's driver knows its snapshot, or "" if that has yet to be taken.
func HandleOf(content *Content) string {
	if content.Status != nil && content.Status.SnapshotHandle != nil {
		return *content.Status.SnapshotHandle
	}
	return ptr.Deref(content.Spec.Source.SnapshotHandle, "")
}
