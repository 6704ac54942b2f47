// Package snapshot reads and writes VolumeSnapshots, an API that a cluster need not have.
package snapshot

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// Group and Kind are how a data source names a snapshot.
const (
	Group = "snapshot.storage.k8s.io"
	Kind  = "VolumeSnapshot"

	groupVersion = Group + "/v1"
)

// ErrNoAPI means that the cluster has no snapshots.
var ErrNoAPI = errors.New("this cluster has no VolumeSnapshot API; install the CSI snapshot controller with its CRDs")

// Snapshot holds the fields of a VolumeSnapshot that we use.
type Snapshot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Class  string `json:"volumeSnapshotClassName,omitempty"`
		Source struct {
			Claim string `json:"persistentVolumeClaimName,omitempty"`
		} `json:"source"`
	} `json:"spec"`
	Status struct {
		ReadyToUse  bool              `json:"readyToUse"`
		RestoreSize resource.Quantity `json:"restoreSize"`
		Error       struct {
			Message string `json:"message"`
		} `json:"error"`
	} `json:"status,omitzero"`
}

// Name returns the name, in the servers' namespace, of what a tenant's namespace knows as name. A namespace holds no dot, so no two collide.
func Name(tenant, name string) string { return tenant + "." + name }

// New returns a snapshot of a claim's backend, with the record that a restore needs.
func New(name string, claim, backend *corev1.PersistentVolumeClaim) *Snapshot {
	s := &Snapshot{
		TypeMeta: metav1.TypeMeta{APIVersion: groupVersion, Kind: Kind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: backend.Namespace, Name: Name(claim.Namespace, name), Annotations: map[string]string{},
			Labels: map[string]string{naming.LabelClaimNamespace: claim.Namespace, naming.LabelClaimName: naming.LabelValue(claim.Name)},
		},
	}
	for _, key := range []string{naming.AnnotationFormat, naming.AnnotationLayout, naming.AnnotationIdentity, naming.AnnotationSettings} {
		s.Annotations[key] = backend.Annotations[key]
	}
	s.Annotations[naming.AnnotationClaimName], s.Annotations[naming.AnnotationSize] = claim.Name, claim.Spec.Resources.Requests.Storage().String()
	s.Spec.Source.Claim = backend.Name
	return s
}

// Get returns nil for a snapshot that does not exist.
func Get(ctx context.Context, client kubernetes.Interface, name types.NamespacedName) (*Snapshot, error) {
	found, err := send(ctx, client, client.Discovery().RESTClient().Get().Name(name.Name), name.Namespace)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found, errors.Wrapf(err, "read VolumeSnapshot %s", name)
}

// Create takes a snapshot.
func Create(ctx context.Context, client kubernetes.Interface, s *Snapshot, dryRun bool) error {
	body, _ := json.Marshal(s) // A Snapshot holds nothing that JSON cannot.
	request := client.Discovery().RESTClient().Post().SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body)
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	_, err := send(ctx, client, request, s.Namespace)
	return errors.Wrapf(err, "create VolumeSnapshot %s/%s", s.Namespace, s.Name)
}

// Detect returns ErrNoAPI if the cluster has no snapshots. It asks each time, so they can be installed later.
func Detect(ctx context.Context, client kubernetes.Interface) error {
	err := client.Discovery().RESTClient().Get().AbsPath("apis", groupVersion).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return ErrNoAPI
	}
	return err
}

func send(ctx context.Context, client kubernetes.Interface, request *rest.Request, namespace string) (*Snapshot, error) {
	result := request.AbsPath("apis", groupVersion).Namespace(namespace).Resource("volumesnapshots").SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		return nil, cmp.Or(Detect(ctx, client), err)
	} else if err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	s := &Snapshot{}
	return s, json.Unmarshal(body, s)
}
